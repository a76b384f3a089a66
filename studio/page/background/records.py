"""Jobs as the workspace keeps them: a folder each, which a process locks while it has the job in hand."""

import re
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel

from engine import workspace
from engine.errors import UserError
from engine.files import atomic
from studio.page.jobs import Json

RECORD = "job.json"


class Record(BaseModel):
    version: Literal[1] = 1
    tab: str
    task: str
    arguments: Json
    title: str
    started: float
    state: Literal["unfinished", "done", "failed", "cancelled"] = "unfinished"
    message: str = ""
    result: Json | None = None

    def save(self, folder: Path) -> None:
        with atomic(folder / RECORD) as scratch:
            scratch.write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Record":
        return cls.model_validate_json((folder / RECORD).read_bytes())


def new_folder() -> Path:
    folder = _root() / f"{time.time_ns():x}{secrets.token_hex(4)}"
    folder.mkdir(parents=True)
    return folder


def folder_of(job_id: str) -> Path:
    if re.fullmatch(r"[0-9a-f]{1,40}", job_id) and (_root() / job_id / RECORD).exists():
        return _root() / job_id
    raise UserError("That job has been removed.")


def newest_first() -> list[Path]:
    return sorted((path.parent for path in _root().glob(f"*/{RECORD}")), reverse=True)


def lock_of(folder: Path) -> BaseFileLock:
    """The system frees it when its holder dies, however that happens."""
    return FileLock(folder / "lock", timeout=0, thread_local=False)


def is_held(folder: Path) -> bool:
    with suppress(Timeout), lock_of(folder):
        return False
    return True


def _root() -> Path:
    return workspace.home() / "jobs"
