"""Judging a mask by its shape."""

import cv2

from engine.geometry import Box
from engine.media import Mask


def is_whole(mask: Mask) -> bool:
    """In one piece and clear of the picture's edge."""
    height, width = mask.shape
    box = Box.around(mask)
    clear_of_edge = box.left > 1 and box.top > 1 and box.right < width - 1 and box.bottom < height - 1
    return clear_of_edge and cv2.connectedComponents(mask[box.window])[0] == 2
