"""The paper's picture sizes and clip lengths."""

import numpy as np

from engine.media import Size

CLIP_SIZES: tuple[Size, ...] = ((544, 320), (480, 384), (416, 416), (384, 480), (320, 544))
CLIP_LENGTHS = (73, 77, 81, 85)
CLIP_RATE = 24

# 31 shapes from 1:4 to 4:1 with about the area of 512×512. Sides are multiples of 16, as a VAE and its patches need.
STILL_SIZES: tuple[Size, ...] = tuple(
    (16 * round(32 * 2 ** (step / 15)), 16 * round(32 / 2 ** (step / 15))) for step in range(-15, 16)
)
# Every bin comes up, and those that photos really have come up most.
_STILL_SHARES = 0.15 + np.exp(-0.5 * ((np.arange(-15, 16) - 1) / 5) ** 2)


def draw_format(rng: np.random.Generator, clips: bool) -> tuple[Size, int]:
    """A size and a number of frames."""
    if clips:
        return CLIP_SIZES[rng.integers(len(CLIP_SIZES))], CLIP_LENGTHS[rng.integers(len(CLIP_LENGTHS))]
    return STILL_SIZES[rng.choice(len(STILL_SIZES), p=_STILL_SHARES / _STILL_SHARES.sum())], 1
