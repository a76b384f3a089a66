"""A run's folder, as the trainer writes it and as anyone may read it meanwhile. Does not import torch."""

import json
import mmap
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice, takewhile
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from engine import workspace
from engine.errors import Remedy, UserError
from engine.files import atomic
from train.choices import Choices
from train.recipe import Recipe, Trains

FORMAT = 1
PATIENCE = 1  # seconds to wait for the lock, which a look at the status takes for a moment

Note = str | Remedy


class Record(BaseModel):
    format: int = FORMAT
    choices: Choices
    recipe: Recipe
    saved_step: int = 0
    notes: list[Note] = []  # which pairs it uses and leaves out
    failure: str = ""  # for the page; a command shows its own error


class Row(BaseModel):
    """A step in the log."""

    step: int  # from 1
    stage: str
    rate: float
    losses: dict[str, float]
    gradient_norm: float
    seconds: float
    waited: float  # of those seconds, for data


class Shown(BaseModel):
    """A validation example: source, result and target side by side, as a PNG or an MP4."""

    file: Path
    instruction: str


class State(StrEnum):
    TRAINING = "training"
    STOPPING = "stopping"
    STOPPED = "stopped"  # or killed. Either way it resumes from `saved_step`.
    FAILED = "failed"
    FINISHED = "finished"


@dataclass(frozen=True)
class Status:
    name: str
    state: State
    step: int
    steps: int
    record: Record
    editor: str | None  # its name in Edit and Compare, once it has saved


class Run:
    def __init__(self, name: str) -> None:
        self.name = name
        self.folder = workspace.run_checkpoint(name).parent
        self.state_file = self.folder / "state.pt"
        self.pins = self.folder / "pinned"
        self.encoded = self.folder / "encoded"
        self._record, self._log, self._stop, self._lock = (
            self.folder / file for file in ("run.json", "log.jsonl", ".stop", ".lock")
        )

    def checkpoint(self, trains: Trains) -> Path:
        editor = workspace.run_checkpoint(self.name)
        return editor.with_stem("generator") if trains == Trains.GENERATOR else editor

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other processes from training this run. One that is refused at the start leaves no folder."""
        is_new = not self.folder.exists()
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._lock).acquire(PATIENCE)
        except Timeout:
            raise UserError(f"The run {self.name} is being trained by another process.") from None
        try:
            with lock:
                for left_over in [self._stop, *self.folder.rglob(".*.partial")]:
                    left_over.unlink(missing_ok=True)
                yield
        finally:
            if is_new and not self._record.exists():
                shutil.rmtree(self.folder, ignore_errors=True)

    def is_held(self) -> bool:
        if not self.folder.exists():
            return False
        try:
            with FileLock(self._lock).acquire(PATIENCE / 20):
                return False
        except Timeout:
            return True

    def delete(self) -> None:
        """With its weights."""
        with self.held():
            for path in sorted(self.folder.iterdir(), key=lambda path: path == self._record):
                if path.is_dir():
                    shutil.rmtree(path)
                elif path != self._lock:
                    path.unlink()
        shutil.rmtree(self.folder, ignore_errors=True)

    def request_stop(self) -> None:
        """Whichever process trains the run saves it and ends, after the pass that it is in."""
        if self.is_held():
            self._stop.touch()

    @property
    def is_asked_to_stop(self) -> bool:
        return self._stop.exists()

    @property
    def has_begun(self) -> bool:
        """Whether it ever took a step, or encoded examples for one."""
        return self._log.exists() or self.state_file.exists() or any(self.encoded.glob("*/*.safetensors"))

    def record(self) -> Record | None:
        try:
            fields = json.loads(self._record.read_bytes())
            if fields["format"] > FORMAT:
                raise UserError(f"The run {self.name} was written by a newer release. Upgrade DreamVE Studio.")
            return Record.model_validate(fields)
        except FileNotFoundError:
            return None
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError, ValidationError):
            raise UserError(f"{self._record} is damaged.") from None

    def continued(self, choices: Choices) -> Choices:
        """With what was chosen when the run last ran, and not again now."""
        before = self.record() if self.has_begun else None
        return choices.anchored().after(before.choices) if before else choices.anchored()

    def write(self, record: Record) -> None:
        with atomic(self._record) as scratch:
            scratch.write_text(record.model_dump_json(indent=1), encoding="utf-8")

    def amend(self, **changes: object) -> None:
        if record := self.record():
            self.write(record.model_copy(update=changes))

    def status(self) -> Status:
        record = self.record()
        if record is None:
            raise UserError(f"There is no run named {self.name!r}.")
        step, steps = record.saved_step, record.recipe.steps
        if self.is_held():
            state = State.STOPPING if self.is_asked_to_stop else State.TRAINING
            step = max([step, *(row.step for row in islice(self.rows_backwards(), 1))])
        else:
            state = State.FAILED if record.failure else State.FINISHED if step >= steps else State.STOPPED
        editor = f"dreamve:{self.name}" if workspace.run_checkpoint(self.name).exists() else None
        return Status(self.name, state, step, steps, record, editor)

    def rows_backwards(self) -> Iterator[Row]:
        """All but one that is still being written. A power cut can also leave lines of zeros."""
        if not self._log.exists() or not self._log.stat().st_size:
            return
        with self._log.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            end = text.rfind(b"\n")
            while end > 0:
                start = text.rfind(b"\n", 0, end)
                if (line := text[start + 1 : end]).startswith(b"{"):
                    yield Row.model_validate_json(line)
                end = start

    def log(self, after: int = 0) -> list[Row]:
        """The steps that follow the step `after`. Only they are read."""
        return list(takewhile(lambda row: row.step > after, self.rows_backwards()))[::-1]

    def append(self, row: Row) -> None:
        with self._log.open("ab") as file:
            file.write(_line(row))

    def rewind(self, step: int) -> None:
        """Forget what came after the last save, as it will be done again."""
        if self._log.exists():
            with atomic(self._log) as scratch:
                scratch.write_bytes(b"".join(_line(row) for row in self.log() if row.step <= step))
        for later in (number for number in self.validated_steps() if number > step):
            shutil.rmtree(self.validation_folder(later))

    def validation_folder(self, step: int) -> Path:
        return self.folder / "validation" / f"{step:07}"

    def validated_steps(self) -> list[int]:
        return sorted(int(path.parent.name) for path in self.folder.glob("validation/*/shown.jsonl"))

    def validation(self, step: int) -> list[Shown]:
        """Of one of `validated_steps`."""
        folder = self.validation_folder(step)
        rows = map(Shown.model_validate_json, (folder / "shown.jsonl").read_bytes().splitlines())
        return [row.model_copy(update={"file": folder / row.file.name}) for row in rows]

    def list_validation(self, step: int, shown: list[Shown]) -> None:
        with atomic(self.validation_folder(step) / "shown.jsonl") as scratch:
            scratch.write_bytes(b"".join(map(_line, shown)))


def runs() -> list[Run]:
    """The one that last saved or started comes first."""
    records = sorted(workspace.runs_folder().glob("*/run.json"), key=lambda path: -path.stat().st_mtime)
    found = []
    for path in records:
        with suppress(UserError):  # a folder that someone copied, under a name that no run can have
            found.append(Run(path.parent.name))
    return found


def _line(row: BaseModel) -> bytes:
    return row.model_dump_json().encode() + b"\n"
