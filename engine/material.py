"""What collages are made of, and what `layers` adds to photos."""

from dataclasses import dataclass
from typing import Protocol

from engine.media import Frame


@dataclass(frozen=True, eq=False)
class Material:
    """An object cut out of its photo."""

    name: str  # a brief caption, such as "dog"
    pixels: Frame  # (H, W, 4), cropped to the object


class MaterialSource(Protocol):
    """The stored library, as editors see it."""

    def names(self) -> list[str]:
        """The names of the whole objects in it."""

    def cutouts(self, name: str) -> list[Material]:
        """The best few whole objects of that name, best first."""

    def backdrops(self) -> dict[str, int]:
        """Captions of background pictures, each with the id to pass to `photo_pixels`."""

    def photo_pixels(self, photo_id: int) -> Frame: ...
