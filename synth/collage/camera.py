"""Views of a photo, and resampling to a fraction of a pixel, so that a slow pan does not judder."""

import math
from dataclasses import dataclass
from functools import cached_property
from random import Random

import cv2
import numpy as np

from engine.geometry import Box
from engine.media import Frame, Size, resize


@dataclass(frozen=True)
class Framing:
    shares: tuple[float, float]  # the range of how much of the picture the object in focus fills
    most_enlargement: float
    augmented: bool  # mirrored, stretched and tinted, and free to cut or cover the object in focus
    centred: bool = False  # on the object in focus, whose box then fills `shares` of the picture's width or height


CLOSE = Framing((0.025, 0.35), 3.0, augmented=True)  # for small pictures, in which a whole photo is specks
CENTRED = Framing((0.5, 0.85), 4.0, augmented=True, centred=True)
NATURAL = Framing((0.04, 0.15), 1.7, augmented=False)


@dataclass(frozen=True)
class Camera:
    views: list[Box]  # of the photo, one for each frame
    size: Size
    mirror: bool

    def show(self, box: Box, frame: int) -> Box:
        """Where a box of the photo is in the picture."""
        left, top, right, bottom = self.views[frame]
        x, y = self.size[0] / (right - left), self.size[1] / (bottom - top)
        if self.mirror:
            return Box((right - box.right) * x, (box.top - top) * y, (right - box.left) * x, (box.bottom - top) * y)
        return Box((box.left - left) * x, (box.top - top) * y, (box.right - left) * x, (box.bottom - top) * y)

    def carry(self, box: Box, frame: int) -> Box:
        """Where something that stood in `box` in the first frame is now."""
        if not frame:
            return box
        return mapped(box, Box(0, 0, *self.size), self.show(self.views[0], frame))

    @cached_property
    def steady_area(self) -> Box:
        """The part of the first frame that stays in view."""
        return self.show(self.views[-1], 0).within(self.size)


def aim(
    rng: Random, photo: Size, size: Size, frames: int, framing: Framing, focus: tuple[Box, int] | None, moves: bool
) -> Camera:
    """`focus` is an object's box and area. If it `moves`, the camera pans and zooms from first frame to last."""
    stretch = math.exp(rng.gauss(0, 0.085)) if framing.augmented else 1
    width, height = size[0] * stretch, float(size[1])
    widest = min(photo[0] / width, photo[1] / height)  # photo pixels to a pixel of the picture
    scale = widest * rng.uniform(0.75 if framing.augmented or moves else 0.88, 1)
    box = Box(0, 0, *photo)
    if focus:
        box, area = focus
        share = math.exp(rng.uniform(*map(math.log, framing.shares)))
        if framing.centred:
            scale = min(
                widest, max(box.width / width / share, box.height / height / share, 1 / framing.most_enlargement)
            )
        else:
            scale = min(scale, max((area / share / (width * height)) ** 0.5, 1 / framing.most_enlargement))
        if not framing.augmented:
            scale = min(widest, max(scale, 1.15 * box.width / width, 1.15 * box.height / height))
    width, height = scale * width, scale * height
    least, drift = 0.3 if framing.augmented else 0, 0.12 if framing.centred else 0.45
    x = box.centre[0] + rng.uniform(-drift, drift) * max(abs(width - box.width), least * width)
    y = box.centre[1] + rng.uniform(-drift, drift) * max(abs(height - box.height), least * height)
    first = last = _view(x, y, width, height, photo)
    if moves:
        zoom = min(math.exp(rng.choice((-1, 1)) * rng.uniform(0.03, 0.12)), widest / scale)
        x, y = first.centre[0] + width * rng.gauss(0, 0.06), first.centre[1] + height * rng.gauss(0, 0.04)
        last = _view(x, y, zoom * width, zoom * height, photo)
    views = [Box(*view) for view in np.linspace(first, last, frames).tolist()] if moves else [first] * frames
    return Camera(views, size, mirror=framing.augmented and rng.random() < 0.5)


def _view(x: float, y: float, width: float, height: float, photo: Size) -> Box:
    width, height = max(1, int(width)), max(1, int(height))
    left, top = int(min(max(x - width / 2, 0), photo[0] - width)), int(min(max(y - height / 2, 0), photo[1] - height))
    return Box(left, top, left + width, top + height)


def projected(pixels: Frame, box: Box, window: Box, mirror: bool = False) -> Frame:
    """What shows in `window`, of whole pixels, when `pixels` are stretched over `box`. A mask is 0 beyond its edge."""
    x, y = box.width / pixels.shape[1], box.height / pixels.shape[0]
    while x < 0.55 and min(pixels.shape[:2]) > 1:  # interpolation alone would alias
        even = pixels[: pixels.shape[0] & ~1, : pixels.shape[1] & ~1]
        pixels = resize(even, (even.shape[1] // 2, even.shape[0] // 2))
        x, y = 2 * x, 2 * y
    size = int(window.width), int(window.height)
    if box == window:
        fitted = cv2.resize(pixels, size)
        return cv2.flip(fitted, 1) if mirror else fitted
    x, start = (-x, box.right) if mirror else (x, box.left)
    # From the centre of a pixel of the window to a place in `pixels`.
    back = np.array(
        [[1 / x, 0, (window.left + 0.5 - start) / x - 0.5], [0, 1 / y, (window.top + 0.5 - box.top) / y - 0.5]]
    )
    border = cv2.BORDER_CONSTANT if pixels.ndim == 2 else cv2.BORDER_REPLICATE
    return cv2.warpAffine(pixels, back, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=border)


def mapped(box: Box, old: Box, new: Box) -> Box:
    """Where `box` goes when `old` is stretched over `new`."""
    x, y = new.width / old.width, new.height / old.height
    left, top = new.left + (box.left - old.left) * x, new.top + (box.top - old.top) * y
    return Box(left, top, left + box.width * x, top + box.height * y)


def whole_pixels(box: Box, margin: int = 0) -> Box:
    left, top = math.floor(box.left) - margin, math.floor(box.top) - margin
    return Box(left, top, math.ceil(box.right) + margin, math.ceil(box.bottom) + margin)
