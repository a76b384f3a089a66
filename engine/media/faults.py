"""Why a file cannot be read, and the limits on what is."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

from engine.errors import UserError

MAX_FILE_BYTES = 100 * 10**9
MAX_PICTURE_BYTES = 2 * 10**9
MAX_PICTURE_PIXELS = 250 * 10**6
MAX_FRAME_PIXELS = 70 * 10**6
MAX_FRAMES = 1_000_000
MAX_HOURS = 6

DAMAGED = "it is damaged or cut off"


class Unreadable(Exception):
    """What is wrong with a file, as a clause. `reading` adds the file's name."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Unreadable as fault:
        raise UserError(f"Cannot read {path.name or path}: {fault}.") from fault
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def check_bytes(count: int, limit: int) -> None:
    if count > limit:
        raise Unreadable(f"it is over the limit of {limit / 10**9:g} GB")


def check_frame_size(width: int, height: int) -> None:
    if width * height > MAX_FRAME_PIXELS:
        raise Unreadable(f"its {width}×{height} frames are over the limit of {MAX_FRAME_PIXELS / 10**6:g} megapixels")


def check_frame_count(count: int) -> None:
    if count > MAX_FRAMES:
        raise Unreadable(f"it is over the limit of {MAX_FRAMES:,} frames")


def check_duration(seconds: Fraction) -> None:
    if seconds > MAX_HOURS * 3600:
        raise Unreadable(f"it is over the limit of {MAX_HOURS} hours")
