"""Worker processes that can die without harm, and never outlive their parent.

They are plain subprocesses: `multiprocessing` would run the caller's main module again, and its pools break for good
when one worker is killed.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, cast

from engine.errors import Cancelled
from engine.processes import command_calling
from engine.progress import Progress
from synth.batches import Batches, Item, Result, in_order

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
AHEAD = 24  # tasks for each worker, to keep it busy while the caller waits for its disk
ATTEMPTS = 3
DIED = f"its worker died {ATTEMPTS} times, perhaps for lack of memory"


def on_workers(
    task: Callable[[Item], Result], items: Iterable[Item], count: int, progress: Progress
) -> Batches[Item, Result | str]:
    """Each item with its result, in order, or with `DIED`. What the task raises is raised here."""
    pool = _Pool()
    with ThreadPoolExecutor(count) as threads:
        try:
            yield from in_order(lambda item: threads.submit(pool.call, task, item), items, AHEAD * count, progress)
        finally:
            pool.close()


class _Pool:
    """A process for each thread that calls."""

    def __init__(self) -> None:
        self._own = threading.local()
        self._lock = threading.Lock()
        self._processes: list[subprocess.Popen] = []
        self._closed = False

    def call(self, task: Callable[[Item], Result], item: Item) -> Result | str:
        for _ in range(ATTEMPTS):
            process = self._own.process = getattr(self._own, "process", None) or self._start()
            try:
                _send((task, item), cast(IO[bytes], process.stdin))
                result, error = pickle.load(cast(IO[bytes], process.stdout))
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                _stop(process)
                self._own.process = None
                continue
            if error:
                raise error
            return result
        return DIED

    def _start(self) -> subprocess.Popen:
        with self._lock:
            if self._closed:
                raise Cancelled
            process = subprocess.Popen(
                command_calling(_serve),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | ONE_THREAD,
                start_new_session=True,  # Ctrl-C is for the parent to handle
            )
            self._processes.append(process)
            return process

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in self._processes:
            _stop(process)


def _stop(process: subprocess.Popen) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not reach the replies
    calls: queue.SimpleQueue = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(calls,), daemon=True).start()
    with suppress(BrokenPipeError):
        while True:
            task, item = calls.get()
            try:
                reply: tuple[object, Exception | None] = task(item), None
            except Exception as error:
                reply = None, error
            _send(reply, replies)
    os._exit(0)


def _listen(calls: queue.SimpleQueue) -> None:
    """The pipe closes when the parent ends, however it ends, and the worker stops in the middle of its task."""
    try:
        while True:
            calls.put(pickle.load(sys.stdin.buffer))
    except EOFError:
        pass
    except Exception:
        sys.excepthook(*sys.exc_info())
    os._exit(0)
