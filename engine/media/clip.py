"""The one media type. A still is a one-frame clip."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Frame = NDArray[np.uint8]  # (H, W, 3) RGB, or (H, W, 4) with straight alpha
Mask = NDArray[np.uint8]  # (H, W), from 0 outside to 255 inside
Size = tuple[int, int]  # width, height


def resize(pixels: NDArray, size: Size) -> NDArray:
    if pixels.shape[1::-1] == size:
        return pixels
    shrinking = size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def fit_within(size: Size, longest: int) -> Size:
    """`size` shrunk, if need be, until no side is over `longest`."""
    scale = min(1.0, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


@dataclass(frozen=True, eq=False)
class Media:
    """Upright frames with their times. Frames are made on demand, may be shared, and must not be written to."""

    size: Size
    times: tuple[Fraction, ...]  # when each frame appears, in seconds
    duration: Fraction  # from the first frame's start to the last one's end
    decode: Callable[[Size], Iterator[Frame]]  # given the size wanted, which it may use to save work or ignore
    has_alpha: bool = False
    profile: bytes | None = None  # the ICC profile of the RGB values; None means sRGB
    sound: Path | None = None  # a file whose audio belongs with these frames
    origin: Path | None = None  # the file that these frames come from, which must never be overwritten
    sound_start: Fraction = Fraction(0)  # the moment in `sound` that plays at time 0

    @classmethod
    def of(cls, frames: Sequence[Frame], rate: int | Fraction = 24) -> "Media":
        first = frames[0]
        return cls(
            size=(first.shape[1], first.shape[0]),
            times=tuple(Fraction(i) / rate for i in range(len(frames))),
            duration=Fraction(len(frames)) / rate,
            decode=lambda _: iter(frames),
            has_alpha=first.shape[2:] == (4,),
        )

    def __len__(self) -> int:
        return len(self.times)

    @property
    def is_still(self) -> bool:
        return len(self) == 1

    def frames(self, size: Size | None = None) -> Iterator[Frame]:
        size = size or self.size
        return (resize(frame, size) for frame in self.decode(size))

    def first(self, size: Size | None = None) -> Frame:
        return next(self.frames(size))

    def with_frames(self, frames: Callable[[], Iterator[Frame]], has_alpha: bool | None = None) -> "Media":
        """Other pixels with the same size, timing, profile and sound."""
        return replace(self, decode=lambda _: frames(), has_alpha=self.has_alpha if has_alpha is None else has_alpha)
