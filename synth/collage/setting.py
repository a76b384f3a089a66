"""A view of a photo or a clip, with the objects that belong to it."""

import math
from dataclasses import dataclass
from functools import cached_property
from random import Random
from statistics import median

import cv2
import numpy as np

from engine.geometry import Box
from engine.layers.scene import Layer
from engine.media import Frame, Size, resize
from synth.collage.camera import Camera, Framing, aim, projected, whole_pixels
from synth.collage.catalogue import Catalogue, timeline
from synth.collage.props import Prop, Sort
from synth.collage.vocabulary import is_sort, metres, place_in
from synth.materials.library import StoredObject, StoredPhoto

CAMERA_HEIGHT = 1.5  # metres


@dataclass(frozen=True, eq=False)
class Native:
    stored: StoredObject
    boxes: list[Box]  # in the picture, for each frame; they may reach past it
    area: float  # about how many pixels of it are in view, in the frame that shows least
    seen: float  # the share of its box that is in view, in that frame


@dataclass(frozen=True, eq=False)
class Setting:
    catalogue: Catalogue
    photo: StoredPhoto
    framing: Framing
    camera: Camera
    moments: list[int]  # the photo's frame for each frame
    tint: Frame | None  # a look-up table for another exposure and white balance
    focus: StoredObject | None

    @classmethod
    def of(
        cls,
        rng: Random,
        catalogue: Catalogue,
        photo: StoredPhoto,
        size: Size,
        frames: int,
        framing: Framing,
        focus: StoredObject | None = None,
    ) -> "Setting":
        moments = timeline(rng, photo.frames, frames)
        held = (Box.join(*(catalogue.box(focus, at) for at in set(moments))), focus.area) if focus else None
        camera = aim(rng, photo.size, size, frames, framing, held, moves=frames > 1 and photo.frames == 1)
        return cls(catalogue, photo, framing, camera, moments, _tint(rng) if framing.augmented else None, focus)

    @property
    def size(self) -> Size:
        return self.camera.size

    @property
    def frames(self) -> int:
        return len(self.moments)

    @property
    def place(self) -> str:
        return place_in(self.photo.caption)

    @cached_property
    def backgrounds(self) -> list[Frame]:
        backgrounds, whole = [], Box(0, 0, *self.size)
        for frame, moment in enumerate(self.moments):
            part = whole_pixels(self.camera.views[frame]).within(self.photo.size)
            pixels = self.catalogue.library.photo_pixels(self.photo.id, moment)[part.window]
            if self.framing.augmented:
                pixels = resize(pixels, self.size)  # as the editor will shrink the photos that it is given
            box = whole if part == self.camera.views[frame] else self.camera.show(part, frame)
            shown = projected(pixels, box, whole, self.camera.mirror)
            backgrounds.append(self._tinted(shown))
        return backgrounds

    def lit(self, pixels: Frame) -> Frame:
        """An object from another photo, in this one's light."""
        return self._tinted(cv2.transform(pixels, self.catalogue.light(self.photo.id)))

    def _tinted(self, pixels: Frame) -> Frame:
        return pixels if self.tint is None else cv2.LUT(pixels, self.tint)

    @cached_property
    def natives(self) -> list[Native]:
        """Those in view in any frame, the largest first."""
        natives, (width, height) = [], self.size
        for stored in self.catalogue.own[self.photo.id]:
            boxes = [self.camera.show(self.catalogue.box(stored, at), frame) for frame, at in enumerate(self.moments)]
            inside = [
                max(min(right, width) - max(left, 0), 0) * max(min(bottom, height) - max(top, 0), 0)
                for left, top, right, bottom in boxes
            ]
            if any(inside):
                least = min(inside)
                seen = least / boxes[inside.index(least)].area
                natives.append(Native(stored, boxes, least * stored.area / stored.box.area, seen))
        return natives

    @cached_property
    def obstacles(self) -> list[Box]:
        """What a pasted object should not cover."""
        return [
            (Box.join(*native.boxes) if self.photo.frames > 1 else native.boxes[0])
            for native in self.natives[:12]
            if native.area > 0.004 * self.size[0] * self.size[1] and not is_sort(native.stored.name, "surfaces")
        ]

    @cached_property
    def _rulers(self) -> list[tuple[float, float]]:
        """Of the objects that stand on something and have a usual size: the row of the foot, and pixels to a metre."""
        rulers = []
        for stored in self.catalogue.own[self.photo.id][:6]:
            size = metres(stored.name)
            if size and not stored.crowd and not is_sort(stored.name, "aloft"):
                box = self.camera.show(stored.box, 0)
                rulers.append((box.bottom, max(box.width, box.height) / size * (1 if stored.whole else 1.3)))
        return rulers

    @cached_property
    def _horizon(self) -> float:
        """The row where things on the ground would shrink to nothing. It is far above the picture in a close-up."""
        if not self._rulers:
            return 0.3 * self.size[1]
        return median(foot - CAMERA_HEIGHT * scale for foot, scale in self._rulers)

    def pixels_per_metre(self, foot: float) -> float:
        return max(foot - self._horizon, 1) / CAMERA_HEIGHT

    @property
    def ground(self) -> float:
        """The row from which down there is probably something to stand on."""
        feet = median(foot for foot, _ in self._rulers) if self._rulers else 0.7 * self.size[1]
        return min(max(feet, 0.55 * self.size[1]), 0.85 * self.size[1])

    def prop(self, native: Native) -> Prop:
        def draw(_: Box) -> list[Layer]:
            return [self._lifted(native, frame) for frame in range(self.frames)]

        return Prop(Sort.NATIVE, native.stored.name, native.boxes[0], draw, native.stored.caption, material=self.photo)

    def _lifted(self, native: Native, frame: int) -> Layer:
        box, outline = native.boxes[frame], self.catalogue.outline(native.stored, self.moments[frame])
        window = whole_pixels(box, 2).within(self.size)
        if not window.area:
            return Layer.lift(self.backgrounds[frame], np.zeros((1, 1), np.uint8))
        alpha = projected(outline, box, window, self.camera.mirror)
        if box.width > 0.8 * outline.shape[1]:
            alpha = cv2.GaussianBlur(alpha, (3, 3), 0)  # hides the steps of an enlarged mask
        layer = Layer.lift(self.backgrounds[frame][window.window], alpha)
        return Layer(layer.pixels, layer.alpha, layer.left + int(window.left), layer.top + int(window.top))


def _tint(rng: Random) -> Frame:
    levels = np.linspace(0, 1, 256)[:, None, None] ** math.exp(rng.gauss(0, 0.2))
    gains = np.exp(rng.gauss(0, 0.08) + np.array([rng.gauss(0, 0.05) for _ in range(3)]))
    return (255 * levels * gains).clip(0, 255).astype(np.uint8)
