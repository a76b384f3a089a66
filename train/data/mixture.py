"""The passes of each step, from the recipe, the run's pins and the step's number alone.

So a resumed run sees what an unbroken one does, and many processes together see what one does.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import Path

from engine.errors import Remedy, UserError
from engine.progress import Progress
from synth.collage.pairs import Collages
from synth.pair import Pair
from train.data.buckets import Bucket, Shapes
from train.data.pins import Pin, PinnedLibrary
from train.data.sources import CloseUpSource, CollageSource, Source, StoredSource, WorldSource
from train.recipe import Live, Recipe, Stage, Trains, is_live
from train.run import Note


@dataclass(frozen=True)
class Pass:
    """Examples that go through the model together."""

    source: Source
    indices: tuple[int, ...]
    bucket: Bucket

    @property
    def pixels(self) -> int:
        return self.bucket.pixels * len(self.indices)

    def load(self) -> list[Pair]:
        return self.source.load(self.indices, self.bucket)


class Mixture:
    def __init__(self, recipe: Recipe, shapes: Shapes, folder: Path) -> None:
        self._recipe, self._shapes = recipe, shapes
        self.pins = {name: Pin(folder, name, recipe) for name in recipe.all_datasets}
        self._held_out = Pin(folder, recipe.validation_data, recipe) if recipe.validation_data else None
        has_collages = any(name != Live.WORLD for stage in recipe.stages for name in recipe.live_of(stage))
        self._library = PinnedLibrary(folder) if has_collages else None

    def pin(self, family: str, progress: Progress) -> list[Note]:
        """Check all the data, and fix what the run will see. Returns what its user should know."""
        notes = [note for pin in self.pins.values() for note in pin.take(family, progress)]
        notes += self._held_out.take(family, progress) if self._held_out else []
        notes += self._library.take() if self._library else []
        notes += self.collages.missing.values() if self.collages else []
        for name, pin in self.pins.items():
            frames = max(stage.frames for stage in self._recipe.stages if name in self._recipe.datasets_of(stage))
            if pin.summary.clips and frames == 1:
                notes.append(f"The clips of {name} are left out, as no stage that uses it has `frames`.")
        for stage, sources in zip(self._recipe.stages, self._sources, strict=True):
            if not sources:
                lack = "takes only stills, and its datasets have none" if self.pins else "has no data"
                remedy = Remedy("Choose datasets with --data.", "Start a new run on other datasets.")
                raise UserError(f"The stage {stage.name!r} {lack}.", remedy)
        return notes

    @cached_property
    def collages(self) -> Collages | None:
        return Collages(self._library, self._recipe.mix) if self._library else None

    @cached_property
    def _sources(self) -> list[list[tuple[Source, float]]]:
        """Of each stage, with their shares."""
        return [self._sources_of(stage, 1 + index) for index, stage in enumerate(self._recipe.stages)]

    def _sources_of(self, stage: Stage, series: int) -> list[tuple[Source, float]]:
        recipe = self._recipe

        def seed(name: str) -> tuple[int, ...]:
            return recipe.seed, series, zlib.crc32(Path(name).name.encode())

        live = [(self._live(name, stage, seed(name)), stage.data[name]) for name in recipe.live_of(stage)]
        stored = {n: StoredSource(self.pins[n], self._shapes, stage.frames, seed(n)) for n in recipe.datasets_of(stage)}
        stored = {name: source for name, source in stored.items() if len(source)}
        own = {name: share for name, share in stage.data.items() if not is_live(name)}
        if own and not recipe.datasets:
            return [*live, *((source, own[name]) for name, source in stored.items())]
        # Chosen datasets take the share of those that they replace, or else half, and divide it by their sizes.
        share, pairs = sum((own or stage.data).values()), sum(map(len, stored.values()))
        return [*live, *((source, share * len(source) / pairs) for source in stored.values())]

    def _live(self, name: str, stage: Stage, seed: tuple[int, ...]) -> Source:
        frames = 1 if name == Live.STILLS else stage.frames
        if name == Live.WORLD:
            return WorldSource(self._shapes, frames, seed)
        assert self.collages
        if self._recipe.trains == Trains.EDITOR:
            return CloseUpSource(self._shapes, frames, seed, self.collages, stage.pairs_per_scene)
        return CollageSource(self._shapes, frames, seed, self.collages)

    def passes(self, step: int) -> list[Pass]:
        """The largest come first, so that processes which take them in turn keep pace."""
        index, within = self._recipe.stage_at(step)
        batch, micro_batch = self._recipe.stages[index].batch, self._recipe.micro_batch
        shares = [share for _, share in self._sources[index]]
        starts, ends = (apportioned(batch * steps, shares) for steps in (within, within + 1))
        passes = []
        for (source, _), start, end in zip(self._sources[index], starts, ends, strict=True):
            buckets = defaultdict(list)
            for example, bucket in source.draw(range(start, end), micro_batch):
                buckets[bucket].append(example)
            for bucket, examples in buckets.items():
                most = self._shapes.per_pass(bucket, micro_batch)
                passes += [Pass(source, tuple(examples[i : i + most]), bucket) for i in range(0, len(examples), most)]
        return sorted(passes, key=lambda one: -one.pixels)

    @cached_property
    def validation(self) -> list[Pass]:
        """The same examples all through the run, one to a pass. Live ones are never trained on."""
        sources: dict[str, Source] = {}
        if self._held_out:
            frames = max(stage.frames for stage in self._recipe.stages)
            sources = {"": StoredSource(self._held_out, self._shapes, frames, (0,))}
        else:
            sources = {source.key: source for stage in self._recipe.stages for source, _ in self._sources_of(stage, 0)}

        def examples() -> Iterator[Pass]:
            for place in range(self._recipe.validation_examples):
                for source in sources.values():
                    if not isinstance(source, StoredSource) or place < len(source):
                        yield from (Pass(source, (i,), bucket) for i, bucket in source.draw(range(place, place + 1), 1))

        return list(islice(examples(), self._recipe.validation_examples))


def apportioned(total: int, shares: list[float]) -> list[int]:
    """`total` divided by the shares. One more adds one to exactly one part, so no source skips or repeats a place."""
    parts, rest = [], sum(map(Fraction, shares))
    for share in map(Fraction, shares):
        parts.append(int(total * share / rest + Fraction(1, 2)))
        total, rest = total - parts[-1], rest - share
    return parts
