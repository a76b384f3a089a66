"""What the commands print. Users' text is never read as markup."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import progress as bars
from rich.console import Console

if TYPE_CHECKING:
    from engine.progress import Progress


def complain(message: str) -> None:
    print(" ".join(message.splitlines()), file=sys.stderr)


def printable(text: str) -> str:
    """Text from a file must not steer the terminal."""
    return text if text.isprintable() else repr(text)


@contextmanager
def progress_bar(shown: bool = True) -> Iterator["Progress"]:
    """Progress on standard error, where that is a terminal. Termination unwinds like Ctrl-C, leaving no scratch."""
    from engine.progress import Progress, Update

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    console = Console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TextColumn("{task.fields[left]}"),
    )
    with bars.Progress(
        *columns, console=console, transient=True, disable=not (shown and console.is_terminal)
    ) as display:
        task = display.add_task("Starting", total=None, left="")

        def show(update: Update) -> None:
            minutes, seconds = divmod(round(update.seconds_left or 0), 60)
            left = f"{minutes}:{seconds:02} left" if update.seconds_left else ""
            display.update(task, description=update.stage, completed=update.done, total=update.total or None, left=left)

        yield Progress(show)
