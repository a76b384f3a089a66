"""All that a job left in its folder, without what differs between any two runs: times and random names."""

import hashlib
import re
import sqlite3
from contextlib import closing
from pathlib import Path

_RANDOM = re.compile(r"(?<=jobs/)[0-9a-f]+|(?<=studies/)[0-9a-f]+")
_PASSED_OVER = re.compile(r"-(wal|shm)$|events\.out\.tfevents|^tmp/(gradio|torchinductor)")
_SAME_BYTES = re.compile(r"\.(png|jpg|mp4|tar|safetensors)$|(original|results\.jsonl|metadata\.\w+|scores\.json)$")
_TIMES = {"at", "seconds", "token", "summary"}


def contents(folder: Path) -> dict[str, object]:
    found: dict[str, object] = {}
    for path in sorted(folder.rglob("*")):
        name = _RANDOM.sub("ID", path.relative_to(folder).as_posix())
        if path.is_file() and not _PASSED_OVER.search(name):
            found[name] = hashlib.sha256(path.read_bytes()).hexdigest() if _SAME_BYTES.search(name) else None
            if path.suffix == ".sqlite" and path.parent.name != "pinned":
                found |= {f"{name}: {table}": rows for table, rows in _tables(path).items()}
    return found


def _tables(path: Path) -> dict[str, list[str]]:
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        own = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        tables = [name for (name,) in database.execute(own)]
        return {
            table: sorted(_row(table, row) for row in database.execute(f"SELECT * FROM {table}")) for table in tables
        }


def _row(table: str, row: sqlite3.Row) -> str:
    timed = _TIMES | {"value"} if table == "cache" else _TIMES  # a cached edit holds its seconds
    return repr([value for column, value in dict(row).items() if column not in timed])
