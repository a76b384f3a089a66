"""The edits. Each takes a scene and the indices of the layers meant, and returns a new scene.

Collage synthesis applies them to scenes that it built, and the `layers` editor to scenes that it recovered.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Protocol

from engine.language.colours import RGB
from engine.layers.paint import repaint
from engine.layers.scene import Layer, Scene, solid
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

    def __call__(self, scene: Scene, chosen: Chosen) -> Scene:
        return _each(scene, chosen, lambda old: [replace(old, pixels=repaint(old.pixels, old.tone, self.colour))])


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


def plain(colour: tuple[int, ...]) -> Callable[[Scene], Frame]:
    """A backdrop of one colour, RGB or RGBA."""
    return lambda scene: solid(scene.size, colour)
