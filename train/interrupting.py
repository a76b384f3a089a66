"""Stopping a model in the middle of its work. One pass over a long clip can take minutes."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from torch.nn.modules.module import register_module_forward_pre_hook

from engine.errors import Cancelled

LAYERS_BETWEEN_LOOKS = 16  # counted and not timed, so that a team's processes all look at the same layers


@contextmanager
def interruptible(is_stopped: Callable[[], bool]) -> Iterator[None]:
    """Any model that this thread runs within the block raises `Cancelled` soon after `is_stopped`."""
    thread, layers = threading.get_ident(), count()

    def look(*_: object) -> None:
        if threading.get_ident() == thread and next(layers) % LAYERS_BETWEEN_LOOKS == 0 and is_stopped():
            raise Cancelled

    with register_module_forward_pre_hook(look):
        yield
