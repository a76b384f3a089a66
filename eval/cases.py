"""Reading a file of cases: JSON Lines with an id, a source and an instruction in each row."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from engine.errors import UserError
from engine.files import read_text

MOST_BYTES = 200_000_000
_FILE_NAME = re.compile(r'[^\x00-\x1f\ud800-\udfff<>:"/\\|?*.][^\x00-\x1f\ud800-\udfff<>:"/\\|?*]*')


@dataclass(frozen=True)
class Case:
    id: str
    source: Path
    instruction: str
    kind: str = ""
    source_caption: str = ""
    target_caption: str = ""
    target: Path | None = None  # the true result
    mask: Path | None = None  # white where the edit belongs

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.source, self.target, self.mask) if path]


@dataclass(frozen=True)
class BadRow:
    id: str
    message: str


def read_cases(path: Path) -> list[Case | BadRow]:
    """Paths are relative to the file. A row that cannot be used is returned as such, so that the rest can run."""
    rows: list[Case | BadRow] = []
    taken: set[str] = set()
    for number, line in enumerate(read_text(path, MOST_BYTES).split("\n"), 1):
        if line.strip():
            rows.append(_read_row(line, f"line {number}", path.parent, taken))
    if not any(isinstance(row, Case) for row in rows):
        cause = rows[0].message if rows and isinstance(rows[0], BadRow) else "it is empty"
        raise UserError(f"{path.name} has no cases ({cause}). Each line is JSON with id, source and instruction.")
    return rows


def _read_row(line: str, place: str, folder: Path, taken: set[str]) -> Case | BadRow:
    try:
        fields = {key.strip().lower(): value for key, value in json.loads(line).items()}
    except (ValueError, AttributeError, RecursionError):
        return BadRow(place, f"{place}: not a JSON object")
    case_id = str(fields["id"]).strip() if isinstance(fields.get("id"), str | int | float) else ""
    if not _FILE_NAME.fullmatch(case_id) or len(case_id.encode()) > 200:
        return BadRow(case_id or place, f"{place}: the id is missing, or cannot be a file's name")
    if case_id.casefold() in taken:
        return BadRow(case_id, f"{place}: an earlier row has the same id")
    for key in ("source", "instruction"):
        if not isinstance(fields.get(key), str) or not fields[key].strip():
            return BadRow(case_id, f"{place}: no {key}")
    taken.add(case_id.casefold())

    def text(key: str) -> str:
        return fields[key].strip() if isinstance(fields.get(key), str) else ""

    def path(key: str) -> Path:
        return folder / text(key).replace("\\", "/")

    details = text("kind").lower(), text("source_caption"), text("target_caption")
    target, mask = (path(key) if text(key) else None for key in ("target", "mask"))
    return Case(case_id, path("source"), fields["instruction"], *details, target, mask)
