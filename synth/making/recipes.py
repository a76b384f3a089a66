"""What a job makes, as a small value that can be sent to any worker."""

import hashlib
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Protocol

from filelock import FileLock
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from engine import workspace
from engine.errors import UserError, in_words
from engine.files import first_problem
from engine.progress import Progress
from synth.collage.pairs import KINDS, Collages, Mix
from synth.materials.library import Library
from synth.materials.starter import add_starter
from synth.pair import Pair
from synth.store import Entry, pack
from synth.store.packing import CannotWrite

STILL_CACHE_BYTES = 32 << 20


class Recipe(Protocol):
    """A numbered series of pairs. Recipes are hashable, and equal ones make equal pairs."""

    @property
    def series(self) -> str:
        """Tells these pairs from another recipe's, so that a job run again knows its own."""

    @property
    def clips(self) -> bool: ...

    def __hash__(self) -> int: ...

    def open(self) -> Callable[[int], Pair]:
        """Load what is needed. Each worker does it once."""

    def copied_to(self, folder: Path) -> "Recipe":
        """The same recipe for machines that see `folder` but not this workspace."""


@dataclass(frozen=True)
class CollageRecipe:
    materials: Path
    contents: str  # the library's digest: other materials make other pairs of the same seed
    mix: str  # as JSON
    seed: int
    clips: bool

    @classmethod
    def of(cls, library: Library, mix: Mix | None = None, seed: int = 0, clips: bool = False) -> "CollageRecipe":
        return cls(library.path.parent.absolute(), library.digest(), (mix or Mix()).model_dump_json(), seed, clips)

    @property
    def series(self) -> str:
        mix = hashlib.sha256(self.mix.encode()).hexdigest()[:8]
        return f"collage/{self.contents}/{'clips' if self.clips else 'stills'}/{mix}/{self.seed}"

    def open(self) -> Callable[[int], Pair]:
        # Storing a still takes far longer than decoding its materials, so a large cache would buy little.
        library = Library(self.materials) if self.clips else Library(self.materials, STILL_CACHE_BYTES)
        collages = Collages(library, Mix.model_validate_json(self.mix))
        if library.digest() != self.contents:
            raise UserError("The material library changed while pairs were being made of it. Start the job again.")
        return partial(collages.pair, self.seed, clips=self.clips)

    def copied_to(self, folder: Path) -> "CollageRecipe":
        """The copy has no write-ahead log, which would not work over a network."""
        with closing(sqlite3.connect(Library(self.materials).path)) as library:
            library.execute("VACUUM INTO ?", (str(Library(folder).path),))
        return replace(self, materials=folder)


def library_or_starter(progress: Progress) -> Library:
    """The workspace's library or, while that is empty, the starter one, which is kept apart from it."""
    own = Library()
    if own.browse_photos(limit=0).total or own.browse_objects(limit=0, only_whole=False).total:
        return own
    folder = workspace.materials_folder() / "starter"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "filling.lock"):
        add_starter(starter := Library(folder), progress)
    return starter


def kind_named(typed: str) -> str:
    return re.sub(r"[\s_-]+", " ", typed.strip().lower()).replace("color", "colour")


def mix_of(kinds: str) -> Mix:
    """From text such as "add, remove=2"."""
    shares = {}
    for part in filter(str.strip, kinds.split(",")):
        name, _, share = (word.strip() for word in part.partition("="))
        if (name := kind_named(name)) not in KINDS:
            raise UserError(f"Collages cannot make {name!r} pairs. They make: {', '.join(KINDS)}.")
        shares[name] = share or 1
    try:
        finite = TypeAdapter(dict[str, FiniteFloat]).validate_python(shares)
        return Mix.model_validate({"kinds": {kind: finite[kind] for kind in KINDS if kind in finite}})
    except ValidationError as error:
        raise UserError(first_problem(error)) from None


@lru_cache(maxsize=1)
def _opened(recipe: Recipe) -> Callable[[int], Pair]:
    return recipe.open()


def pack_numbered(recipe: Recipe, index: int, folder: Path) -> Entry | str:
    """One pair in a new folder, or why it could not be made. What would stop every pair is raised."""
    make = _opened(recipe)
    try:
        return pack(make(index), folder)
    except CannotWrite:
        raise
    except Exception as error:
        return in_words(error)
