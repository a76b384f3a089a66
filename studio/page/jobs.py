"""Long work, run in turn and reported to the page as lines of JSON. Hanging up cancels it."""

import asyncio
import json
import logging
import queue
import threading
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from fastapi.responses import StreamingResponse

from engine.errors import Cancelled, UserError
from engine.media import Frame
from engine.progress import Progress, Update
from studio.page import previews
from studio.page.failures import explain
from studio.page.rota import Asker, Rota

Json = dict[str, Any]
Work = Callable[[Progress], Json]

REPORT_SECONDS = 0.15
TURN_SECONDS = 2.0  # of a divisible job
# Divisible jobs keep their memory between turns, so few are under way at once, and never all of them one person's.
MOST_UNDER_WAY = 4
MOST_JOBS = 256  # of one person, in one lane
STUDIO = Asker()  # of background jobs
UNBUFFERED = {"X-Accel-Buffering": "no"}

log = logging.getLogger(__name__)


class Job:
    def __init__(self, work: Work, asker: Asker = STUDIO, divisible: bool = False) -> None:
        """A `divisible` job lets others come between, wherever its work gives way."""
        self.asker, self.divisible = asker, divisible
        self.outcome: Future[Json] = Future()
        self.outcome.set_running_or_notify_cancel()  # only `cancel` cancels, so the outcome waits for the work
        self.lane: Lane | None = None
        self.ahead = 0  # while it waits: the jobs whose turns come first
        self._work = work
        self._progress = Progress(self._note, self._give_way)
        self._latest = Update("Starting")
        self._preview: Frame | None = None

    def run(self) -> Json:
        try:
            self._progress.check()
            return {"result": self._work(self._progress)}
        except Exception as error:
            return failed(error)

    def cancel(self) -> None:
        self._progress.cancel()
        if lane := self.lane:
            lane.withdraw(self)

    async def updates(self) -> AsyncIterator[Update]:
        """Several times a second, until there is an outcome."""
        outcome = asyncio.wrap_future(self.outcome)
        while not (await asyncio.wait([outcome], timeout=REPORT_SECONDS))[0]:
            waiting = replace(self._latest, stage=f"Waiting for your turn, with {self.ahead} ahead", seconds_left=None)
            yield waiting if self.ahead else self._latest

    def response(self) -> StreamingResponse:
        return StreamingResponse(self._lines(), media_type="application/x-ndjson", headers=UNBUFFERED)

    def _note(self, update: Update) -> None:
        self._latest = update
        if update.preview is not None:
            self._preview = update.preview

    def _give_way(self) -> None:
        if self.lane and self.divisible:
            self.lane.give_way(self)

    async def _lines(self) -> AsyncIterator[str]:
        try:
            async for update in self.updates():
                frame, self._preview = self._preview, None
                preview = None if frame is None else await asyncio.to_thread(previews.data_url, frame)
                yield json.dumps({"progress": reported(update) | {"preview": preview}}) + "\n"
            yield json.dumps(self.outcome.result()) + "\n"
        finally:
            self.cancel()


def failed(error: Exception) -> Json:
    """The outcome of work that raised `error`."""
    if not isinstance(error, UserError | Cancelled):
        log.error("A job failed", exc_info=error)
    return {"failure": explain(error)}


def reported(update: Update) -> Json:
    """What a progress bar shows."""
    fraction = update.done / update.total if update.total else None
    return {"stage": update.stage, "fraction": fraction, "secondsLeft": update.seconds_left}


class Lane:
    """Runs `workers` jobs at a time, by a rota. Unlike an executor's, its threads do not hold up the exit."""

    def __init__(self, name: str, workers: int) -> None:
        self._name, self._workers = name, workers
        self._rota: Rota[Job] = Rota()
        self._running: dict[Job, float] = {}  # with the start of its turn
        self._paused: dict[Job, threading.Event] = {}
        self._changing = threading.Lock()
        self._due: queue.SimpleQueue[Job] = queue.SimpleQueue()
        for _ in range(workers):
            threading.Thread(target=self._serve, name=name, daemon=True).start()

    def submit(self, job: Job) -> None:
        with self._changing:
            if self._rota.count(job.asker.person) >= MOST_JOBS:
                raise UserError(f"{MOST_JOBS} jobs of yours are waiting already. Try again when some have finished.")
            job.lane = self
            self._rota.add(job.asker, job)
            self._deal()

    def withdraw(self, job: Job) -> None:
        """End a job that has not begun."""
        with self._changing:
            if job.lane is None or job in self._running or job in self._paused:
                return
            self._remove(job)
        job.outcome.set_result(failed(Cancelled()))

    def give_way(self, job: Job) -> None:
        """If the running `job` has had its turn, wait for its next."""
        with self._changing:
            if time.monotonic() - self._running[job] < TURN_SECONDS:
                return
            self._end_turn(job)
            resumed = self._paused[job] = threading.Event()
            self._deal()
        resumed.wait()

    def is_busy(self) -> bool:
        return bool(self._rota)

    def _serve(self) -> None:
        while True:
            self._run(self._due.get())

    def _run(self, job: Job) -> None:
        outcome = job.run()
        with self._changing:
            self._end_turn(job)
            self._remove(job)
        job.outcome.set_result(outcome)

    def _end_turn(self, job: Job) -> None:
        del self._running[job]
        self._rota.send_back(job.asker)

    def _remove(self, job: Job) -> None:
        job.lane = None
        self._rota.remove(job.asker, job)
        self._deal()

    def _deal(self) -> None:
        """Give each free turn to the next job that can take it, and tell the rest their places."""
        while len(self._running) < self._workers and (job := self._rota.first(self._is_ready)):
            self._begin_turn(job)
        waiting = (job for job in self._rota if job not in self._running)
        for ahead, job in enumerate(waiting, len(self._running)):
            job.ahead = ahead

    def _is_ready(self, job: Job) -> bool:
        if job in self._running:
            return False
        if job in self._paused or not job.divisible:
            return True
        people = [other.asker.person for other in (*self._running, *self._paused) if other.divisible]
        return len(people) < MOST_UNDER_WAY and people.count(job.asker.person) < MOST_UNDER_WAY - 1

    def _begin_turn(self, job: Job) -> None:
        self._running[job], job.ahead = time.monotonic(), 0
        if job in self._paused:
            self._paused.pop(job).set()
        elif job.divisible:  # it waits between turns in a thread of its own
            threading.Thread(target=self._run, args=[job], name=self._name, daemon=True).start()
        else:
            self._due.put(job)


MODELS = Lane("models", workers=1)  # all model work, from every tab and the API
PLAYBACK = Lane("playback", workers=2)
DOWNLOADS = Lane("downloads", workers=1)
