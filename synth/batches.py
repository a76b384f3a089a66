"""Working through many pairs at once, in flat memory, where one that fails does not stop the rest."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from engine.progress import Progress
from synth.store import Entry, Store
from synth.store.records import Slot

Item = TypeVar("Item")
Result = TypeVar("Result")
Batches = Generator[list[tuple[Item, Result]], None, None]

PROBLEMS_KEPT = 1000
PATIENCE = 0.25  # seconds


@dataclass
class Tally:
    added: int = 0
    known: int = 0  # were there already
    failed: int = 0
    problems: list[str] = field(default_factory=list)  # of the first failures

    def fail(self, problem: str) -> None:
        self.failed += 1
        if len(self.problems) < PROBLEMS_KEPT:
            self.problems.append(problem)

    def include(self, part: "Tally") -> None:
        self.added += part.added
        self.failed += part.failed
        self.problems += part.problems[: PROBLEMS_KEPT - len(self.problems)]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    submit: Callable[[Item], Future[Result]], items: Iterable[Item], ahead: int, progress: Progress
) -> Batches[Item, Result]:
    """Each item with its result, in batches of those that are ready. A cancel is noticed while waiting.

    At most `ahead` are under way, and new ones start before a batch is handed over.
    """
    items = iter(items)
    pending: deque[tuple[Item, Future[Result]]] = deque()

    def top_up() -> None:
        pending.extend((item, submit(item)) for item in islice(items, ahead - len(pending)))

    try:
        top_up()
        while pending:
            wait([future for _, future in islice(pending, ahead // 2)], PATIENCE)  # a larger batch costs less a pair
            while not wait([pending[0][1]], PATIENCE).done:
                progress.check()
            batch = [(pending[0][0], pending.popleft()[1].result())]
            while pending and pending[0][1].done() and not pending[0][1].exception():
                batch.append((pending[0][0], pending.popleft()[1].result()))
            top_up()
            yield batch
    finally:
        for _, future in pending:
            future.cancel()


def storing(
    store: Store, name: str, batches: Batches[Item, Entry | str], slot: Callable[[Item], Slot | None] = lambda _: None
) -> Iterator[tuple[Item, Entry | str, bool]]:
    """Each item, its entry or why it has none, and whether it was new. The dataset is created with its first pair.

    A batch is one commit, so a slow disk gets larger batches and does not hold the workers up.
    """
    dataset = None
    for batch in batches:
        ids: Iterator[int | None] = iter(())
        if entries := [(entry, slot(item)) for item, entry in batch if isinstance(entry, Entry)]:
            dataset = dataset or store.create(name)
            ids = iter(dataset.commit(entries))
        for item, entry in batch:
            yield item, entry, isinstance(entry, Entry) and next(ids) is not None
