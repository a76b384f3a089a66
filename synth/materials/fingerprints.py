"""Telling that a picture or clip is a resized or re-saved copy of another."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from engine.media import Frame, evenly_spaced, resize

SIDE, MOMENTS = 24, 7
MEAN_GAP, WORST_GAP = 2.0, 12  # in levels out of 255, over the thumbnails' pixels
_KEY_STEP = 2


def fingerprint(frames: Sequence[Frame]) -> bytes:
    """Two bytes to look it up by, the brightness of the top and the bottom, and then a few thumbnails."""
    thumbnails = np.stack([resize(frames[i], (SIDE, SIDE)) for i in evenly_spaced(len(frames), MOMENTS)])
    return bytes(int(half.mean() / _KEY_STEP) + 1 for half in np.split(thumbnails, 2, axis=1)) + thumbnails.tobytes()


def neighbouring_keys(own: bytes) -> list[bytes]:
    return [bytes([own[0] + top, own[1] + bottom]) for top, bottom in product((-1, 0, 1), repeat=2)]


def match(one: bytes, other: bytes) -> bool:
    if len(one) != len(other):
        return False
    gaps = np.abs(np.frombuffer(one, np.uint8).astype(np.int16) - np.frombuffer(other, np.uint8))
    return bool(gaps.mean() <= MEAN_GAP and gaps.max() <= WORST_GAP)
