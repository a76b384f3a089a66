"""Folders for unfinished work, which the next process clears if their owner was killed."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

SCRATCH = ".dreamve-scratch"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    for other in [path for path in parent.iterdir() if path.is_dir()]:
        with suppress(Timeout), _owning(other):
            pass
    folder = parent / uuid.uuid4().hex
    with _owning(folder):
        folder.mkdir()
        yield folder


@contextmanager
def scratch_inside(folder: Path) -> Iterator[Path]:
    """On the same disk as a folder of the user's, hidden from loaders, and gone afterwards."""
    try:
        with scratch_folder(folder / SCRATCH) as scratch:
            yield scratch
    finally:
        with suppress(OSError):  # another job is using it
            (folder / SCRATCH).rmdir()


@contextmanager
def _owning(folder: Path) -> Iterator[None]:
    """The system frees the lock when its holder dies, however that happens."""
    lock = folder.with_suffix(".lock")
    with FileLock(lock, timeout=0):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # Windows keeps an open file
                lock.unlink()
