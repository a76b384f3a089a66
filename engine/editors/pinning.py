"""An editor held to the weights that it has now, with a fingerprint of all that decides its results."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

import engine
from assets import ASSETS
from engine import workspace
from engine.editors.base import Editor
from engine.editors.dreamve.editor import SHIPPED
from engine.editors.published.table import PUBLISHED
from engine.editors.registry import find_editor, inverted_generator, trained_editor
from engine.files import file_digest
from engine.models import hub, loader, pipelines
from engine.models.pipelines import Download
from engine.settings import load_settings

_ROLES = ("detector", "open_detector", "recogniser", "segmenter", "image_embedder", "text_embedder")
_COPY = ".compared-by-"
_OWN_ASSETS = ("prompts", "tagger")


@dataclass(frozen=True)
class Pinned:
    name: str
    editor: Editor
    checkpoint: str = ""  # a digest

    @property
    def reads_captions(self) -> bool:
        return inverted_generator(self.name) is not None

    def fingerprint(self) -> str:
        """It changes with the editor's code, weights and settings. For the library, see `library_fingerprint`."""
        published: list[Download] = [row for row in PUBLISHED.values() if self.name in ("auto", row.name)]
        roles = [] if self.name in PUBLISHED else [hub.identity(role) for role in _ROLES]
        if generator := inverted_generator(self.name):
            published, roles = [generator], [*roles, hub.identity("captioner"), hub.identity("writer")]
        facts = (
            (self.name, self.checkpoint, _code(), str(loader.device()), str(loader.dtype()), load_settings().speed),
            roles,
            [(row.name, str(folder), _stamps(folder)) for row in published if (folder := pipelines.local_folder(row))],
        )
        return hashlib.sha256(ascii(facts).encode()).hexdigest()


def checked_name(name: str) -> str:
    """The editor's name as the registry spells it. A wrong one is refused."""
    find_editor(name)
    family, _, run = name.strip().partition(":")
    return f"{family.lower()}:{run}" if run else family.lower()


@contextmanager
def pinned(name: str) -> Iterator[Pinned]:
    """A run that is still training rewrites its checkpoint, so the editor gets a copy."""
    name = checked_name(name)
    family, _, run = name.partition(":")
    if family != "dreamve":
        yield Pinned(name, find_editor(name))
    elif not run:
        yield Pinned(name, find_editor(name), _digest([SHIPPED]))
    else:
        checkpoint = workspace.run_checkpoint(run)
        for other in checkpoint.parent.glob(f"{_COPY}*"):
            if not psutil.pid_exists(int(other.name.removeprefix(_COPY))):  # it was killed
                other.unlink(missing_ok=True)
        copy = checkpoint.with_name(f"{_COPY}{os.getpid()}")
        try:
            shutil.copy2(checkpoint, copy)
            yield Pinned(name, trained_editor(run, copy), _digest([copy]))
        finally:
            copy.unlink(missing_ok=True)


def library_fingerprint() -> str:
    """It changes whenever the material library is written to. Readers touch only SQLite's shared memory."""
    return ascii([stamp for stamp in _stamps(workspace.materials_folder()) if stamp[1] and "-shm" not in stamp[0]])


def _stamps(folder: Path) -> list[tuple[str, int, int]]:
    stamps = []
    for path in sorted(folder.rglob("*")):
        try:
            status = path.stat()
        except OSError:  # gone since it was listed
            continue
        stamps.append((str(path.relative_to(folder)), status.st_size, status.st_mtime_ns))
    return stamps


@cache
def _code() -> str:
    assets = (path for folder in _OWN_ASSETS for path in (ASSETS / folder).iterdir() if path.is_file())
    return _digest(sorted([*Path(engine.__file__).parent.rglob("*.py"), *assets]))


def _digest(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(map(file_digest, paths))).hexdigest()
