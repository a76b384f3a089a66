"""Working through many pairs at once, in flat memory, where one that fails does not stop the rest."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import TypeVar

from engine.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

PROBLEMS_KEPT = 1000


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
) -> Generator[tuple[Item, Result], None, None]:
    """Each item with its result, with at most `ahead` under way. A cancel is noticed while waiting."""
    pending: deque[tuple[Item, Future[Result]]] = deque()

    def oldest() -> tuple[Item, Result]:
        item, future = pending.popleft()
        while not wait([future], timeout=0.1).done:
            progress.check()
        return item, future.result()

    try:
        for item in items:
            pending.append((item, submit(item)))
            if len(pending) >= ahead:
                yield oldest()
        while pending:
            yield oldest()
    finally:
        for _, future in pending:
            future.cancel()
