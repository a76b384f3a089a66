"""Starting, watching, cancelling and resuming background jobs."""

import logging
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import Timeout
from pydantic import ValidationError

from engine.errors import Cancelled, UserError
from engine.progress import Progress, Update
from studio.page.background import records
from studio.page.background.records import Record
from studio.page.background.tasks import TASKS, Run, Task
from studio.page.failures import explain
from studio.page.jobs import Job, Json, Lane, reported

LOG_SECONDS = 30  # between lines about one stage
STOP_SECONDS = 10
ELSEWHERE = "Another studio is running this job on the same workspace."

log = logging.getLogger(__name__)


class _Live:
    """A job that this process has in hand."""

    def __init__(self, folder: Path, record: Record, task: Task) -> None:
        self.record = record
        self.task = task
        self.run = Run(Progress(self._note), folder)
        self.update: Update | None = None  # until its turn comes
        self.cancelled_by_user = False
        self.ended = threading.Event()
        self.lock = records.lock_of(folder)
        self._logged = 0.0

    def _note(self, update: Update) -> None:
        if self.update is None or update.stage != self.update.stage or time.monotonic() - self._logged > LOG_SECONDS:
            self.run.log(update.stage + (f": {update.done:,} of {update.total:,}" if update.total else ""))
            self._logged = time.monotonic()
        self.update = update


class Background:
    def __init__(self) -> None:
        self._live: dict[Path, _Live] = {}
        self._lanes: dict[str, Lane] = {}
        self._changing = threading.RLock()

    def start(self, task: Task, prepare: Callable[[Path], object] = lambda folder: None) -> Json:
        """Queue `task`, and describe its job. `prepare` may first move its inputs into the job's folder."""
        folder, arguments = records.new_folder(), task.model_dump(mode="json")
        record = Record(
            tab=task.tab, task=type(task).__name__, arguments=arguments, title=task.title, started=time.time()
        )
        try:
            prepare(folder)
            return self._queue(folder, record, task)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise

    def resume(self, job_id: str) -> Json:
        with self._changing:
            folder = records.folder_of(job_id)
            record = Record.load(folder)
            if folder in self._live or record.state == "done":
                return self.describe(job_id)
            task = TASKS[record.task].model_validate(record.arguments)
            return self._queue(folder, record.model_copy(update={"state": "unfinished", "message": ""}), task)

    def cancel(self, job_id: str) -> None:
        with self._changing:
            folder = records.folder_of(job_id)
            if live := self._live.get(folder):
                live.cancelled_by_user = True
                live.run.progress.cancel()
                if live.update is None:
                    self._end(live, Cancelled())
            elif records.is_held(folder):
                raise UserError(ELSEWHERE)

    def remove(self, job_id: str) -> None:
        """Forget a job that is not running, with its folder."""
        with self._changing:
            folder = records.folder_of(job_id)
            if records.is_held(folder):
                raise UserError("Cancel this job before removing it.")
            (folder / records.RECORD).unlink()
        shutil.rmtree(folder, ignore_errors=True)

    def folder(self, job_id: str) -> Path:
        return records.folder_of(job_id)

    def describe(self, job_id: str) -> Json:
        with self._changing:
            folder = records.folder_of(job_id)
            record, live = Record.load(folder), self._live.get(folder)
            job = {"id": job_id, "progress": None, **record.model_dump(exclude={"version"})}
            if live and live.update:
                progress = reported(Update("Stopping") if live.cancelled_by_user else live.update)
                job |= {"state": "running", "progress": progress}
            elif live:
                job |= {"state": "waiting", "progress": reported(Update("Waiting for earlier work to finish"))}
            elif record.state == "unfinished" and records.is_held(folder):
                job |= {"state": "running", "progress": reported(Update("Running in another studio"))}
            elif record.state == "unfinished":
                job |= {"state": "interrupted", "message": "The studio stopped before this was finished."}
            return job

    def of_tab(self, tab: str) -> list[Json]:
        jobs = []
        for folder in records.newest_first():
            with suppress(UserError, ValidationError):  # removed just now, or written by a later version
                jobs.append(self.describe(folder.name))
        return [job for job in jobs if job["tab"] == tab]

    def stop(self) -> None:
        """Halt every job, leaving it to be resumed."""
        with self._changing:
            for live in list(self._live.values()):
                live.run.progress.cancel()
                if live.update is None:
                    self._end(live, Cancelled())
            running = list(self._live.values())
        deadline = time.monotonic() + STOP_SECONDS
        for live in running:
            live.ended.wait(deadline - time.monotonic())

    def _queue(self, folder: Path, record: Record, task: Task) -> Json:
        live = _Live(folder, record, task)
        with self._changing:
            try:
                live.lock.acquire()
            except Timeout:
                raise UserError(ELSEWHERE) from None
            try:
                record.save(folder)
            except OSError as error:
                live.lock.release()
                raise UserError(f"Cannot save the job: {error.strerror}.") from error
            self._live[folder] = live
            if task.tab not in self._lanes:
                self._lanes[task.tab] = Lane(task.tab, workers=1)
            self._lanes[task.tab].submit(Job(lambda _: self._run(live)))
            return self.describe(folder.name)

    def _run(self, live: _Live) -> Json:
        with self._changing:
            if live.ended.is_set():
                return {}
            live.update = Update("Starting")
        try:
            live.run.log("Started")
            result = live.task.run(live.run)
            if live.task.inputs:  # only once the job is known to be done, or a kill would leave it without them
                live.record.model_copy(update=_ending(live, result)).save(live.run.folder)
                shutil.rmtree(live.run.folder / live.task.inputs, ignore_errors=True)
            self._end(live, result)
        except Exception as error:
            if not isinstance(error, UserError | Cancelled):
                log.exception("A background job failed")
            self._end(live, error)
        return {}

    def _end(self, live: _Live, outcome: Json | Exception) -> None:
        ending = _ending(live, outcome)
        with self._changing:
            try:
                live.record.model_copy(update=ending).save(live.run.folder)
                live.run.log(ending["message"])
            except OSError:  # on a full disk it stays unfinished, and so can be resumed
                log.exception("The end of a job could not be saved")
            live.lock.release()
            del self._live[live.run.folder]
            live.ended.set()


def _ending(live: _Live, outcome: Json | Exception) -> Json:
    if isinstance(outcome, Cancelled):
        is_users = live.cancelled_by_user
        return {"state": "cancelled", "message": "Cancelled."} if is_users else {"message": "The studio stopped."}
    if isinstance(outcome, Exception):
        return {"state": "failed", "message": explain(outcome)["message"]}
    return {"state": "done", "message": outcome.get("summary", "Done."), "result": outcome}


BACKGROUND = Background()
