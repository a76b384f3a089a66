"""How long work reports where it is, and learns that it was cancelled."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from engine.errors import Cancelled

if TYPE_CHECKING:
    from engine.media import Frame

T = TypeVar("T")

Turn = Callable[[], AbstractContextManager[object]]  # held for a piece of model work, so that others can come between


@dataclass(frozen=True)
class Update:
    stage: str
    done: int = 0
    total: int = 0  # 0 where the stage has no countable steps
    seconds_left: float | None = None
    preview: "Frame | None" = None  # an early look at the result, in sRGB


class Progress:
    """Passes updates to a listener. Each report raises `Cancelled` once `cancel` has been called, from any thread."""

    def __init__(
        self, listener: Callable[[Update], None] = lambda update: None, pause: Callable[[], None] = lambda: None
    ) -> None:
        self._listener, self._pause = listener, pause
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def muted(self) -> "Progress":
        """For a part of the work whose own stages are not worth showing. It is cancelled together with this one."""
        part = Progress()
        part._cancelled = self._cancelled
        return part

    def give_way(self) -> None:
        """Other edits may run before this returns, so the caller holds no lock, hook or large model."""
        self._pause()
        self.check()

    def report(
        self,
        stage: str,
        done: int = 0,
        total: int = 0,
        seconds_left: float | None = None,
        preview: "Frame | None" = None,
    ) -> None:
        self.check()
        self._listener(Update(stage, done, total, seconds_left, preview))

    def over(self, items: Iterable[T], stage: str, total: int, seconds_after: float = 0) -> Iterator[T]:
        """Report each item, and give way after it. `seconds_after` is the expected length of the later stages."""
        start = time.monotonic()
        self.report(stage, 0, total)
        for done, item in enumerate(items, 1):
            yield item
            pace = (time.monotonic() - start) / done
            self.report(stage, min(done, total), total, pace * max(total - done, 0) + seconds_after)
            self.give_way()


_announced_to: ContextVar[Progress] = ContextVar("announced_to")


@contextmanager
def announcing(progress: Progress) -> Iterator[None]:
    """Within the block, `progress` hears of waits that begin deep in the work, such as a model's download."""
    token = _announced_to.set(progress)
    try:
        yield
    finally:
        _announced_to.reset(token)


def announce(stage: str) -> None:
    _announced_to.get(Progress()).report(stage)
