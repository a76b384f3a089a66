"""Tables with the pictures inside, as Hugging Face keeps them: Parquet, and Arrow from `save_to_disk`."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count, islice
from pathlib import Path
from types import ModuleType
from typing import Any

from engine.errors import UserError
from synth.exchange.rows import Row, Table, column_name, named

GROUP_ROWS = 32
FILE_ROWS = 500


def _arrow() -> ModuleType:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise UserError("Parquet and Arrow files need pyarrow: pip install 'dreamve-studio[parquet]'") from None
    return pyarrow


@contextmanager
def _reading(path: Path) -> Iterator[ModuleType]:
    arrow = _arrow()
    try:
        yield arrow
    except (arrow.ArrowException, OSError):
        raise UserError(f"Cannot read {path.name}: it is damaged or cut off.") from None


def read_parquet(path: Path) -> Table:
    def batches() -> Iterator[Any]:
        with _reading(path) as arrow, path.open("rb") as file:
            yield from arrow.parquet.ParquetFile(file, pre_buffer=False).iter_batches(GROUP_ROWS)

    with _reading(path) as arrow, path.open("rb") as file:
        parquet = arrow.parquet.ParquetFile(file)
        return _table(path, parquet.schema_arrow.names, parquet.metadata.num_rows, batches)


def read_arrow(path: Path) -> Table:
    def batches() -> Iterator[Any]:
        with _reading(path) as arrow, arrow.memory_map(str(path)) as file:
            yield from arrow.ipc.open_stream(file)

    names = [name for batch in islice(batches(), 1) for name in batch.schema.names]
    return _table(path, names, sum(map(len, batches())), batches)


def _table(path: Path, names: list[str], length: int, batches: Callable[[], Iterator[Any]]) -> Table:
    def rows() -> Iterator[Row]:
        records = (batch.slice(at, 1).to_pylist()[0] for batch in batches() for at in range(len(batch)))
        return (Row(f"row {number}", named(cells)) for number, cells in enumerate(records, 1))

    return Table(path, frozenset(map(column_name, names)), length, rows)


def write_parquet(rows: Iterable[Mapping[str, Any]], folder: Path) -> None:
    """A cell that is a path becomes a picture, which `datasets` decodes as one."""
    arrow, rows = _arrow(), iter(rows)
    for number, first in zip(count(), rows):
        pictures = {name: {"_type": "Image"} for name, cell in first.items() if isinstance(cell, Path)}
        features = json.dumps({"info": {"features": pictures}})
        schema = arrow.Table.from_pylist([_embedded(first)], metadata={"huggingface": features}).schema
        part = map(_embedded, chain([first], islice(rows, FILE_ROWS - 1)))
        with (
            (folder / f"train-{number:05}.parquet").open("wb") as file,
            arrow.parquet.ParquetWriter(file, schema, use_dictionary=False) as writer,
        ):
            while group := list(islice(part, GROUP_ROWS)):
                writer.write_table(arrow.Table.from_pylist(group, schema))


def _embedded(row: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: {"bytes": cell.read_bytes(), "path": cell.name} if isinstance(cell, Path) else cell
        for name, cell in row.items()
    }
