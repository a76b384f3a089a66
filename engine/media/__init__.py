"""Reading and writing stills and clips."""

from engine.media.clip import Frame, Mask, Media, Size, fit_within, resize

__all__ = ["Frame", "Mask", "Media", "Size", "fit_within", "resize"]
