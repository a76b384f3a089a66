"""The mask of an imported pair: the one that came with it, or else where its two sides differ."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import repeat

import cv2
import numpy as np

from engine.errors import UserError
from engine.media import Frame, Mask, Media, flatten, srgb

VISIBLE = 14  # levels of 255, after a blur that evens out a codec's noise
CLEAN_SHARE = 0.8  # of the pixels that look the same, this many are identical in a pair that no codec has touched
GREY_WITHIN = 24


def derived(source: Media, target: Media) -> Media:
    return _like(source, lambda: map(changed, _shown(source), _shown(replace(target, size=source.size))))


def changed(before: Frame, after: Frame) -> Mask:
    """Every pixel that differs. Where a codec or a generator has touched them all, those that visibly do."""
    exact = _largest(cv2.absdiff(before, after)) > 0
    scale = max(1.0, max(before.shape) / 256)
    blurred = (cv2.GaussianBlur(side, (0, 0), scale) for side in (before, after))
    visible = (_largest(cv2.absdiff(*blurred)) > VISIBLE).astype(np.uint8)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(2 * scale) + 1,) * 2)
    visible = cv2.dilate(cv2.morphologyEx(visible, cv2.MORPH_CLOSE, disc), disc)
    rest = exact[visible == 0]
    is_clean = np.count_nonzero(rest) <= (1 - CLEAN_SHARE) * rest.size
    return (exact if is_clean else visible).astype(np.uint8) * np.uint8(255)


def is_ready(mask: Media, source: Media) -> bool:
    """Whether the file can be stored as it is."""
    fits = (mask.size, len(mask)) == (source.size, len(source))
    return fits and not mask.has_alpha and _is_grey(mask.first()) and not _is_zeros_and_ones(mask)


def conformed(mask: Media, source: Media, target: Media) -> Media:
    """White where the edit is, at the source's size and length."""
    if len(mask) not in (1, len(source)):
        raise UserError(f"its mask has {len(mask)} frames and its source {len(source)}")
    first = mask.first(source.size)
    if not mask.has_alpha and not _is_grey(first):  # a picture with a mask drawn on it
        return derived(source, target)
    if _is_zeros_and_ones(mask):
        first = first * np.uint8(255)
    inverted = mask.has_alpha and _edit_is_transparent(first[..., 3], source, target)

    def frames() -> Iterator[Mask]:
        for frame in repeat(first, len(source)) if mask.is_still else mask.frames(source.size):
            level = np.ascontiguousarray(frame[..., 3 if mask.has_alpha else 0])
            yield 255 - level if inverted else level

    return _like(source, frames)


def _edit_is_transparent(alpha: Mask, source: Media, target: Media) -> bool:
    """MagicBrush's masks are holes, and other tools' are patches: the edit is on the side that changed more."""
    sides = next(_shown(source)), next(_shown(replace(target, size=source.size)))
    difference, clear = _largest(cv2.absdiff(*sides)), (alpha < 128).astype(np.uint8)
    return cv2.mean(difference, clear)[0] >= cv2.mean(difference, 1 - clear)[0]


def _like(source: Media, frames: Callable[[], Iterator[Mask]]) -> Media:
    return Media(source.size, source.times, source.duration, lambda _: frames())


def _shown(media: Media) -> Iterator[Frame]:
    return map(flatten, srgb(media).frames())


def _largest(channels: Frame) -> Mask:
    return np.maximum(np.maximum(channels[..., 0], channels[..., 1]), channels[..., 2])


def _is_zeros_and_ones(mask: Media) -> bool:
    return mask.is_still and bool(mask.first().max() == 1)


def _is_grey(frame: Frame) -> bool:
    return bool(cv2.absdiff(frame[..., :2], frame[..., 1:3]).max() <= GREY_WITHIN)
