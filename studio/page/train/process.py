"""Training in a process of its own, whose crash is not the studio's. When its input ends, it saves and stops."""

import json
import os
import queue
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from subprocess import Popen

from engine.errors import Cancelled, UserError, for_page
from engine.progress import Progress, Update, announcing
from studio.page import background
from studio.page.background.tasks import CANCEL_SECONDS, LOG
from studio.page.processes import start_process
from train.choices import Choices
from train.run import Run


def make_room() -> None:
    """Let go of any large model that an edit left loaded. Where none can be, torch is not imported for it."""
    if free_large := getattr(sys.modules.get("engine.models.loader"), "free_large", None):
        free_large()


def train_apart(name: str, choices: Choices, refresh: bool, job: background.Run) -> None:
    """As `train.loop.train`. The order goes through a pipe, so no user's text is on a command line."""
    job.progress.report("Loading the trainer")
    with (job.folder / LOG).open("ab") as log, start_process(serve, stderr=log) as process:
        assert process.stdin
        with suppress(BrokenPipeError):  # it has crashed already
            print(json.dumps([name, choices.model_dump(), refresh]), file=process.stdin, flush=True)
        outcome: dict = {}
        for reply in _replies(process):
            try:
                job.progress.report(*reply["update"]) if "update" in reply else job.progress.check()
            except Cancelled:
                process.stdin.close()
            if "told" in reply:
                job.log(reply["told"])
            outcome |= reply
    if "failure" in outcome:
        raise UserError(outcome["failure"])
    if "stopped" in outcome:
        raise Cancelled
    if "finished" not in outcome:
        cause = "was killed, perhaps for lack of memory" if process.returncode < 0 else "crashed. The log says more"
        raise UserError(f"The training process {cause}.")


def _replies(process: Popen[str]) -> Iterator[dict]:
    """With an empty one now and then while the process is silent."""
    lines: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        for line in process.stdout or ():
            lines.put(line)
        lines.put("")

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            line = lines.get(timeout=CANCEL_SECONDS)
        except queue.Empty:
            line = "{}"
        if not line:
            return
        yield json.loads(line)


def serve() -> None:
    replies = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever libraries print goes to the log
    name, choices, refresh = json.loads(sys.stdin.readline())

    def reply(**fields: object) -> None:
        with suppress(OSError):  # the studio has gone, and the run must still save
            os.write(replies, f"{json.dumps(fields)}\n".encode())

    def pass_on(update: Update) -> None:
        reply(update=[update.stage, update.done, update.total, update.seconds_left])

    def await_the_end_of_input() -> None:
        os.read(sys.stdin.fileno(), 1)  # unbuffered, or Python could not exit meanwhile
        progress.cancel()

    progress = Progress(pass_on)
    signal.signal(signal.SIGTERM, lambda *_: progress.cancel())
    threading.Thread(target=await_the_end_of_input, daemon=True).start()
    try:
        from train.loop import train

        with announcing(progress):
            train(Choices(**choices), Run(name), progress, lambda line: reply(told=line), refresh)
        reply(finished=True)
    except Cancelled:
        reply(stopped=True)
    except (UserError, OSError) as error:
        reply(failure=for_page(error))
