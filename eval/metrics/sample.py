"""The frames of a still or a clip that are scored."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from engine.media import Frame, Media, Size, evenly_spaced, fit_within, flatten, frames_at, srgb

SCORED_FRAMES = 5
LONGEST_SIDE = 1024


class Sample:
    """Five evenly spaced frames in sRGB over white, read once. They are stretched to `size`, which is the source's."""

    def __init__(self, media: Media, size: Size) -> None:
        self.media = media
        self.size = fit_within(size, LONGEST_SIDE)

    @cached_property
    def frames(self) -> list[Frame]:
        return self.frames_at(evenly_spaced(len(self.media), SCORED_FRAMES), self.size)

    def frames_at(self, indices: Sequence[int], size: Size) -> list[Frame]:
        return [flatten(frame) for frame in frames_at(srgb(self.media), indices, size)]


def in_step(*series: Any) -> Iterator[tuple[Any, ...]]:
    """Like `zip`, but a shorter series repeats its items: a still meets every frame of a clip."""
    count = max(map(len, series))
    for step in range(count):
        yield tuple(items[round(step * (len(items) - 1) / max(count - 1, 1))] for items in series)
