"""What a tab writes to get a background job: a `Task`, which is handed a `Run`."""

import threading
import time
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from engine.progress import Progress, announcing
from studio.page.jobs import MODELS, Job, Json

LOG = "log.txt"
CANCEL_SECONDS = 0.1

TASKS: dict[str, type["Task"]] = {}


@dataclass(frozen=True)
class Run:
    progress: Progress
    folder: Path  # the job's own, which lasts until the job is removed

    def log(self, line: str) -> None:
        # On a full disk, the work's own message says more than a failure to log would.
        with suppress(OSError), (self.folder / LOG).open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{time.strftime('%H:%M:%S')}  {' '.join(line.splitlines())}\n")

    @contextmanager
    def models(self) -> Iterator[None]:
        """A turn in the queue for model work. Edits wait while it lasts, so take one for each item."""
        granted, over = threading.Event(), threading.Event()

        def hold(_: Progress) -> Json:
            granted.set()
            over.wait()
            return {}

        MODELS.submit(Job(hold))
        try:
            while not granted.wait(CANCEL_SECONDS):
                self.progress.check()
            with announcing(self.progress):
                yield
        finally:
            over.set()


class Task(BaseModel):
    """The fields are the job's arguments. They are saved under the class's name, and resuming calls `run` again."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    tab: ClassVar[str]  # a tab's jobs run one at a time, in order
    inputs: ClassVar[str] = ""  # a subfolder of the job's, which goes once the job is done

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        TASKS[cls.__name__] = cls

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def run(self, run: Run) -> Json:
        """The job's result. The page shows its "summary", a line of text."""
