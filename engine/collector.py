"""Keeping Python's cycle collector off the million objects that importing torch, transformers and Gradio makes."""

import atexit
import gc
import sys
from functools import cache


@cache
def spare_start_and_exit() -> None:
    """For the main function of a process. Between imports, and when asked, the collector works as usual."""
    known = 0

    def age_imports(phase: str, _: object) -> None:
        nonlocal known
        if phase == "start" and known != len(sys.modules):
            known = len(sys.modules)
            # Together these move every object to the oldest generation, without visiting any.
            gc.freeze()
            gc.unfreeze()

    gc.callbacks.append(age_imports)
    atexit.register(gc.freeze)  # the system takes the memory back sooner than the last collections would
