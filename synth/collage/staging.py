"""Building scenes from the library: a view of a photo with its own objects, and others pasted on."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np

from engine.errors import UserError
from engine.geometry import Box
from engine.layers.scene import Layer, Scene
from engine.media import Frame, Size, resize
from synth.materials.library import Library, StoredObject

SMALLEST_OBJECT = 300  # pixels in its photo; less is a speck that cannot be recognised
MOST_ENLARGEMENT = 3.0


@dataclass(frozen=True)
class Staging:
    """A scene for each frame. Layer `i` of each is an object called `names[i]`."""

    scenes: list[Scene]
    names: list[str]
    native: int  # this many layers, the first ones, belong to the photo; nothing is known of what is behind them
    focus: str  # the name of the object that the view was framed around
    in_photo: frozenset[str]  # every name in the photo, in view or not


class Stage:
    """Draws objects so that rare names come up nearly as often as common ones."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._by_photo: dict[int, list[StoredObject]] = defaultdict(list)
        self._subjects: dict[str, list[StoredObject]] = defaultdict(list)
        self._pasteable: dict[str, list[StoredObject]] = defaultdict(list)
        self.families: dict[str, str] = {}
        for stored in library.objects():
            self._by_photo[stored.photo].append(stored)
            if stored.annotated and not stored.crowd and stored.area >= SMALLEST_OBJECT:
                self._subjects[stored.name].append(stored)
                self.families[stored.name] = stored.family
            if stored.whole and stored.area >= 2 * SMALLEST_OBJECT:
                self._pasteable[stored.name].append(stored)
        if not self._subjects:
            raise UserError("The library has no annotated photos. Run: dreamve materials add FOLDER --coco FILE")
        self.names = sorted(self._subjects)
        self._weights = np.array([len(self._subjects[name]) ** 0.35 for name in self.names])

    def draw_name(self, rng: np.random.Generator, among: set[str] | None = None) -> str:
        weights = self._weights * [among is None or name in among for name in self.names]
        return self.names[rng.choice(len(weights), p=weights / weights.sum())]

    def build(self, rng: np.random.Generator, size: Size, frames: int, pasted: int) -> Staging:
        focus = _draw_large(rng, self._subjects[self.draw_name(rng)])
        photo = self._library.photo_pixels(focus.photo)
        views = _camera_path(rng, focus, (photo.shape[1], photo.shape[0]), size, frames)
        own = self._by_photo[focus.photo]
        natives = sorted((s for s in own if any(s.box.meet(view).area for view in views)), key=lambda s: -s.area)
        in_photo = frozenset(stored.name for stored in own)
        guests = self._guests(rng, set(self._pasteable) & set(self.names) - in_photo, pasted)
        paths = [_guest_path(rng, layer, size, frames) for _, layer in guests]
        light, mirror = _light(rng), rng.random() < 0.5

        scenes = []
        for frame, view in enumerate(views):
            background = cv2.LUT(_look(photo[view.window], size, mirror), light)
            layers = [Layer.lift(background, _look(self._mask_in(view, s), size, mirror)) for s in natives]
            layers += [layer.fitted(path[frame]) for (_, layer), path in zip(guests, paths, strict=True)]
            scenes.append(Scene(background, tuple(layers)))
        names = [stored.name for stored in natives] + [name for name, _ in guests]
        return Staging(scenes, names, len(natives), focus.name, in_photo)

    def _mask_in(self, view: Box, stored: StoredObject) -> Frame:
        alpha = self._library.alpha(stored.id)
        placed = Layer(alpha, alpha, int(stored.box.left - view.left), int(stored.box.top - view.top))
        return placed.mask((int(view.width), int(view.height)))

    def _guests(self, rng: np.random.Generator, names: set[str], count: int) -> list[tuple[str, Layer]]:
        guests = []
        for _ in range(min(count, len(names))):
            name = self.draw_name(rng, names)
            names = names - {name}
            pixels = self._library.material(_draw_large(rng, self._pasteable[name])).pixels
            layer = Layer(cv2.LUT(np.ascontiguousarray(pixels[..., :3]), _light(rng)), pixels[..., 3].copy())
            guests.append((name, layer.mirrored() if rng.random() < 0.5 else layer))
        return guests


def _draw_large(rng: np.random.Generator, objects: list[StoredObject]) -> StoredObject:
    weights = np.sqrt([min(stored.area, 20_000) for stored in objects])
    return objects[rng.choice(len(objects), p=weights / weights.sum())]


def _look(pixels: Frame, size: Size, mirror: bool) -> Frame:
    return cv2.flip(resize(pixels, size), 1) if mirror else resize(pixels, size)


def _light(rng: np.random.Generator) -> Frame:
    """A look-up table for another exposure and white balance."""
    levels = np.linspace(0, 1, 256)[:, None, None] ** np.exp(rng.normal(0, 0.2))
    return (255 * levels * np.exp(rng.normal(0, 0.08) + rng.normal(0, 0.05, 3))).clip(0, 255).astype(np.uint8)


def _camera_path(rng: np.random.Generator, focus: StoredObject, photo: Size, size: Size, frames: int) -> list[Box]:
    """Whole-pixel views of the photo that hold the focus, panning and zooming from first to last."""
    shape = np.array(size) * np.exp(rng.normal(0, 0.06, 2))
    widest = (photo / shape).min()
    share = np.exp(rng.uniform(np.log(0.025), np.log(0.35)))
    scale = max(np.sqrt(focus.area / share / shape.prod()), 1 / MOST_ENLARGEMENT)
    scale = min(scale, widest * rng.uniform(0.75, 1))
    slack = np.maximum(scale * shape - (focus.box.width, focus.box.height), 0.3 * scale * shape)
    centre = focus.box.centre + slack * rng.uniform(-0.5, 0.5, 2)
    pan, zoom = scale * shape * rng.normal(0, 0.06, 2), np.exp(rng.normal(0, 0.08))
    views = []
    for moment in np.arange(frames) / max(frames - 1, 1):
        extent = np.maximum((min(scale * zoom**moment, widest) * shape).astype(int), 1)
        corner = np.clip(centre + moment * pan - extent / 2, 0, photo - extent).astype(int)
        views.append(Box(*corner.tolist(), *(corner + extent).tolist()))
    return views


def _guest_path(rng: np.random.Generator, layer: Layer, size: Size, frames: int) -> list[Box]:
    share = np.exp(rng.uniform(np.log(0.04), np.log(0.25)))
    scale = min(
        np.sqrt(share * size[0] * size[1] / layer.box.area), MOST_ENLARGEMENT, *(0.9 * np.divide(size, layer.size))
    )
    extent = scale * np.array(layer.size)
    start, drift = (size - extent) * rng.uniform(-0.05, 1.05, 2), size * rng.normal(0, 0.05, 2)
    return [Box(*corner, *(corner + extent)) for corner in np.linspace(start, start + drift, frames)]
