"""Finding the tables of pairs under a path, whatever their layout."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import UserError
from engine.progress import Progress
from synth.exchange.columns import Columns, recognise
from synth.exchange.folders import read_folders
from synth.exchange.manifests import read_csv, read_json, read_jsonl
from synth.exchange.parquet import read_arrow, read_parquet
from synth.exchange.rows import NotPairs, Table
from synth.exchange.shards import read_shard

READERS: dict[str, Callable[[Path], Table]] = {
    **dict.fromkeys((".csv", ".tsv"), read_csv),
    ".jsonl": read_jsonl,
    ".json": read_json,
    ".parquet": read_parquet,
    ".arrow": read_arrow,
    **dict.fromkeys((".tar", ".tar.gz", ".tgz"), read_shard),
}
DEPTH = 3
_EXPECTED = "Give a manifest (CSV, JSON, JSON Lines, Parquet), WebDataset shards, or control and target folders."
_REMEDIES = {".zip": "Unpack it first.", **dict.fromkeys((".xlsx", ".xls", ".ods"), "Save it as CSV UTF-8.")}


@dataclass
class Found:
    tables: list[tuple[Table, Columns]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # files that could not be read
    others: list[str] = field(default_factory=list)  # why files were taken for something else
    passed_over: list[str] = field(default_factory=list)  # those of them that lie beside a table of their kind

    @property
    def count(self) -> int:
        return sum(table.count for table, _ in self.tables)


def discover(path: Path, progress: Progress) -> Found:
    """At least one table. A folder without any is searched a few levels down, as for splits."""
    found = Found()
    if path.is_dir():
        _search(path, DEPTH, found, progress)
    elif not path.is_file():
        raise UserError(f"Cannot read {path}: there is no such file or folder.")
    elif reader := _reader(path) or (read_csv if path.suffix.lower() == ".txt" else None):
        found.tables.append(_recognised(reader(path)))
    else:
        raise UserError(f"Cannot import {path.name}. {_REMEDIES.get(path.suffix.lower(), _EXPECTED)}")
    if not found.tables:
        raise UserError(f"Found no pairs in {path}. {next(iter(found.problems + found.others), _EXPECTED)}")
    return found


def _reader(path: Path) -> Callable[[Path], Table] | None:
    return next((reader for ending, reader in READERS.items() if path.name.lower().endswith(ending)), None)


def _search(folder: Path, depth: int, found: Found, progress: Progress) -> None:
    before, others = len(found.tables), {}
    paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    for path in paths:
        if (reader := _reader(path)) and path.is_file():
            progress.report(f"Reading {path.name}")
            try:
                found.tables.append(_recognised(reader(path)))
            except UserError as error:
                is_other = isinstance(error, NotPairs) and path.stem.lower() != "metadata"
                (found.others if is_other else found.problems).append(str(error))
                if is_other:
                    others[path] = str(error)
    suffixes = {table.path.suffix.lower() for table, _ in found.tables[before:]}
    found.passed_over += [why for path, why in others.items() if path.suffix.lower() in suffixes]
    if len(found.tables) == before and (table := read_folders(folder)):
        found.tables.append(_recognised(table))
    if len(found.tables) == before and depth:
        for path in paths:
            if path.is_dir() and not path.is_symlink():
                _search(path, depth - 1, found, progress)


def _recognised(table: Table) -> tuple[Table, Columns]:
    if not table.count:
        raise NotPairs(f"{table.path.name} has no rows.")
    if columns := recognise(table.columns):
        return table, columns
    if not table.columns:
        first = next(table.rows())
        raise NotPairs(f"{table.path.name}, {first.place}: {first.fault or 'it is empty'}.")
    has = ", ".join(sorted(table.columns)[:12])[:300]
    remedy = "Unpack it if it is no WebDataset shard." if table.layout else "Name them source, instruction and target."
    raise NotPairs(f"{table.path.name} has no source or no instruction among: {has}. {remedy}")
