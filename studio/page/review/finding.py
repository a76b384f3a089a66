"""The dataset that a request is about, and the workspace's one queue."""

import threading
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from engine import workspace
from synth.store import Dataset, Store

if TYPE_CHECKING:
    from synth.review.queue import Queue

_opening = threading.Lock()


def store() -> Store:
    """Kept open: closing a database's last connection writes its whole log back."""
    return _current()[0]


def queue() -> "Queue":
    return _current()[1]


def dataset_of(key: int) -> Dataset:
    return store().by_id(key)


def _current() -> tuple[Store, "Queue"]:
    with _opening:  # two first requests must not get a queue each
        return _opened(workspace.pairs_folder())


@lru_cache(maxsize=1)
def _opened(folder: Path) -> tuple[Store, "Queue"]:
    from synth.review.queue import Queue

    return Store(folder), Queue()
