"""What moves by itself, apart from the camera."""

import cv2
import numpy as np

from engine.geometry import Box
from engine.media import Frame, fit_within, resize

SIDE = 320
BRISK = 2.0  # pixels at that size, between the two frames


class Stir:
    def __init__(self, frame: Frame, later: Frame) -> None:
        self._size = frame.shape[1], frame.shape[0]
        width, height = fit_within(self._size, SIDE)
        self._small = max(width, 32), max(height, 32)  # the least that the method takes
        first, second = (cv2.cvtColor(resize(one, self._small), cv2.COLOR_RGB2GRAY) for one in (frame, later))
        flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(first, second, None)
        grid = np.dstack(np.meshgrid(*map(np.arange, self._small))).astype(np.float32)
        camera, _ = cv2.estimateAffine2D(*(points[::8, ::8].reshape(-1, 2) for points in (grid, grid + flow)))
        expected = grid if camera is None else cv2.transform(grid, camera)
        self._speed = np.linalg.norm(grid + flow - expected, axis=2)

    def within(self, box: Box) -> float:
        """From 0, for what stands still, to 1."""
        window = box.rescaled(self._size, self._small).grown(1).within(self._small).window
        return min(float(np.percentile(self._speed[window], 60)) / BRISK, 1)
