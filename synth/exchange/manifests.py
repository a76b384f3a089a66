"""Reading manifests in text: CSV as spreadsheets save it, JSON and JSON Lines."""

import csv
import json
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

from engine.errors import UserError
from engine.files import read_text
from synth.exchange.columns import recognise
from synth.exchange.rows import NotPairs, Row, Table, column_name, named

MOST_JSON_BYTES = 10**9  # it is read whole
HEADER_WITHIN = 50  # rows
DELIMITERS = ",;\t|"


def _lines(path: Path) -> Generator[str, None, None]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from file
    except UnicodeDecodeError:
        raise UserError(f"{path.name} is not UTF-8 text. Save it as UTF-8: in a spreadsheet, as CSV UTF-8.") from None


def read_csv(path: Path) -> Table:
    for delimiter in DELIMITERS:
        for number, record in islice(_records(path, delimiter), HEADER_WITHIN):
            header = [column_name(cell) for cell in record or ()]
            if recognise(header):
                if twice := [name for name, times in Counter(header).items() if name and times > 1]:
                    raise UserError(f"{path.name} has two columns named {twice[0]}. Rename one.")
                return Table.scanned(path, partial(_csv_rows, path, delimiter, header, number))
    raise NotPairs(f"{path.name} has no header row that names a source and an instruction.")


def _records(path: Path, delimiter: str) -> Iterator[tuple[int, list[str] | None]]:
    """Numbered as a spreadsheet shows them. None stands for one whose quotes do not match."""
    with closing(_lines(path)) as lines:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        for number in count(1):
            try:
                yield number, next(reader)
            except csv.Error:
                yield number, None
            except StopIteration:
                return


def _csv_rows(path: Path, delimiter: str, header: list[str], header_at: int) -> Iterator[Row]:
    for number, record in islice(_records(path, delimiter), header_at, None):
        place = f"row {number}"
        if record is None:
            yield Row(place, fault="its quotation marks do not match, which may hide the rows after it")
        elif any(cell.strip() for cell in record[len(header) :]):
            yield Row(place, fault=f"it has more cells than the header. Put quotes around text with {delimiter!r}")
        elif any(cell.strip() for cell in record) and [column_name(cell) for cell in record] != header:
            cells = record + [""] * len(header)
            yield Row(place, {name: cell for name, cell in zip(header, cells, strict=False) if name})


def read_jsonl(path: Path) -> Table:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(_lines(path), 1):
            if line.strip():
                try:
                    yield _object_row(f"line {number}", json.loads(line))
                except (ValueError, RecursionError):
                    yield Row(f"line {number}", fault="it is not valid JSON")

    return Table.scanned(path, rows)


def read_json(path: Path) -> Table:
    def rows() -> Iterator[Row]:
        content = load_json(path)
        if isinstance(content, dict):  # rows by their ids
            for key, cells in content.items():
                yield _object_row(f"entry {key}", {"id": key, **cells} if isinstance(cells, dict) else cells)
        elif isinstance(content, list):
            yield from (_object_row(f"row {number}", cells) for number, cells in enumerate(content, 1))

    return Table.scanned(path, rows)


def load_json(path: Path) -> Any:
    if path.stat().st_size > MOST_JSON_BYTES:
        raise UserError(f"{path.name} is over {MOST_JSON_BYTES // 10**9} GB. Split it, or save it as JSON Lines.")
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        remedy = " If each line is a row, name it .jsonl." if error.msg == "Extra data" else ""
        raise UserError(f"{path.name} is not valid JSON: {error}.{remedy}") from None
    except RecursionError:
        raise UserError(f"{path.name} is nested too deeply.") from None


def _object_row(place: str, cells: object) -> Row:
    return Row(place, named(cells)) if isinstance(cells, dict) else Row(place, fault="it is not a JSON object")
