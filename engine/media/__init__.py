"""Reading and writing stills and clips."""

from engine.media.clip import Frame, Mask, Media, Size, fit_within, resize
from engine.media.colour import flatten, from_srgb, srgb, to_srgb, with_alpha
from engine.media.reader import read
from engine.media.sampling import evenly_spaced, frames_at
from engine.media.writer import check_destination, default_suffix, write

__all__ = [
    "Frame",
    "Mask",
    "Media",
    "Size",
    "check_destination",
    "default_suffix",
    "evenly_spaced",
    "fit_within",
    "flatten",
    "frames_at",
    "from_srgb",
    "read",
    "resize",
    "srgb",
    "to_srgb",
    "with_alpha",
    "write",
]
