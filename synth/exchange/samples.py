"""A stored pair as the files that other tools expect."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine.files import temporary_folder
from engine.media import read
from engine.media.exact import write_exact
from synth.store import Entry, Files

NOUNS = {False: "stills", True: "clips"}


def sample_id(number: int) -> str:
    """Without a dot or an underscore, at which musubi-tuner and WebDataset would cut it."""
    return f"{number:08}"


@contextmanager
def uniform_files(entry: Entry) -> Iterator[dict[str, Path]]:
    """By role, each a PNG or an MP4. An imported JPEG becomes a PNG of the same pixels, without its tags."""
    files = {role: path for role, path in zip(Files._fields, entry.files, strict=True) if path}
    jpegs = [role for role, path in files.items() if path.suffix == ".jpg"]
    if not jpegs:
        yield files
        return
    with temporary_folder() as scratch:
        for role in jpegs:
            picture, files[role] = read(files[role]), scratch / f"{role}.png"
            write_exact(picture, files[role])
        yield files


def copy_files(entry: Entry, number: int, folder: Path, source_folder: str = "source") -> dict[str, str]:
    """By role, the copies' paths from `folder`. Links would let a change to an export reach the store."""
    names = {}
    with uniform_files(entry) as files:
        for role, path in files.items():
            names[role] = f"{source_folder if role == 'source' else role}/{sample_id(number)}{path.suffix}"
            (folder / names[role]).parent.mkdir(exist_ok=True)
            shutil.copyfile(path, folder / names[role])
    return names
