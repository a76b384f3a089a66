"""What moves by itself, apart from the camera."""

import cv2
import numpy as np

from engine.geometry import Box
from engine.media import Frame
from engine.perception.flow import flow_size, grey_at, pixel_grid

SIDE = 320
BRISK = 2.0  # pixels at that size, between the two frames


class Stir:
    def __init__(self, frame: Frame, later: Frame) -> None:
        self._size = frame.shape[1], frame.shape[0]
        self._small = flow_size(self._size, SIDE)
        first, second = grey_at(frame, self._small), grey_at(later, self._small)
        flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(first, second, None)
        grid = pixel_grid(self._small)
        camera, _ = cv2.estimateAffine2D(*(points[::8, ::8].reshape(-1, 2) for points in (grid, grid + flow)))
        expected = grid if camera is None else cv2.transform(grid, camera)
        self._speed = np.linalg.norm(grid + flow - expected, axis=2)

    def within(self, box: Box) -> float:
        """From 0, for what stands still, to 1."""
        window = box.rescaled(self._size, self._small).grown(1).within(self._small).window
        return min(float(np.percentile(self._speed[window], 60)) / BRISK, 1)
