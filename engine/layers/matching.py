"""Making background from another frame look like this frame's: in exposure, and in haze or blur."""

import cv2
import numpy as np

from engine.layers.scene import blend
from engine.layers.spread import spread
from engine.media import Frame, Mask, Size, fit_within, resize

SIDE = 96  # at which the two are compared


def matched(patch: Frame, frame: Frame, comparable: Mask) -> Frame:
    """`patch` and `frame` show the same place, and where `comparable`, which may be smaller, the same things."""
    full, small = (patch.shape[1], patch.shape[0]), (comparable.shape[1], comparable.shape[0])
    coarse = fit_within(small, SIDE)
    known = resize(comparable, coarse) == 255
    own, given = resize(frame, small), resize(patch, small)
    detail = _spread_softly(np.dstack([_detail(own, coarse), _detail(given, coarse)]), known)
    clarity = (1.25 * (detail[..., 0] + 0.5) / (detail[..., 1] + 0.5)).clip(0, 1)
    # A change of exposure is small and broad. Larger differences are things that moved, and must not bleed in,
    # unless the detail is gone too: then they are smoke, dust or spray, which lie over the hole as well.
    limit = (24 + 200 * (1 - clarity))[..., None]
    broad = resize(given, coarse)
    difference = (resize(own, coarse).astype(np.float32) - broad).clip(-limit, limit)
    if clarity.min() < 0.95:
        veiled = resize(cv2.GaussianBlur(broad, (0, 0), 3), full)
        patch = blend(veiled, patch, resize((255 * clarity**2).astype(np.uint8), full))
    return cv2.add(patch, resize(_spread_softly(difference, known), full), dtype=cv2.CV_8U)


def _detail(pixels: Frame, size: Size) -> np.ndarray:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return resize(cv2.absdiff(grey, cv2.blur(grey, (5, 5))).astype(np.float32), size)


def _spread_softly(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(spread(values, known), (0, 0), 2)
