"""Starting a Python process that talks to the studio in lines of text."""

import subprocess
from collections.abc import Callable
from typing import IO

import psutil

from engine.processes import command_calling


def start_process(function: Callable[[], None], stderr: IO[bytes] | None = None) -> subprocess.Popen[str]:
    """Call `function` in a process that does not hear the terminal's Ctrl-C. Its input ends when the studio does."""
    command, pipe = command_calling(function), subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, text=True, process_group=0)
    psutil.Process(process.pid).nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))  # people at the page come first
    return process
