"""Growing masks, and spreading values smoothly into where they are unknown."""

import cv2
import numpy as np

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
