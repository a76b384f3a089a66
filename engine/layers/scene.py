"""One frame as a background with objects on it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from engine.geometry import Box
from engine.media import Frame, Mask, Size, resize


class Tone(NamedTuple):
    """The mean and the spread of an object's brightness, from 0 to 255."""

    mean: float
    spread: float


def blend(under: Frame, over: Frame, alpha: Mask) -> Frame:
    """Exactly `under` where alpha is 0, and exactly `over` where it is 255."""
    weight = cv2.merge([alpha] * under.shape[2]) if under.ndim == 3 else alpha
    kept = cv2.multiply(under, cv2.bitwise_not(weight), scale=1 / 255)
    return cv2.add(kept, cv2.multiply(over, weight, scale=1 / 255), kept)


def solid(size: Size, colour: tuple[int, ...]) -> Frame:
    return cv2.repeat(np.full((1, size[0], len(colour)), colour, np.uint8), size[1], 1)


@dataclass(frozen=True, eq=False)
class Layer:
    """An object's pixels and outline, cropped to it. It may reach past the frame."""

    pixels: Frame  # (h, w, 3)
    alpha: Mask
    left: int = 0
    top: int = 0
    # Set for a clip, where what is measured on each frame alone would flicker.
    steady_tone: Tone | None = None
    steady_box: Box | None = None

    @classmethod
    def lift(cls, frame: Frame, alpha: Mask) -> "Layer":
        """The part of `frame` under `alpha`. An empty alpha gives an invisible layer."""
        box = Box.around(alpha)
        box = box if box.area else Box(0, 0, 1, 1)
        return cls(frame[box.window][..., :3], alpha[box.window], int(box.left), int(box.top))

    @property
    def size(self) -> Size:
        return self.alpha.shape[1], self.alpha.shape[0]

    @property
    def box(self) -> Box:
        return Box(self.left, self.top, self.left + self.size[0], self.top + self.size[1])

    @property
    def extent(self) -> Box:
        return self.steady_box or self.box

    @property
    def tone(self) -> Tone:
        if self.steady_tone:
            return self.steady_tone
        mean, spread = cv2.meanStdDev(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY), mask=self.alpha >> 7)
        return Tone(mean.item(), spread.item())

    def fitted(self, box: Box) -> "Layer":
        """Stretched and moved to fill `box`."""
        size = max(1, round(box.width)), max(1, round(box.height))
        pixels, alpha = resize(self.pixels, size), resize(self.alpha, size)
        return replace(self, pixels=pixels, alpha=alpha, left=round(box.left), top=round(box.top), steady_box=None)

    def mirrored(self) -> "Layer":
        return replace(self, pixels=cv2.flip(self.pixels, 1), alpha=cv2.flip(self.alpha, 1))

    def visible_in(self, size: Size, corner: tuple[int, int] = (0, 0)) -> tuple[tuple[slice, slice], Frame, Mask]:
        """The window of a frame that the layer covers, and the pixels and alpha that fall in it.

        With a `corner`, the frame is the part of a larger one that begins there.
        """
        x, y, (height, width) = self.left - corner[0], self.top - corner[1], self.alpha.shape
        left, top = max(x, 0), max(y, 0)
        right, bottom = max(min(x + width, size[0]), left), max(min(y + height, size[1]), top)
        own = slice(top - y, bottom - y), slice(left - x, right - x)
        return (slice(top, bottom), slice(left, right)), self.pixels[own], self.alpha[own]

    def mask(self, size: Size) -> Mask:
        return coverage((self,), size)


def coverage(layers: tuple[Layer, ...], size: Size) -> Mask:
    covered = np.zeros(size[::-1], np.uint8)
    for layer in layers:
        window, _, alpha = layer.visible_in(size)
        covered[window] = np.maximum(covered[window], alpha)
    return covered


@dataclass(frozen=True, eq=False)
class Scene:
    background: Frame  # RGB, or RGBA if any of it is see-through
    layers: tuple[Layer, ...] = ()  # from back to front

    @property
    def size(self) -> Size:
        return self.background.shape[1], self.background.shape[0]

    def render(self, part: Box | None = None) -> Frame:
        """The whole frame, or a part of it in whole pixels."""
        frame = (self.background[part.window] if part else self.background).copy()
        size, corner = (frame.shape[1], frame.shape[0]), (int(part.left), int(part.top)) if part else (0, 0)
        for layer in self.layers:
            window, pixels, alpha = layer.visible_in(size, corner)
            if alpha.size:
                frame[window] = _over(frame[window], pixels, alpha)
        return frame

    def visible(self, index: int) -> Mask:
        """What shows of a layer past those in front of it."""
        return cv2.subtract(self.layers[index].mask(self.size), coverage(self.layers[index + 1 :], self.size))


def _over(under: Frame, pixels: Frame, alpha: Mask) -> Frame:
    if under.shape[2] == 3:
        return blend(under, pixels, alpha)
    beneath = cv2.multiply(np.ascontiguousarray(under[..., 3]), 255 - alpha, scale=1 / 255)
    opacity = cv2.add(alpha, beneath)
    share = cv2.divide(alpha, opacity, scale=255)
    return np.dstack([blend(np.ascontiguousarray(under[..., :3]), pixels, share), opacity])


def changed_region(before: Scene, after: Scene) -> Mask:
    """How much of each pixel an operation touched. Where this is 0, the two scenes render alike."""
    touched = tuple(set(before.layers) ^ set(after.layers))
    region = coverage(touched, before.size)
    if after.background is not before.background:
        kept = tuple(layer for layer in after.layers if layer not in touched)
        region = cv2.max(region, 255 - coverage(kept, before.size))
    return region
