"""Running a job in a forked process that kills itself at a chosen moment. The imports are then paid for only once."""

import os
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import psutil

from engine.progress import Progress

ORPHAN_SECONDS = 60  # a trainer whose studio has gone saves first
Moment = Callable[[str, Any], bool]  # of an event: "report" with its stage, done and total, or "rename" with its target


def halfway(stage: str) -> Moment:
    return lambda event, at: event == "report" and at[0].startswith(stage) and 0 < at[2] <= 2 * at[1]


def before_renaming(name: str = "") -> Moment:
    """When a file has been written and has not yet taken its place. Without a name, the first."""
    return lambda event, target: event == "rename" and name in ("", Path(target).name)


class Bench:
    """A folder with a workspace, a temporary folder and the job's output. Its own notes are kept beside it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log, self._calls, self._children, self._renamed = (
            folder.with_suffix(suffix) for suffix in (".log", ".calls", ".children", ".renamed")
        )
        self.orphans: list[str] = []
        (folder / "tmp").mkdir(parents=True, exist_ok=True)

    @property
    def calls(self) -> int:
        return self._calls.stat().st_size if self._calls.exists() else 0

    @property
    def last_renamed(self) -> str:
        return Path(self._renamed.read_text()).name if self._renamed.exists() else ""

    def run(self, job: Callable[[], object], counted: str = "", moment: Moment | None = None) -> bool:
        """Whether it was killed. Each call of the function `counted`, as "module:name", is a piece of work."""
        sys.stdout.flush()
        if not (child := os.fork()):
            self._be_the_job(job, counted, moment)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status not in (0, -signal.SIGKILL):
            raise RuntimeError(f"The job ended with status {status}:\n{self.log.read_text()[-3000:]}")
        if status:
            self._await_children()
        return bool(status)

    def _be_the_job(self, job: Callable[[], object], counted: str, moment: Moment | None) -> None:
        status: Any = 1
        try:
            os.chdir(self.folder)
            os.environ["DREAMVE_HOME"] = str(self.folder / "home")
            os.environ["TMPDIR"] = tempfile.tempdir = str(self.folder / "tmp")
            log = os.open(self.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
            os.dup2(log, 1)
            os.dup2(log, 2)
            self._watch(counted, moment)
            job()
            status = 0
        except SystemExit as exit_:
            status = exit_.code or 0
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stdout.flush()
            os._exit(status)

    def _watch(self, counted: str, moment: Moment | None) -> None:
        def notice(event: str, about: Any) -> None:
            if moment and moment(event, about):
                self._children.write_text(" ".join(str(one.pid) for one in psutil.Process().children(recursive=True)))
                os.kill(os.getpid(), signal.SIGKILL)

        def audit(event: str, arguments: tuple) -> None:
            if event == "os.rename" and Path(arguments[1]).absolute().is_relative_to(self.folder):
                self._renamed.write_text(str(arguments[1]))
                notice("rename", arguments[1])

        def count(*_: object, **__: object) -> None:
            with self._calls.open("ab") as file:
                file.write(b".")

        sys.addaudithook(audit)
        _before(
            Progress, "report", lambda _, stage, done=0, total=0, *__, **___: notice("report", (stage, done, total))
        )
        if counted:
            owner, _, name = counted.replace(":", ".").rpartition(".")
            _before(resolve_name(owner), name, count)

    def _await_children(self) -> None:
        deadline = time.monotonic() + ORPHAN_SECONDS
        for pid in map(int, self._children.read_text().split()):
            while _is_running(pid) and time.monotonic() < deadline:
                time.sleep(0.05)
            if _is_running(pid):
                self.orphans.append(" ".join(psutil.Process(pid).cmdline())[:200])
                os.kill(pid, signal.SIGKILL)


def _before(owner: object, name: str, hook: Callable[..., None]) -> None:
    function = getattr(owner, name)

    def hooked(*arguments: object, **options: object) -> object:
        hook(*arguments, **options)
        return function(*arguments, **options)

    setattr(owner, name, hooked)


def _is_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
