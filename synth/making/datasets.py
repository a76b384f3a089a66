"""Filling a dataset in the store. Workers render and encode; the caller's thread commits, in order."""

import uuid
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil

from engine.errors import UserError
from engine.progress import Progress
from synth.batches import Batches, Tally, cores, storing
from synth.making.recipes import Recipe, pack_numbered
from synth.making.workers import on_workers
from synth.store import Entry, Store

MOST_PAIRS = 100_000_000
HOPELESS = 20  # this many failures before any success stop a job
WORKER_BYTES = 1 << 30  # full caches of materials, and a clip

# Packs the pairs at some places of a series in a scratch folder, or says why it could not.
Maker = Callable[[Path, Iterable[int]], Batches[int, Entry | str]]


def default_workers() -> int:
    return max(1, min(cores(), psutil.virtual_memory().available // WORKER_BYTES))


def check_count(count: int) -> None:
    if not 1 <= count <= MOST_PAIRS:
        raise UserError(f"A job makes from 1 to {MOST_PAIRS:,} pairs.")


def make_dataset(
    store: Store, name: str, recipe: Recipe, count: int, workers: int | None = None, progress: Progress | None = None
) -> Tally:
    """See that the dataset holds the recipe's first `count` pairs. It is created with its first pair."""
    progress = progress or Progress()

    def make(scratch: Path, missing: Iterable[int]) -> Batches[int, Entry | str]:
        return on_workers(partial(_pack_in, scratch, recipe), missing, workers or default_workers(), progress)

    return fill(store, name, recipe.series, count, make, progress)


def fill(store: Store, name: str, series: str, count: int, make: Maker, progress: Progress) -> Tally:
    check_count(count)
    dataset, tally = store.find(name), Tally()
    tally.known = dataset.count_made(series, count) if dataset else 0
    missing = dataset.missing(series, count) if dataset else range(count)
    with store.scratch() as scratch, closing(make(scratch, missing)) as results:
        hopeful = results if tally.known else _unless_hopeless(results, min(HOPELESS, count))
        stored = storing(store, name, hopeful, lambda index: (series, index))
        for index, entry, is_new in progress.over(stored, "Making pairs", count - tally.known):
            tally.added += is_new
            if isinstance(entry, str):
                tally.fail(f"Pair {index}: {entry}")
    tally.known = count - tally.added - tally.failed  # another process may have been making the same pairs
    return tally


def _unless_hopeless(batches: Batches[int, Entry | str], tries: int) -> Batches[int, Entry | str]:
    """Ahead of storing, or a later pair would be kept if it happened to share a batch with the last failure."""
    failures = 0
    for batch in batches:
        for _, entry in batch:
            if isinstance(entry, Entry):
                yield batch
                yield from batches
                return
            if (failures := failures + 1) == tries:
                raise hopeless(tries, entry)
        yield batch


def hopeless(tries: int, cause: str) -> UserError:
    return UserError(f"No pair could be made{f' in {tries} tries' * (tries > 1)}. {cause}")


def _pack_in(scratch: Path, recipe: Recipe, index: int) -> Entry | str:
    return pack_numbered(recipe, index, scratch / uuid.uuid4().hex)
