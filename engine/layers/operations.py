"""The edits. Each takes a scene and the indices of the layers meant, and returns a new scene.

Collage synthesis applies them to scenes that it built, and the `layers` editor to scenes that it recovered.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from engine.geometry import Box
from engine.language.colours import RGB
from engine.layers.paint import relit, repaint, trim
from engine.layers.scene import Layer, Scene, blend, solid
from engine.layers.shadows import contact_shadow
from engine.media import Frame

Chosen = Collection[int]


class Operation(Protocol):
    def __call__(self, scene: Scene, chosen: Chosen) -> Scene: ...


def _each(scene: Scene, chosen: Chosen, change: Callable[[Layer], Iterable[Layer]]) -> Scene:
    """The scene with each chosen layer swapped for the layers that `change` makes of it."""
    layers = (new for index, old in enumerate(scene.layers) for new in (change(old) if index in chosen else [old]))
    return replace(scene, layers=tuple(layers))


@dataclass(frozen=True)
class Remove:
    def __call__(self, scene: Scene, chosen: Chosen) -> Scene:
        return _each(scene, chosen, lambda layer: [])


@dataclass(frozen=True)
class Recolour:
    colour: RGB
    spares_trim: bool = False

    def __call__(self, scene: Scene, chosen: Chosen) -> Scene:
        def painted(old: Layer) -> list[Layer]:
            tone = old.tone
            pixels = repaint(old.pixels, tone, self.colour)
            if self.spares_trim:
                pixels = blend(pixels, old.pixels, trim(old.pixels, tone))
            return [replace(old, pixels=pixels)]

        return _each(scene, chosen, painted)


@dataclass(frozen=True)
class DrawMask:
    colour: RGB

    def __call__(self, scene: Scene, chosen: Chosen) -> Scene:
        return _each(scene, chosen, lambda layer: [replace(layer, pixels=solid(layer.size, self.colour))])


@dataclass(frozen=True)
class SetBackground:
    """Keep the chosen layers, on what `backdrop` makes for the scene."""

    backdrop: Callable[[Scene], Frame]

    def __call__(self, scene: Scene, chosen: Chosen) -> Scene:
        return Scene(self.backdrop(scene), tuple(layer for i, layer in enumerate(scene.layers) if i in chosen))


@dataclass(frozen=True)
class DrawBox:
    colour: RGB

    def __call__(self, scene: Scene, chosen: Chosen) -> Scene:
        stroke = max(2, round(max(scene.size) / 200))
        frames = []
        for index in chosen:
            box = Box(*map(round, scene.layers[index].extent.grown(stroke).within(scene.size)))
            alpha = np.full((int(box.height), int(box.width)), 255, np.uint8)
            alpha[stroke:-stroke, stroke:-stroke] = 0
            frames.append(Layer(solid(alpha.shape[1::-1], self.colour), alpha, int(box.left), int(box.top)))
        return replace(scene, layers=(*scene.layers, *frames))


@dataclass(frozen=True)
class Resize:
    """Scale about the object's foot, or about the frame's edge where that cuts it off."""

    factor: float

    def __call__(self, scene: Scene, chosen: Chosen) -> Scene:
        def resized(layer: Layer) -> list[Layer]:
            extent = layer.extent
            cut = cut_sides(extent, scene.size)
            x = extent.left if "left" in cut else extent.right if "right" in cut else extent.centre[0]
            y = extent.top if "top" in cut and "bottom" not in cut else extent.bottom
            pivot = np.array([x, y, x, y])
            return [layer.fitted(Box(*(pivot + self.factor * (layer.box - pivot))))]

        return _each(scene, chosen, resized)


@dataclass(frozen=True)
class Move:
    right: float
    down: float

    def __call__(self, scene: Scene, chosen: Chosen) -> Scene:
        return _each(scene, chosen, lambda layer: [layer.fitted(layer.box.moved(self.right, self.down))])


@dataclass(frozen=True)
class Copy:
    """A copy of each chosen layer at each offset, right and down. The copies go behind."""

    offsets: tuple[tuple[float, float], ...]

    def __call__(self, scene: Scene, chosen: Chosen) -> Scene:
        originals = [scene.layers[index] for index in chosen]
        copies = [layer.fitted(layer.box.moved(*offset)) for layer in originals for offset in self.offsets]
        return replace(scene, layers=(*map(contact_shadow, copies), *copies, *scene.layers))


@dataclass(frozen=True)
class Add:
    """Stand an object in each box, in the light of the place, on its own shadow unless it floats."""

    newcomer: Layer
    boxes: tuple[Box, ...]
    floats: bool = False

    def __call__(self, scene: Scene, chosen: Chosen) -> Scene:
        added = (layer for box in self.boxes for layer in _settled(self.newcomer, box, scene, self.floats))
        return replace(scene, layers=(*scene.layers, *added))


@dataclass(frozen=True)
class Replace:
    """Stand an object where each chosen one stood, at about its size."""

    newcomer: Layer

    def __call__(self, scene: Scene, chosen: Chosen) -> Scene:
        def successor(old: Layer) -> list[Layer]:
            extent, (width, height) = old.extent, self.newcomer.size
            scale = min(
                (extent.area / (width * height)) ** 0.5, 1.25 * extent.width / width, 1.25 * extent.height / height
            )
            box = Box.standing_at(extent.centre[0], extent.bottom, scale * width, scale * height)
            return _settled(self.newcomer, box, scene, floats=False)

        return _each(scene, chosen, successor)


@dataclass(frozen=True)
class Overlay:
    """Lay something flat, such as lettering, over the scene."""

    layer: Layer

    def __call__(self, scene: Scene, chosen: Chosen) -> Scene:
        return replace(scene, layers=(*scene.layers, self.layer))


def _settled(newcomer: Layer, box: Box, scene: Scene, floats: bool) -> list[Layer]:
    layer = newcomer.fitted(box)
    layer = replace(layer, pixels=relit(layer.pixels, scene.background))
    return [layer] if floats else [contact_shadow(layer), layer]


def cut_sides(box: Box, size: tuple[int, int]) -> set[str]:
    """The edges of the frame that a box touches."""
    gaps = {"left": box.left, "top": box.top, "right": size[0] - box.right, "bottom": size[1] - box.bottom}
    return {side for side, gap in gaps.items() if gap <= 0.004 * max(size)}
