"""The paper's picture sizes and clip lengths."""

import math
from itertools import accumulate
from random import Random

from engine.media import Size

CLIP_SIZES: tuple[Size, ...] = ((544, 320), (480, 384), (416, 416), (384, 480), (320, 544))
CLIP_LENGTHS = (73, 77, 81, 85)

# 31 shapes from 1:4 to 4:1 with about the area of 512×512. Sides are multiples of 16, as a VAE and its patches need.
_STEPS = range(-15, 16)
STILL_SIZES: tuple[Size, ...] = tuple((16 * round(32 * 2 ** (s / 15)), 16 * round(32 / 2 ** (s / 15))) for s in _STEPS)
# Every bin comes up, and those that photos really have come up most.
_STILL_SHARES = list(accumulate(0.1 + math.exp(-0.5 * ((step - 1.5) / 4) ** 2) for step in _STEPS))


def draw_format(rng: Random, clips: bool) -> tuple[Size, int]:
    """A size and a number of frames."""
    if clips:
        return rng.choice(CLIP_SIZES), rng.choice(CLIP_LENGTHS)
    return rng.choices(STILL_SIZES, cum_weights=_STILL_SHARES)[0], 1
