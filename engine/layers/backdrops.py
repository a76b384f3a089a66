"""What can go behind the objects that a background edit keeps."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from engine.layers.scene import Scene, coverage, solid
from engine.layers.spread import spread
from engine.media import Frame, Size, fit_within, resize

Backdrop = Callable[[Scene], Frame]
TRANSPARENT = (255, 255, 255, 0)


def plain(colour: tuple[int, ...]) -> Backdrop:
    """One colour, RGB or RGBA."""
    return lambda scene: solid(scene.size, colour)


def picture(pixels: Frame) -> Backdrop:
    """The middle of a picture, enlarged or shrunk to cover the scene."""

    @lru_cache(maxsize=1)
    def covering(size: Size) -> Frame:
        height, width = pixels.shape[:2]
        scale = min(width / size[0], height / size[1])
        left, top = int(width - scale * size[0]) // 2, int(height - scale * size[1]) // 2
        return resize(np.ascontiguousarray(pixels[top : height - top, left : width - left]), size)

    return lambda scene: covering(scene.size)


def blurred(scene: Scene) -> Frame:
    """The scene's own background out of focus. The objects are left out first, or they would glow."""
    small = fit_within(scene.size, 512)
    clear = cv2.dilate(resize(coverage(scene.layers, scene.size), small), None) == 0
    behind = spread(resize(scene.background, small), clear)
    return resize(cv2.convertScaleAbs(cv2.GaussianBlur(behind, (0, 0), max(small) / 90)), scene.size)
