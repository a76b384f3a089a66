"""What the tab's background jobs share."""

import hashlib
import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from engine import workspace
from engine.errors import UserError
from engine.files import atomic
from studio.page.background import BACKGROUND, Run, Task
from studio.page.jobs import Json
from synth.store import Store

UPLOAD = "upload"  # in a job's folder, until the job is done


class SynthesisTask(Task):
    tab = "synthesize"
    inputs = UPLOAD

    def run(self, run: Run) -> Json:
        with hiding_paths(run.folder / UPLOAD):
            return self.carry_out(run)

    @abstractmethod
    def carry_out(self, run: Run) -> Json: ...


def active_jobs() -> list[Json]:
    return [job for job in BACKGROUND.of_tab(SynthesisTask.tab) if job["progress"]]


def made_earlier(run: Run, name: str, series: str) -> int:
    """Each job goes on from the pairs before it. Noted once, so that a resumed job stops where it meant to."""
    from synth.making.datasets import MOST_PAIRS

    note = run.folder / f"made-of-{hashlib.sha256(series.encode()).hexdigest()[:16]}.txt"
    if not note.exists():
        dataset = Store().find(name)
        with atomic(note) as scratch:
            scratch.write_text(str(dataset.count_made(series, MOST_PAIRS) if dataset else 0))
    return int(note.read_text())


def finished(run: Run, summary: str, problems: Sequence[str]) -> Json:
    for problem in problems:
        run.log(_without_paths(problem, run.folder / UPLOAD))
    return {"summary": summary + (" The log says why." if problems else "")}


def _without_paths(message: str, upload: Path | None) -> str:
    """The library speaks of folders that the page's user has never seen."""
    if upload:
        message = message.replace(f"{upload}{os.sep}", "").replace(str(upload), "what you chose")
    return message.replace(f"{workspace.home()}{os.sep}", "the workspace’s ")


@contextmanager
def hiding_paths(upload: Path | None = None) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(_without_paths(error.cause, upload), error.remedy) from error
