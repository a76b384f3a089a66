"""A run keeps the pairs and materials that it began with, so that it resumes alike, unless some have been rejected."""

import hashlib
import shlex
import sqlite3
import threading
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cached_property
from itertools import chain
from pathlib import Path

from pydantic import BaseModel

from engine.errors import Remedy, UserError
from engine.files import atomic
from engine.progress import Progress
from engine.text import counted
from synth.materials.library import Library, StoredObject, StoredPhoto
from synth.store import Status, Store
from train.choices import is_shards
from train.data.licences import objection
from train.data.stored import Candidate, Stored, dataset_candidates, shard_candidates, shard_files
from train.recipe import Recipe
from train.run import Note

_REFRESH = Remedy("--refresh takes the data as it is now.", "“Resume with changes” can take the data as it is now.")
_UNREVIEWED = Remedy(
    "Accept some in the Review tab, or add --set unreviewed=true.",
    "Accept some under Review, or start a run that uses unreviewed pairs too.",
)
_GONE = "no longer accepted"
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE pairs (is_clip INTEGER, place INTEGER, stored TEXT, PRIMARY KEY (is_clip, place));
CREATE TABLE summary (json TEXT);
"""


class Summary(BaseModel):
    stills: int
    clips: int
    left_out: dict[str, int]  # by reason
    token: str  # another for each list, as an index then means another pair
    mark: dict[str, int]  # the dataset's id, or each shard's size


class Pin:
    """A list of pairs on disk, numbered with the stills first."""

    def __init__(self, folder: Path, name: str, recipe: Recipe) -> None:
        self.name, self._recipe = name, recipe
        key = hashlib.sha256(f"{name} {recipe.unreviewed}".encode()).hexdigest()[:12]
        self._file = folder.absolute() / f"{key}.sqlite"
        self._local = threading.local()

    def _rows(self, query: str, *values: object) -> sqlite3.Cursor:
        if not hasattr(self._local, "connection"):
            self._local.connection = sqlite3.connect(f"{self._file.as_uri()}?immutable=1", uri=True)
        return self._local.connection.execute(query, values)

    @cached_property
    def summary(self) -> Summary:
        return Summary.model_validate_json(self._rows("SELECT json FROM summary").fetchone()[0])

    def __getitem__(self, index: int) -> Stored:
        is_clip = index >= self.summary.stills
        place = index - is_clip * self.summary.stills
        found = self._rows("SELECT stored FROM pairs WHERE is_clip = ? AND place = ?", is_clip, place)
        return Stored.model_validate_json(found.fetchone()[0])

    def __iter__(self) -> Iterator[Stored]:
        return (Stored.model_validate_json(stored) for (stored,) in self._rows("SELECT stored FROM pairs"))

    def take(self, family: str, progress: Progress) -> list[Note]:
        """Make the list, or check the one that is there. Returns what its user should know."""
        mark, drift = mark_of(self.name, self._recipe), list[Note]()
        if not self._file.exists():
            self._write(mark, family, progress)
        elif any(mark.get(key) != value for key, value in self.summary.mark.items()):
            raise UserError(f"{self.name} has been replaced, or has lost shards, since the run began.", _REFRESH)
        elif (counts := self._changes(mark, progress)).get(_GONE):  # a rejected pair must never be trained on
            self._local.connection.close()
            del self._local.connection, self.summary
            self._write(mark, family, progress)
            drift = [f"{self.name}, since the run began: {_listed(counts)}. The run takes it as it is now."]
        elif changes := _listed(counts):
            drift = [f"{self.name}, since the run began: {changes}. The run keeps the pairs it had.", _REFRESH]
        held = {"still": self.summary.stills, "clip": self.summary.clips}
        sizes = ", ".join(counted(count, noun) for noun, count in held.items() if count)
        left_out = f" Left out: {_listed(self.summary.left_out)}." if self.summary.left_out else ""
        return [f"{self.name}: {sizes}.{left_out}", *drift]

    def _candidates(self, progress: Progress) -> Iterable[Candidate]:
        stage = f"Listing {Path(self.name).name}"
        if is_shards(self.name):
            files = shard_files(Path(self.name))
            return chain.from_iterable(map(shard_candidates, progress.over(files, stage, len(files))))
        dataset = Store().dataset(self.name)
        return progress.over(dataset_candidates(dataset), stage, dataset.count())

    def _why_not(self, candidate: Candidate) -> str:
        if candidate.stored is None:
            return "without a target"
        if candidate.status == Status.PENDING:
            return "" if self._recipe.unreviewed else "unreviewed"
        return "" if candidate.status == Status.ACCEPTED else candidate.status.value

    def _write(self, mark: dict[str, int], family: str, progress: Progress) -> None:
        counts, left_out, forbidden = [0, 0], Counter[str](), Counter[str]()
        with atomic(self._file) as scratch, closing(sqlite3.connect(scratch)) as database, database:
            database.executescript(_SCHEMA)
            for candidate in self._candidates(progress):
                if reason := self._why_not(candidate):
                    left_out[reason] += 1
                elif reason := objection(candidate.origin, family):
                    forbidden[reason] += 1
                elif candidate.stored:
                    stored = candidate.stored()
                    is_clip = stored.frames > 1
                    row = is_clip, counts[is_clip], stored.model_dump_json()
                    database.execute("INSERT INTO pairs VALUES (?, ?, ?)", row)
                    counts[is_clip] += 1
            for reason, count in forbidden.items():
                raise UserError(f"{self.name} has {counted(count, 'pair')} {reason}.")
            if not any(counts):
                why = f": {_listed(left_out)}" if left_out else ""
                remedy = _UNREVIEWED if "unreviewed" in left_out else None
                raise UserError(f"{self.name} has no pairs to train on{why}.", remedy)
            summary = Summary(
                stills=counts[False], clips=counts[True], left_out=left_out, token=uuid.uuid4().hex, mark=mark
            )
            database.execute("INSERT INTO summary VALUES (?)", (summary.model_dump_json(),))

    def _changes(self, mark: dict[str, int], progress: Progress) -> dict[str, int]:
        if is_shards(self.name):
            return {"more among its shards": len(mark) - len(self.summary.mark)}
        before = {stored.label: stored.instruction for stored in self}
        usable = (c.stored() for c in self._candidates(progress) if c.stored and not self._why_not(c))
        now = {stored.label: stored.instruction for stored in usable}
        corrected = sum(now.get(label, words) != words for label, words in before.items())
        gone, new = len(before.keys() - now), len(now.keys() - before)
        return {_GONE: gone, "added": new, "corrected": corrected}


def mark_of(name: str, recipe: Recipe) -> dict[str, int]:
    """Refuses data that is not there."""
    if is_shards(name):
        return {str(file): file.stat().st_size for file in shard_files(Path(name))}
    if dataset := Store().find(name):
        return {"id": dataset.id}
    names = ", ".join(dataset.name for dataset in Store().datasets()[:20])
    make = recipe.remedies.get(name, f"dreamve pairs import {shlex.quote(name)} PATH")
    raise UserError(
        f"There is no dataset named {name!r}." + (f" There are: {names}." if names else ""),
        Remedy(f"Make it with `{make}`, or choose datasets with --data.", "Start a new run on another."),
    )


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)


class _Materials(BaseModel):
    photos: list[StoredPhoto]
    objects: list[StoredObject]


class PinnedLibrary(Library):
    """The workspace's library, listing what it held when the run began."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._file = folder / "materials.json"

    @cached_property
    def _pinned(self) -> _Materials:
        return _Materials.model_validate_json(self._file.read_bytes())

    def photos(self) -> list[StoredPhoto]:
        return self._pinned.photos

    def objects(self, name: str | None = None) -> list[StoredObject]:
        return [stored for stored in self._pinned.objects if name in (None, stored.name)]

    def take(self) -> list[Note]:
        """As `Pin.take`."""
        now = _Materials(photos=super().photos(), objects=super().objects())
        if not self._file.exists():
            with atomic(self._file) as scratch:
                scratch.write_text(now.model_dump_json(), encoding="utf-8")
        for before, after in ((self.photos(), now.photos), (self.objects(), now.objects)):
            if {stored.id for stored in before} - {stored.id for stored in after}:
                raise UserError("Materials have been deleted from the library since the run began.", _REFRESH)
        changed = "The material library has changed since the run began. The run keeps what it had."
        return [] if now == self._pinned else [changed, _REFRESH]
