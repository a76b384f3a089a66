"""Growing and tidying masks, and spreading values smoothly into where they are unknown."""

import cv2
import numpy as np

from engine.geometry import Box
from engine.media import Mask, resize


def grow(mask: Mask, radius: float, feather: float = 1) -> Mask:
    """Whole up to `radius` from the mask, and fading to nothing over `feather` more pixels."""
    distance = cv2.distanceTransform(1 - (mask >> 7), cv2.DIST_L2, cv2.DIST_MASK_3)
    return ((radius + feather - distance.clip(0, radius + feather)) * (255 / feather)).clip(0, 255).astype(np.uint8)


def spread(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """`values` (H, W, C) where `known` (H, W) is 1, and a smooth continuation of them where it is 0."""
    weight = known.astype(np.float32)[..., None]
    return _pull(np.atleast_3d(values).astype(np.float32) * weight, weight)


def _pull(weighted: np.ndarray, weight: np.ndarray) -> np.ndarray:
    height, width = weight.shape[:2]
    if max(height, width) == 1:
        return weighted / np.maximum(weight, 1e-12)
    half = np.atleast_3d(cv2.pyrDown(weighted)), np.atleast_3d(cv2.pyrDown(weight))
    # Trust grows on the way down, so that a thin ring of known values decides what lies just inside it.
    boost = np.minimum(2, 1 / np.maximum(half[1], 1e-12))
    coarse = np.atleast_3d(resize(_pull(half[0] * boost, half[1] * boost), (width, height)))
    return weighted + (1 - weight) * coarse


def tidied(mask: Mask) -> Mask:
    """Without stray specks and pinholes."""
    window = Box.around(mask).grown(1).within((mask.shape[1], mask.shape[0])).window
    mask = mask.copy()
    part = mask[window]
    area = cv2.countNonZero(part >> 7)
    if not area:
        return np.zeros_like(mask)
    for value, share, pixels in ((0, 0.01, part >> 7), (255, 0.004, 1 - (part >> 7))):
        _, labels, stats, _ = cv2.connectedComponentsWithStats(pixels)
        small = stats[:, cv2.CC_STAT_AREA] < share * area
        small[0] = False
        if small.any():
            part[cv2.dilate(small[labels].view(np.uint8), None) > 0] = value
    part[cv2.dilate(part >> 7, None) == 0] = 0
    part[cv2.erode(part >> 7, None) == 1] = 255
    return mask
