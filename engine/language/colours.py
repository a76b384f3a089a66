"""Colours by name."""

import re
from typing import NamedTuple

from PIL import ImageColor

RGB = tuple[int, int, int]


class Colour(NamedTuple):
    name: str
    rgb: RGB


# As paint looks, rather than as the CSS colours of these names do.
BASIC: dict[str, RGB] = {
    "red": (210, 32, 36),
    "orange": (245, 130, 25),
    "yellow": (245, 215, 35),
    "green": (40, 160, 60),
    "turquoise": (40, 200, 195),
    "blue": (35, 85, 220),
    "purple": (135, 50, 190),
    "pink": (245, 130, 180),
    "brown": (120, 75, 40),
    "black": (0, 0, 0),
    "grey": (128, 128, 128),
    "white": (255, 255, 255),
}


def colour_named(words: str) -> Colour | None:
    """The colour that `words` name: a basic or CSS name, or a hex code."""
    name = " ".join(words.lower().replace("gray", "grey").split())
    if name in BASIC:
        return Colour(name, BASIC[name])
    joined = name.replace(" ", "")
    if joined in ImageColor.colormap or re.fullmatch(r"#([0-9a-f]{3}){1,2}", joined):
        red, green, blue = ImageColor.getrgb(joined)[:3]
        return Colour(name, (red, green, blue))
    return None
