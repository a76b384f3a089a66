"""Making WebDataset shards without the store, on local workers or across a Ray cluster. A shard is one task."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from engine.errors import UserError
from engine.files import atomic, flush
from engine.progress import Progress
from synth.batches import Tally
from synth.exchange.samples import NOUNS
from synth.exchange.shards import pairs_per_shard, shard_name, write_shard
from synth.making.cluster import connected, on_cluster
from synth.making.datasets import HOPELESS, check_count, default_workers, hopeless
from synth.making.recipes import Recipe, pack_numbered
from synth.making.workers import on_workers
from synth.store import Entry
from synth.store.packing import writing
from synth.store.scratch import scratch_inside

FORMAT = 1


class _Job(BaseModel):
    """Kept beside the shards, so that a job run again takes up only its own."""

    format: int = FORMAT
    series: str
    shard_size: int
    count: int
    failed: dict[int, int] = {}  # by shard, the pairs that it lacks


@dataclass(frozen=True)
class _Shards:
    recipe: Recipe
    job: _Job

    def indices(self, number: int) -> range:
        return range(self.job.count)[number * self.job.shard_size : (number + 1) * self.job.shard_size]

    def make(self, scratch: Path, number: int) -> Tally:
        """Leave the shard in `scratch`. The driver moves it, so a worker that outlives its job can do no harm."""
        if not scratch.is_dir():
            raise UserError(f"A worker cannot see {scratch.parents[1]}. Choose a folder that all machines share.")
        tally, own = Tally(), scratch / uuid.uuid4().hex

        def entries() -> Iterator[tuple[int, Entry]]:
            for index in self.indices(number):
                entry = pack_numbered(self.recipe, index, own / "pair")
                if isinstance(entry, str):
                    tally.fail(f"Pair {index}: {entry}")
                    if tally.failed >= HOPELESS and not tally.added:
                        raise hopeless(HOPELESS, entry)
                else:
                    tally.added += 1
                    yield index, entry
                shutil.rmtree(own / "pair", ignore_errors=True)

        with writing(scratch.parents[1]):
            own.mkdir()
            write_shard(entries(), own / "shard")
            flush(own / "shard")
            (own / "shard").replace(scratch / str(number))
            own.rmdir()
        return tally


def make_shards(
    folder: Path,
    recipe: Recipe,
    count: int,
    shard_size: int | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: Progress | None = None,
) -> Tally:
    """See that the folder holds the recipe's first `count` pairs. On a cluster, every machine must see the folder."""
    check_count(count)
    folder, progress, workers = folder.absolute(), progress or Progress(), workers or default_workers()
    with ExitStack() as stack:
        with writing(folder):
            scratch = stack.enter_context(scratch_inside(folder))
            job = _take_up(folder, recipe, count, shard_size, stack)
        shards, tally = _Shards(recipe, job), Tally()
        numbers = range(-(-job.count // job.shard_size))
        missing = [number for number in numbers if not (folder / shard_name(number, recipe.clips)).exists()]
        for number, failed in job.failed.items():
            name = shard_name(number, recipe.clips)
            tally.include(Tally(failed=failed, problems=[f"{name} lacks {failed}. Delete it to try them again."]))
        tally.known = job.count - tally.failed - sum(len(shards.indices(number)) for number in missing)
        if ray_address and missing:
            progress.report("Reaching the cluster")
            ray = stack.enter_context(connected(ray_address, workers))
            results = on_cluster(ray, partial(_Shards(recipe.copied_to(scratch), job).make, scratch), missing, progress)
        else:
            results = on_workers(partial(shards.make, scratch), missing, workers, progress)
        finished = chain.from_iterable(stack.enter_context(closing(results)))
        for number, made in progress.over(finished, "Making shards", len(missing)):
            name = shard_name(number, recipe.clips)
            if isinstance(made, str):
                made = Tally(failed=len(shards.indices(number)), problems=[f"{name}: {made}"])
            if made.added:
                if made.failed:
                    job.failed = {**job.failed, number: made.failed}
                    _record(job, folder, recipe.clips)
                (scratch / str(number)).replace(folder / name)
            tally.include(made)
    return tally


def _take_up(folder: Path, recipe: Recipe, count: int, shard_size: int | None, stack: ExitStack) -> _Job:
    """Lock the folder until `stack` closes, and record the job in it."""
    noun, record = NOUNS[recipe.clips], _record_file(folder, recipe.clips)
    try:
        stack.enter_context(FileLock(record.with_suffix(".lock"), timeout=0))
    except Timeout:
        raise UserError(f"Another job is writing {noun} in {folder}.") from None
    job = _Job(series=recipe.series, shard_size=shard_size or pairs_per_shard(recipe.clips), count=count)
    if any(folder.glob(f"{noun}-*.tar")):
        try:
            before = _Job.model_validate_json(record.read_bytes())
        except (FileNotFoundError, ValidationError):
            before = None
        if (
            not before
            or (before.format, before.series) != (FORMAT, job.series)
            or shard_size not in (None, before.shard_size)
        ):
            raise UserError(f"{folder} holds shards of another seed, mix, library or shard size. Name another folder.")
        # The shards that are there keep their pairs. What a larger job never reached is not owed.
        last_first = reversed(range(-(-before.count // before.shard_size)))
        reached = next((n + 1 for n in last_first if (folder / shard_name(n, recipe.clips)).exists()), 0)
        job = before.model_copy(update={"count": max(count, min(before.count, reached * before.shard_size))})
        if job.count > before.count and before.count % job.shard_size:  # the last shard was short, and grows
            (folder / shard_name(before.count // job.shard_size, recipe.clips)).unlink(missing_ok=True)
    job.failed = {n: lost for n, lost in job.failed.items() if (folder / shard_name(n, recipe.clips)).exists()}
    _record(job, folder, recipe.clips)
    return job


def _record_file(folder: Path, clips: bool) -> Path:
    return folder / f".{NOUNS[clips]}.job"


def _record(job: _Job, folder: Path, clips: bool) -> None:
    with writing(folder), atomic(_record_file(folder, clips)) as scratch:
        scratch.write_text(job.model_dump_json())
