"""Turning a decoded video frame into what a player shows: upright, with square pixels, in sRGB."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from av import VideoFrame
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter

from engine.media.clip import Frame, Size
from engine.media.orientation import Orientation
from engine.media.tonemap import Signal

# swscale's quicker paths round down, which darkens a clip each time that it is opened and saved.
EXACT = Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT | Interpolation.FULL_CHR_H_INP
UNTAGGED = 2  # AVCOL_SPC_UNSPECIFIED


@dataclass(frozen=True)
class Presentation:
    size: Size
    has_alpha: bool
    orientation: Orientation

    @classmethod
    def of(cls, first: VideoFrame, pixel_aspect: Fraction | None) -> "Presentation":
        # Scalers leave ratios like 1280:1281, which are not worth resampling every pixel for.
        stretch = pixel_aspect if pixel_aspect and abs(pixel_aspect - 1) > 0.01 else 1
        orientation = Orientation.of_video(first)
        has_alpha = not first.format.has_palette and any(part.is_alpha for part in first.format.components)
        return cls(orientation.turn((max(1, round(first.width * stretch)), first.height)), has_alpha, orientation)

    def show(self, frame: VideoFrame, size: Size, scaler: VideoReformatter) -> Frame:
        width, height = self.orientation.turn(size)
        signal = Signal(frame.color_primaries, frame.color_trc)
        shallow, deep = ("rgba", "rgba64le") if self.has_alpha else ("rgb24", "rgb48le")
        pixels: np.ndarray = scaler.reformat(
            frame,
            width,
            height,
            shallow if signal.is_srgb else deep,
            src_colorspace=_assumed_matrix(frame),
            interpolation=EXACT | (Interpolation.AREA if width < frame.width else Interpolation.BICUBIC),
        ).to_ndarray()
        return self.orientation.upright(pixels if signal.is_srgb else signal.to_srgb(pixels))


def _assumed_matrix(frame: VideoFrame) -> Colorspace | None:
    """Players take untagged high-definition video for BT.709, where swscale would take it for BT.601."""
    is_hd = min(frame.width, frame.height) >= 720
    return Colorspace.ITU709 if frame.colorspace == UNTAGGED and is_hd else None
