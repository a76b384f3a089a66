"""CPU time, told apart into start-up and work. Imports nothing of the product."""

import os
import resource
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.memory import peak_megabytes

SCALES = 1, 10
LOOK_SECONDS = 0.005


class Reading(NamedTuple):
    name: str
    grows: str
    work: float  # CPU seconds, with those of the processes that it started
    overhead: float  # the meter's own
    megabytes: float  # the peak so far


def enter(root: Path, scale: int, workspace: str = "workspace") -> None:
    os.chdir(root / str(scale))
    os.environ["DREAMVE_HOME"] = str(Path(workspace).absolute())


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _is_starting_up() -> bool:
    """Whether any thread is importing a module or loading a model."""
    return any(
        frame.f_code.co_filename.startswith("<frozen importlib")
        or (frame.f_code.co_name == "cached" and frame.f_code.co_filename.endswith("loader.py"))
        for top in sys._current_frames().values()
        for frame, _ in traceback.walk_stack(top)
    )


class Meter:
    """The product imports late and loads models on first use, so a thread samples what it is doing."""

    def __init__(self) -> None:
        self.readings: list[Reading] = []

    @contextmanager
    def reading(self, name: str, grows: str) -> Iterator[None]:
        over, work, overhead = threading.Event(), [-children_seconds()], []

        def watch(then: float) -> None:
            is_over = False
            while not is_over:
                is_over = over.wait(LOOK_SECONDS)
                now = time.process_time() - time.thread_time()
                if not _is_starting_up():
                    work.append(now - then)
                then = now
            overhead.append(time.thread_time())

        watcher = threading.Thread(target=watch, args=[time.process_time()], daemon=True)
        watcher.start()
        yield
        over.set()
        watcher.join()
        self.readings.append(Reading(name, grows, sum(work) + children_seconds(), sum(overhead), peak_megabytes()))
