"""The things in a collage."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from engine.geometry import Box
from engine.layers.scene import Layer
from synth.materials.library import StoredPhoto


class Sort(StrEnum):
    NATIVE = "native"  # belongs to the photo; nothing is known of what is behind it
    GUEST = "pasted"
    SHAPE = "shape"
    TEXT = "text"


@dataclass(frozen=True, eq=False)
class Prop:
    """To move or resize one, give it another spot: it is drawn afresh, and so is no blurrier than before."""

    sort: Sort
    name: str  # of a text, its words
    spot: Box  # in the first frame; it holds the prop however that moves by itself
    draw: Callable[[Box], list[Layer]]  # given the spot, a layer for each frame
    caption: str = ""  # the name with its descriptive words
    colour: str = ""  # of a shape or a text
    shade: Callable[[Box], list[Layer]] | None = None  # as `draw`, for the shadow of a prop that stands
    material: StoredPhoto | None = None

    @cached_property
    def layers(self) -> list[Layer]:
        layers = self.draw(self.spot)
        if len(layers) == 1:
            return layers
        tone = layers[len(layers) // 2].tone
        return [replace(layer, steady_tone=tone) for layer in layers]

    @cached_property
    def shadows(self) -> list[Layer]:
        return self.shade(self.spot) if self.shade else []

    @property
    def stands(self) -> bool:
        return self.shade is not None

    def at(self, spot: Box) -> "Prop":
        return replace(self, spot=spot)
