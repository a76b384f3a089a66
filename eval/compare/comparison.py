"""A stored comparison. Reading a page of it takes as long whatever its size."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from engine.errors import UserError
from eval.cases import BadRow, Case
from eval.compare.archive import Archive
from eval.runner import Status

BASELINE = "unchanged"
Order = Literal["spread", "setbacks", "number"]
_ORDERS: dict[Order, str] = {"spread": "spread DESC, number", "setbacks": "setbacks DESC, number", "number": "number"}
_PAGE = 200
_CASES = """
SELECT number, id, coalesce(subject, '') AS subject, instruction, kind, source_caption, target_caption,
    coalesce(source, '') AS source, target, mask, fault, derived_caption, spread, setbacks, width, height, frames
FROM cases LEFT JOIN files ON digest = source WHERE comparison = ?
"""


@dataclass(frozen=True)
class StoredCase:
    """Files are digests in the archive. A case with a `fault` has none, and fails for every method."""

    number: int
    id: str
    subject: str
    instruction: str
    kind: str
    source_caption: str
    target_caption: str
    source: str
    target: str | None
    mask: str | None
    fault: str
    derived_caption: str  # the target caption that was scored against, where the case gave none
    spread: float  # how much the methods' results differ, from 0 to 1
    setbacks: int  # how many methods refused or failed
    width: int | None
    height: int | None
    frames: int | None


@dataclass(frozen=True)
class Cell:
    """What one method made of one case."""

    status: Status
    message: str = ""
    file: str | None = None
    seconds: float | None = None
    scores: dict[str, float] = field(default_factory=dict)

    def shown(self, case: StoredCase) -> str:
        """After a refusal or a failure, the user is left with the source. That is what is scored and voted on."""
        return self.file or case.source


class Comparison:
    def __init__(self, archive: Archive, comparison_id: str) -> None:
        rows = archive.rows("SELECT * FROM comparisons WHERE id = ?", comparison_id)
        if not rows:
            raise UserError("That comparison has been deleted.")
        self.archive, self.id = archive, comparison_id
        self.title: str = rows[0]["title"]
        self.seed: int = rows[0]["seed"]
        self.at: float = rows[0]["at"]
        self.count: int = rows[0]["cases"]
        self.methods: list[dict[str, Any]] = json.loads(rows[0]["methods"])  # name, isEditor, fingerprint
        self.names: list[str] = [method["name"] for method in self.methods]
        self.summary: dict[str, Any] = json.loads(rows[0]["summary"] or "{}")  # empty until it has run to the end

    def page(self, order: Order, start: int, count: int, kind: str | None = None) -> list[StoredCase]:
        clause, values = ("", []) if kind is None else ("AND kind = ?", [kind])
        query = f"{_CASES} {clause} ORDER BY {_ORDERS[order]} LIMIT ? OFFSET ?"
        return [StoredCase(**row) for row in self.archive.rows(query, self.id, *values, count, start)]

    def case(self, number: int) -> StoredCase:
        return self.cases_from(number, 1)[0]

    def cases(self) -> Iterator[StoredCase]:
        for start in range(0, self.count, _PAGE):
            yield from self.cases_from(start, _PAGE)

    def cases_from(self, number: int, count: int) -> list[StoredCase]:
        rows = self.archive.rows(f"{_CASES} AND number >= ? ORDER BY number LIMIT ?", self.id, number, count)
        if not rows:
            raise UserError("That comparison has been deleted.")
        return [StoredCase(**row) for row in rows]

    def cells(self, number: int) -> list[Cell]:
        query = "SELECT * FROM cells WHERE comparison = ? AND number = ? ORDER BY method"
        return list(map(_cell, self.archive.rows(query, self.id, number)))

    def as_given(self) -> list[Case | BadRow]:
        """The cases, to compare again with other methods."""

        def given(case: StoredCase) -> Case:
            target, mask = (self.archive.path(digest) if digest else None for digest in (case.target, case.mask))
            texts = case.instruction, case.kind, case.source_caption, case.target_caption
            return Case(case.id, self.archive.path(case.source), *texts, target, mask)

        return [BadRow(case.id, case.fault) if case.fault else given(case) for case in self.cases()]


def _cell(row: sqlite3.Row) -> Cell:
    return Cell(row["status"], row["message"], row["file"], row["seconds"], json.loads(row["scores"]))


def recent(archive: Archive, count: int) -> list[Comparison]:
    rows = archive.rows("SELECT id FROM comparisons ORDER BY at DESC LIMIT ?", count)
    return [Comparison(archive, row["id"]) for row in rows]
