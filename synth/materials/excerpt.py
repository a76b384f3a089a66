"""The part of a file that the library keeps."""

from pathlib import Path
from typing import NamedTuple

from engine.media import Frame, fit_within, frames_at, read, to_srgb

STILL_SIDE, CLIP_SIDE = 2048, 768
CLIP_FRAMES = 85  # the longest of the paper's clips
HIGHEST_RATE = 32


class Excerpt(NamedTuple):
    frames: list[Frame]  # sRGB, with alpha if the file has it
    rate: float  # 0 for a still


def read_excerpt(path: Path) -> Excerpt:
    """A still, or frames from the middle of a clip, where titles and fumbling are least likely."""
    media = read(path)
    if media.is_still:
        return Excerpt([to_srgb(media.first(fit_within(media.size, STILL_SIDE)), media.profile)], 0)
    rate = len(media) / media.duration
    stride = min(-(-rate // HIGHEST_RATE), len(media) - 1)
    usable = range(0, len(media), stride)
    start = max(len(usable) - CLIP_FRAMES, 0) // 2
    frames = frames_at(media, usable[start : start + CLIP_FRAMES], fit_within(media.size, CLIP_SIDE))
    return Excerpt([to_srgb(frame, media.profile) for frame in frames], float(rate / stride))
