"""Listing and loading the pairs of a dataset or of WebDataset shards, with no need of either's own index later."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PIL import Image
from pydantic import BaseModel

from engine import workspace
from engine.errors import UserError
from engine.files import temporary_folder
from engine.media import Media, Size, read
from engine.media.orientation import Orientation
from synth.exchange import masks
from synth.exchange.columns import recognise
from synth.exchange.describing import describe, first_filled
from synth.exchange.notes import instruction_of
from synth.exchange.rows import Row
from synth.exchange.shards import Member, index_shard
from synth.pair import Origin, Pair
from synth.store import Dataset, Status
from synth.store.verdicts import status_of
from train.data.buckets import Bucket, Shapes

_HEADER_BYTES = 1 << 16


class Place(NamedTuple):
    file: str  # from the workspace, if it is in there
    member: Member | None = None


class Stored(BaseModel):
    """All that training needs of a pair."""

    label: str  # how its owner would find it: "pair 7"
    source: Place
    target: Place
    mask: Place | None
    size: Size
    frames: int
    instruction: str
    kind: str
    name: str

    def load(self, shapes: Shapes, bucket: Bucket) -> Pair:
        with temporary_folder() as scratch:
            source, target = (_read(getattr(self, role), scratch / role) for role in ("source", "target"))
            if self.mask is None:
                mask = masks.derived(source, target)
            else:
                mask = masks.conformed(_read(self.mask, scratch / "mask"), source, target)
            return shapes.fitted(Pair(source, target, mask, self.instruction, self.kind, self.name), bucket)


@dataclass(frozen=True)
class Candidate:
    status: Status
    origin: Origin
    stored: Callable[[], Stored] | None  # None where it has no target. It may have to open a file.


def dataset_candidates(dataset: Dataset) -> Iterator[Candidate]:
    home = workspace.home().absolute()
    for pair in dataset.pairs():
        source, target, mask = (file and Place(str(file.relative_to(home))) for file in pair.files)
        details = pair.description
        stored = partial(
            Stored,
            label=f"pair {pair.number}",
            source=source,
            target=target,
            mask=mask,
            size=pair.size,
            frames=pair.frames,
            instruction=pair.instruction,
            kind=details.kind,
            name=details.name,
        )
        yield Candidate(pair.status, details.origin, stored if target else None)


def shard_files(path: Path) -> list[Path]:
    found = [path] if path.is_file() else sorted(path.rglob("*.tar"))
    files = [file for file in found if file == path or not any(p.startswith(".") for p in file.relative_to(path).parts)]
    if not files or files[0].suffix != ".tar":
        cause = "holds no .tar shards. Import it first: dreamve pairs import DATASET PATH"
        raise UserError(f"{path} {cause if path.exists() else 'does not exist'}.")
    return files


def shard_candidates(file: Path) -> Iterator[Candidate]:
    rows = list(index_shard(file))
    for row in [row for row in rows if row.fault] or rows:  # the sample before a cut would only look incomplete
        try:
            yield _candidate(file, row)
        except UserError as error:
            raise UserError(f"{file}, {row.place}: {str(error).rstrip('.')}.") from None


def _candidate(file: Path, row: Row) -> Candidate:
    if row.fault:
        raise UserError(row.fault)
    columns = recognise(row.cells)
    if columns is None:
        raise UserError("it has no source or no instruction")
    notes = describe({key: cell for key, cell in row.cells.items() if not isinstance(cell, Member)}, columns, "shards")
    cells = (first_filled(row.cells, names) for names in (columns.source, columns.target, columns.mask))
    source, target, mask = (Place(str(file), cell) if isinstance(cell, Member) else None for cell in cells)
    details, status = notes.description, status_of(notes.verdicts)
    # What the exporter wrote comes first: only it knew how many votes its dataset asks for.
    if (written := str(row.cells.get("status", "")).lower()) in tuple(Status):
        status = Status(written)

    def stored() -> Stored:
        assert source and target
        size, frames = _shape(source)
        return Stored(
            label=f"{row.place} of {file.name}",
            source=source,
            target=target,
            mask=mask,
            size=size,
            frames=frames,
            instruction=instruction_of(notes),
            kind=details.kind,
            name=details.name,
        )

    return Candidate(status, details.origin, stored if source and target else None)


def _bytes(place: Place, most: int | None = None) -> bytes:
    assert place.member
    with Path(place.file).open("rb") as file:
        file.seek(place.member.offset)
        return file.read(min(place.member.size, most or place.member.size))


def _read(place: Place, scratch: Path) -> Media:
    if place.member is None:
        return read(workspace.home() / place.file)
    scratch.write_bytes(_bytes(place))
    return read(scratch)


def _shape(place: Place) -> tuple[Size, int]:
    """From the header, where that tells it: shards may hold millions of stills."""
    with suppress(OSError, Image.DecompressionBombError):
        picture = Image.open(io.BytesIO(_bytes(place, _HEADER_BYTES)), formats=("PNG", "JPEG"))
        if not getattr(picture, "is_animated", False):
            return Orientation.of_picture(picture).turn(picture.size) if "exif" in picture.info else picture.size, 1
    with temporary_folder() as scratch:
        media = _read(place, scratch / "source")
        return media.size, len(media)
