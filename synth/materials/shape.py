"""Judging a mask by its shape, and showing what it cuts out."""

from collections.abc import Iterable

import cv2
import numpy as np

from engine.geometry import Box
from engine.media import Frame, Mask, flatten

MOST_HIDDEN = 0.12  # of an object's area


def is_whole(mask: Mask, crumbs: float = 0) -> bool:
    """Clear of the picture's edge, and in one piece but for a share of `crumbs`."""
    box = Box.around(mask >> 7)
    if not box.area or min(box.left, box.top, mask.shape[1] - box.right, mask.shape[0] - box.bottom) <= 1:
        return False
    areas = cv2.connectedComponentsWithStats(mask[box.window] >> 7)[2][1:, cv2.CC_STAT_AREA]
    return bool(areas.max() >= (1 - crumbs) * areas.sum())


def is_bitten(mask: Mask, neighbours: Iterable[Mask]) -> bool:
    """Whether neighbours fill much of the object's hollows, as whatever stands in front of it does."""
    window = Box.around(mask >> 7).window
    solid = mask[window] >> 7
    hollows = cv2.fillConvexPoly(np.zeros_like(solid), cv2.convexHull(cv2.findNonZero(solid)), 1) & (1 - solid)
    filled = np.zeros_like(solid)
    for neighbour in neighbours:
        filled |= neighbour[window] >> 7
    return cv2.countNonZero(hollows & filled) > MOST_HIDDEN * cv2.countNonZero(solid)


def on_white(frame: Frame, mask: Mask) -> Frame:
    """The object alone, in the middle of a white square: how the models are shown it."""
    box = Box.around(mask)
    cut = flatten(np.dstack([frame[box.window], mask[box.window]]))
    side = round(1.1 * max(box.width, box.height))
    top, left = (side - cut.shape[0]) // 2, (side - cut.shape[1]) // 2
    margins = (top, side - top - cut.shape[0]), (left, side - left - cut.shape[1]), (0, 0)
    return np.pad(cut, margins, constant_values=255)
