"""Whatever holds pairs, be it a manifest, an archive or two folders, is read as rows of named cells."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.errors import UserError


class NotPairs(UserError):
    """The file is of a kind that could hold pairs, and holds something else."""


@dataclass(frozen=True)
class Row:
    place: str  # where its user would look for it: "row 7"
    cells: Mapping[str, Any] = field(default_factory=dict)  # media is a path, bytes, or {"bytes", "path"}
    fault: str = ""
    name: str = ""  # where the container names it, as a shard does


@dataclass(frozen=True)
class Table:
    path: Path
    columns: frozenset[str]
    count: int
    rows: Callable[[], Iterator[Row]]
    layout: str = ""  # where the container tells it, and the columns do not

    @classmethod
    def scanned(cls, path: Path, rows: Callable[[], Iterator[Row]]) -> "Table":
        """One pass finds the columns, and any fault of the whole file, before anything is imported."""
        columns: set[str] = set()
        count = 0
        for row in rows():
            columns.update(row.cells)
            count += 1
        return cls(path, frozenset(columns), count, rows)


def column_name(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", text.strip().lower())


def named(cells: Mapping[str, Any]) -> dict[str, Any]:
    return {column_name(name): value for name, value in cells.items()}


def inside(folder: Path, name: str | Path) -> Path:
    """The path that `name` means from `folder`. Nothing may lead out of it, not even a link."""
    try:
        path = (folder / name).resolve()
    except (ValueError, OSError, RuntimeError):
        raise UserError(f"{str(name)[:200]!r} is not a file's name") from None
    if not path.is_relative_to(folder.resolve()):
        raise UserError(f"{name} is outside the folder {folder.resolve().name}")
    return path
