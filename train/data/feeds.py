"""Getting batches to the model: made by threads just before their turn, or encoded to disk a window of steps ahead."""

import shutil
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from engine.errors import Cancelled
from engine.progress import Progress
from synth.batches import cores, in_order
from train.data.encoded import Batch, Shards
from train.data.mixture import Mixture, Pass
from train.learners.base import Learner
from train.recipe import Recipe
from train.team import Team

Item = TypeVar("Item")
Loaded = TypeVar("Loaded")
MOST_THREADS = 8
FIRST_WINDOW = 0.05  # of the others' size, so that a run shows its first losses soon


@dataclass(frozen=True)
class Turn:
    """What one process does in one round of a step."""

    step: int
    number: int  # of the pass within its step, whichever process takes it
    examples: Pass
    counts: bool  # a process with no pass left repeats one for nothing, as FSDP needs all to take part
    is_last: bool


class LiveFeed:
    def __init__(self, recipe: Recipe, mixture: Mixture, learner: Learner, team: Team) -> None:
        self._recipe, self._mixture, self._learner, self._team = recipe, mixture, learner, team
        self.waited = 0.0  # seconds, in all

    def window(self, start: int, progress: Progress) -> range:
        """The steps from `start` that can be trained without a break."""
        return range(start, self._recipe.steps)

    def discard(self) -> None:
        """The window has been trained on."""

    def batches(self, steps: range) -> Generator[tuple[Turn, Batch], None, None]:
        for turn, pairs in self._prefetched(lambda turn: turn.examples.load(), self._turns(steps)):
            yield turn, self._learner.encode(pairs)

    def batch(self, examples: Pass) -> Batch:
        """For validation."""
        return self._learner.encode(examples.load())

    def _turns(self, steps: Iterable[int]) -> Iterator[Turn]:
        for step in steps:
            passes = self._mixture.passes(step)
            own = self._team.share(passes)
            for number, examples in own:
                yield Turn(step, number, examples or passes[-1], examples is not None, number == own[-1][0])

    def _prefetched(
        self, load: Callable[[Item], Loaded], items: Iterable[Item]
    ) -> Generator[tuple[Item, Loaded], None, None]:
        threads = max(1, min(MOST_THREADS, cores() // self._team.size))
        with (
            ThreadPoolExecutor(threads) as pool,
            closing(in_order(lambda item: pool.submit(load, item), items, threads + 2, Progress())) as ready,
        ):
            while True:
                start = time.perf_counter()
                some = next(ready, None)
                self.waited += time.perf_counter() - start
                if some is None:
                    return
                yield from some


class EncodedFeed(LiveFeed):
    """The encoders and the transformer take turns in memory. Within a window, an example is encoded only once."""

    def __init__(self, recipe: Recipe, mixture: Mixture, learner: Learner, team: Team, folder: Path) -> None:
        super().__init__(recipe, mixture, learner, team)
        self._folder = folder / f"{team.rank}-of-{team.size}"
        self._shards = Shards(self._folder)
        for other in folder.glob("*"):
            if not other.name.endswith(f"-of-{team.size}"):
                shutil.rmtree(other, ignore_errors=True)

    def window(self, start: int, progress: Progress) -> range:
        self._folder.mkdir(parents=True, exist_ok=True)
        size, free = self._team.size, shutil.disk_usage(self._folder).free
        wanted = self._recipe.ahead_gigabytes * 1e9 * (1 if start else FIRST_WINDOW)
        budget = min(wanted / size, self._shards.bytes + free / 2 / size)  # the rest is for saves
        try:
            self._encode(self._missing(self._mixture.validation), budget, progress)
            for step in range(start, self._recipe.steps):
                missing = self._missing([turn.examples for turn in self._turns([step])])
                if step > start and self._team.any(bool(missing) and self._shards.bytes >= budget):
                    return range(start, step)
                self._encode(missing, budget, progress)
        finally:
            self._shards.flush()
        return range(start, self._recipe.steps)

    def _missing(self, passes: list[Pass]) -> list[Pass]:
        singles = (replace(examples, indices=(index,)) for examples in passes for index in examples.indices)
        return list({key: one for one in singles if (key := _keys(one)[0]) not in self._shards}.values())

    def _encode(self, singles: list[Pass], budget: float, progress: Progress) -> None:
        """Each alone, so that its encoding never depends on its company. If one process is stopped, all are."""
        is_stopped = False
        try:
            for one, pairs in self._prefetched(Pass.load, singles):
                progress.report("Encoding the next steps' examples", int(min(self._shards.bytes, budget)), int(budget))
                self._shards.add(_keys(one)[0], self._learner.encode(pairs))
        except Cancelled:
            is_stopped = True
        if self._team.any(is_stopped):
            raise Cancelled

    def discard(self) -> None:
        self._shards.clear()

    def batches(self, steps: range) -> Generator[tuple[Turn, Batch], None, None]:
        return self._prefetched(lambda turn: self.batch(turn.examples), self._turns(steps))

    def batch(self, examples: Pass) -> Batch:
        return self._shards.batch(_keys(examples))


def _keys(examples: Pass) -> list[str]:
    (width, height), frames = examples.bucket
    return [f"{examples.source.key} {index} {width}x{height}x{frames}" for index in examples.indices]
