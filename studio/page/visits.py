"""Each open page's files and jobs, kept apart from every other's and removed when it closes."""

import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from fastapi.responses import StreamingResponse

from engine.errors import UserError
from engine.files import temporary_folder
from engine.media import Media, read
from studio.page.failures import Expired
from studio.page.jobs import STUDIO, Job, Lane, Work
from studio.page.rota import Asker

SILENT_SECONDS = 3600  # an open page calls every minute, so this much silence means that it is gone
SWEEP_SECONDS = 60
FILES_IN_MEMORY = 3  # decoded, for each visit


@dataclass
class Item:
    """A photo or clip that the page knows by an id, and never by a path."""

    folder: Path
    name: str  # of the upload that it comes from
    load: Callable[[], Media]
    download: Path | None = None
    playback: Path | None = None

    @property
    def id(self) -> str:
        return self.folder.name


class Visit:
    def __init__(self, folder: Path, asker: Asker, holder: str | None) -> None:
        self.holder = holder  # the user who has a ticket for its file, if it is the API's
        self.last_seen = time.monotonic()
        self.read = lru_cache(FILES_IN_MEMORY)(read)
        self._folder, self._asker = folder, asker
        self._items: dict[str, Item] = {}
        self._jobs: set[Job] = set()
        self._ended = False

    def stay(self) -> None:
        self.last_seen = time.monotonic()

    @contextmanager
    def new_folder(self) -> Iterator[Path]:
        """For one item's files. It is removed if the block fails, or outlasts the visit."""
        folder = self._folder / secrets.token_hex(8)
        folder.mkdir(parents=True)
        try:
            yield folder
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        finally:
            self._clear_if_ended()

    def add(self, item: Item) -> Item:
        self._items[item.id] = item
        return item

    def item(self, item_id: str) -> Item:
        if item := self._items.get(item_id):
            return item
        raise UserError("That picture is no longer open. Open it again.")

    def discard(self, item_id: str) -> None:
        if item := self._items.pop(item_id, None):
            shutil.rmtree(item.folder, ignore_errors=True)

    def submit(self, lane: Lane, work: Work, divisible: bool = False) -> Job:
        job = Job(work, self._asker, divisible)
        lane.submit(job)
        self._jobs.add(job)
        job.outcome.add_done_callback(lambda _: self._forget(job))
        return job

    def start(self, lane: Lane, work: Work) -> StreamingResponse:
        return self.submit(lane, work).response()

    def end(self) -> None:
        self._ended = True
        for job in self._jobs.copy():
            job.cancel()
        self._clear_if_ended()

    def _forget(self, job: Job) -> None:
        self._jobs.discard(job)
        self._clear_if_ended()  # the job may have written more before it saw the cancel

    def _clear_if_ended(self) -> None:
        if self._ended:
            self._items.clear()
            self.read.cache_clear()
            shutil.rmtree(self._folder, ignore_errors=True)


class Visits:
    """Visits by their secret tokens, in one temporary folder that `close` removes."""

    def __init__(self) -> None:
        self._removal = ExitStack()
        self._folder = self._removal.enter_context(temporary_folder())
        self._visits: dict[str, Visit] = {}
        self._closed = threading.Event()
        threading.Thread(target=self._sweep, name="visits", daemon=True).start()

    def begin(self, person: str = "", page: str = "", holder: str | None = None) -> str:
        """Unless it is given a `page` to share turns with, the visit has turns of its own."""
        token = secrets.token_hex(16)
        self._visits[token] = Visit(self._folder / secrets.token_hex(8), Asker(person, page or token), holder)
        return token

    @contextmanager
    def brief(self, asker: Asker = STUDIO) -> Iterator[Visit]:
        """A visit that ends with the block."""
        token = self.begin(*asker)
        try:
            yield self.find(token)
        finally:
            self.end(token)

    def find(self, token: str) -> Visit:
        visit = self._visits.get(token)
        if visit is None:
            raise Expired("The studio was restarted, or this page slept too long. Open your picture again.")
        visit.stay()
        return visit

    def end(self, token: str) -> None:
        if visit := self._visits.pop(token, None):
            visit.end()

    def end_silent(self) -> None:
        for token, visit in self._visits.copy().items():
            if time.monotonic() - visit.last_seen > SILENT_SECONDS:
                self.end(token)

    def end_all(self) -> None:
        for token in self._visits.copy():
            self.end(token)

    def close(self) -> None:
        self._closed.set()
        self.end_all()
        self._removal.close()

    def _sweep(self) -> None:
        while not self._closed.wait(SWEEP_SECONDS):
            self.end_silent()
