"""Turning a pair into files. This is the slow part of storing one, so it needs no store and runs in any process."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av

from engine.errors import Remedy, UserError
from engine.files import file_digest
from engine.media import Media, default_suffix
from engine.media.exact import write_exact
from synth.pair import Pair
from synth.store.records import Description, Entry, Files


class CannotWrite(UserError):
    """The disk is full or read-only, so the next pair would fail too."""

    def __init__(self, folder: Path, fault: str) -> None:
        again = Remedy("Put that right, then run the same command again.", "Put that right, then press Resume.")
        super().__init__(f"Cannot write in {folder}: {fault}.", again)
        self.args = folder, fault  # from which another process rebuilds it


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """The outermost of these names the folder, as it is the one that the user knows."""
    try:
        yield
    except CannotWrite as error:
        raise CannotWrite(folder, error.args[1]) from None
    except (OSError, av.FFmpegError) as error:
        raise CannotWrite(folder, error.strerror or str(error)) from None


def pack(pair: Pair, folder: Path) -> Entry:
    """Write the pair without loss into a new folder."""
    if len({(side.size, len(side)) for side in (pair.source, pair.target, pair.mask)}) > 1:
        raise ValueError("source, target and mask differ in size or length")
    description = Description(**{field: getattr(pair, field) for field in Description.model_fields})
    with writing(folder):
        folder.mkdir()
        files = Files(*(write_side(getattr(pair, role), folder, role) for role in Files._fields))
    return entry_of(files, description, pair.source)


def write_side(media: Media, folder: Path, role: str) -> Path:
    path = folder / (role + default_suffix(media))
    write_exact(media, path)
    return path


def entry_of(files: Files, description: Description, source: Media) -> Entry:
    return Entry(files, description, source.size, len(source), digest_of(files, description))


def digest_of(files: Files, description: Description) -> str:
    digest = hashlib.sha256(json.dumps(description.model_dump(mode="json"), sort_keys=True).encode())
    for path in filter(None, (files.source, files.target)):
        digest.update(file_digest(path))
    return digest.hexdigest()[:32]
