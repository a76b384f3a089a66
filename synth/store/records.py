"""What the store takes and gives."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from engine.errors import UserError
from engine.media import Media, Size, read
from synth.pair import Origin, Pair
from synth.store.verdicts import Status, Verdict

Slot = tuple[str, int]  # a job's series and a place in it, by which the job knows what it has made


class Description(BaseModel):
    """All of a `Pair` but its pixels. It never changes: a correction is a verdict."""

    model_config = ConfigDict(frozen=True)

    instruction: str
    kind: str = ""
    name: str = ""
    source_caption: str = ""
    target_caption: str = ""
    origin: Origin = Origin()


class Score(BaseModel):
    model_config = ConfigDict(frozen=True)

    metric: str
    model: str = ""  # empty where no model takes part, as in MS-SSIM
    value: FiniteFloat


class Files(NamedTuple):
    source: Path
    target: Path | None = None  # a benchmark's case has none, and may have no mask
    mask: Path | None = None


@dataclass(frozen=True)
class Entry:
    """A pair on disk and all that is known of it: how pairs travel between workers, the store and other tools."""

    files: Files
    description: Description
    size: Size
    frames: int
    digest: str  # of the source, target and description: a dataset holds each once
    scores: tuple[Score, ...] = ()
    verdicts: tuple[Verdict, ...] = ()


@dataclass(frozen=True, kw_only=True)
class StoredPair(Entry):
    id: int  # unique in the store, rising, never used again
    number: int  # its place in its dataset, from 0
    status: Status
    instruction: str  # the corrected one, if there is one

    def load(self) -> Pair:
        """The pixels, with the instruction as it now stands. Target and mask come at the source's size."""
        source_file, target_file, mask_file = self.files
        if target_file is None or mask_file is None:
            raise UserError(f"Pair {self.number} has no target: it was imported as a case to edit.")
        source = read(source_file)
        target, mask = (replace(read(file), size=source.size) for file in (target_file, mask_file))
        return Pair(source, target, _grey(mask), **{**dict(self.description), "instruction": self.instruction})


def _grey(mask: Media) -> Media:
    return mask.with_frames(lambda: (np.ascontiguousarray(frame[..., 0]) for frame in mask.frames()))


class Rules(BaseModel):
    """How a dataset is to be reviewed."""

    model_config = ConfigDict(frozen=True)

    votes: int = Field(1, ge=1, le=25)  # for each pair
    guidelines: str = Field("", max_length=20_000)


class ScoreRange(NamedTuple):
    metric: str
    low: float = -math.inf
    high: float = math.inf


class Group(NamedTuple):
    """How many pairs are alike in the other fields."""

    kind: str
    status: str
    reason: str
    lacking: int  # votes
    has_target: bool
    pairs: int


@dataclass(frozen=True)
class Query:
    """Which pairs of a dataset. A field left at None lets all through."""

    status: Status | None = None
    kind: str | None = None
    reason: str | None = None
    clips: bool | None = None
    has_target: bool | None = None
    score: ScoreRange | None = None
    seen_by: str | None = None  # status and reason are then this annotator's own, whatever others said


@dataclass(frozen=True)
class Stats:
    pairs: int
    stills: int
    clips: int
    without_target: int
    bytes: int
    statuses: dict[str, int]
    kinds: dict[str, int]
    reasons: dict[str, int]
    scores: list[dict]  # metric, model, count, mean
