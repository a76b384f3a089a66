"""Making other Python processes import this installation.

Our packages have common names. A `train.py` or `eval.py` beside the user's script, in the working folder or on
PYTHONPATH would otherwise be run in their place.
"""

import sys
from collections.abc import Callable
from pathlib import Path

# On another machine, where the first folder may not exist, the second is where pip put them.
IMPORT_OWN_PACKAGES = f"""
import sys, sysconfig
sys.path[:0] = [{str(Path(__file__).parents[1])!a}, sysconfig.get_path("purelib")]
import assets, engine, eval, studio, synth, train
del sys.path[:2]
"""


def command_calling(function: Callable[[], None]) -> list[str]:
    """The command for a process that calls `function`, and can import all that this one can."""
    call = "sys.path[:] = sys.argv[1:]; from engine.collector import spare_start_and_exit; spare_start_and_exit(); "
    call += f"from {function.__module__} import {function.__name__} as f; f()"
    return [sys.executable, "-P", "-c", IMPORT_OWN_PACKAGES + call, *map(str, sys.path)]
