"""An arm's run, by the product's trainer. A finished run is kept, and an unfinished one resumes."""

import hashlib
import time
from collections.abc import Generator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from unittest.mock import patch

from cachetools import LRUCache
from torch.nn.utils.rnn import pad_sequence

from benchmarks.ablations.arms import RECIPE
from engine import workspace
from engine.diffusion.model import Architecture
from engine.progress import Progress
from train.choices import load_recipe
from train.data.encoded import Batch
from train.data.feeds import LiveFeed, Turn
from train.data.mixture import Pass
from train.data.sources import StoredSource
from train.loop import train
from train.recipe import Trains
from train.run import Run

CACHE_BYTES = 2 << 30
_encoded: LRUCache = LRUCache(CACHE_BYTES, lambda example: sum(part.nbytes for part in example.values()))


class Trained(NamedTuple):
    checkpoint: Path
    seconds: float  # the processor's, in its steps


def trained(settings: dict[str, str], seed: int) -> Trained:
    """A run is named for what it does, so ablations share the arms that they have in common."""
    choices = RECIPE.model_copy(update={"settings": settings | {"seed": str(seed)}})
    recipe = load_recipe(choices)
    identity = recipe.model_dump_json(exclude={"model"}) + recipe.model_table(Architecture).model_dump_json()
    run = Run(hashlib.sha256(identity.encode()).hexdigest()[:12])
    timings = run.folder / "seconds.txt"
    if not (record := run.record()) or record.saved_step < recipe.steps:
        with patch("train.loop.LiveFeed", partial(_SharedFeed, timings=timings)):
            train(choices, run, Progress())
    # A step is one pass here. A kill repeats some and loses one, which a mean does not mind.
    return Trained(run.checkpoint(Trains.EDITOR), recipe.steps * fmean(map(float, timings.read_text().split())))


class _SharedFeed(LiveFeed):
    """Reads and encodes a pair once for all runs, as that takes longer than a small model's step. Times the rest."""

    def __init__(self, *parts: Any, timings: Path) -> None:
        super().__init__(*parts)
        self._timings = timings

    def batches(self, steps: range) -> Generator[tuple[Turn, Batch], None, None]:
        for turn in self._turns(steps):
            batch, start = self.batch(turn.examples), time.process_time()
            yield turn, batch
            with self._timings.open("a") as file:
                print(time.process_time() - start, file=file)

    def batch(self, examples: Pass) -> Batch:
        assert isinstance(examples.source, StoredSource)
        files = {index: examples.source.pin[index].source.file for index in examples.indices}
        keys = {index: (workspace.home() / file, examples.bucket) for index, file in files.items()}
        found = {index: _encoded[key] for index, key in keys.items() if key in _encoded}
        if missing := tuple(index for index in keys if index not in found):
            batch = super().batch(replace(examples, indices=missing))
            for row, index in enumerate(missing):
                found[index] = _encoded[keys[index]] = _example(batch, row)
        rows = [found[index] for index in examples.indices]
        return {name: pad_sequence([row[name] for row in rows], batch_first=True) for name in rows[0]}


def _example(batch: Batch, row: int) -> Batch:
    """Without the padding that its company gave it."""
    example, length = {name: part[row] for name, part in batch.items()}, int(batch["mask"][row].sum())
    return example | {name: example[name][:length] for name in ("states", "mask")}
