"""What the users of OpenCV's DIS optical flow share."""

import cv2
import numpy as np

from engine.media import Frame, Size, fit_within, resize

SHORTEST_SIDE = 32  # the least that the method takes


def flow_size(size: Size, longest: int) -> Size:
    width, height = fit_within(size, longest)
    return max(width, SHORTEST_SIDE), max(height, SHORTEST_SIDE)


def grey_at(frame: Frame, size: Size) -> Frame:
    return cv2.cvtColor(resize(frame, size), cv2.COLOR_RGB2GRAY)


def pixel_grid(size: Size) -> np.ndarray:
    """(H, W, 2): each pixel's own x and y."""
    return np.dstack(np.meshgrid(*map(np.arange, size))).astype(np.float32)
