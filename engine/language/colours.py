"""Colours by name."""

import math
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

EVERYDAY: dict[str, RGB] = {
    "amber": (255, 180, 20),
    "aqua": (60, 215, 225),
    "baby blue": (150, 200, 240),
    "baby pink": (250, 195, 210),
    "beige": (222, 200, 165),
    "blonde": (230, 200, 125),
    "blood red": (140, 10, 15),
    "brick red": (165, 60, 45),
    "bronze": (170, 115, 55),
    "burgundy": (120, 20, 45),
    "charcoal": (55, 58, 62),
    "cherry": (200, 20, 50),
    "chestnut": (125, 65, 40),
    "chocolate": (90, 52, 30),
    "cobalt": (10, 70, 175),
    "copper": (184, 105, 60),
    "coral": (250, 120, 95),
    "cream": (248, 238, 205),
    "crimson": (190, 20, 50),
    "cyan": (20, 205, 230),
    "electric blue": (20, 110, 255),
    "emerald": (15, 155, 95),
    "forest green": (30, 95, 45),
    "fuchsia": (235, 35, 165),
    "gold": (215, 170, 50),
    "hot pink": (255, 60, 160),
    "indigo": (70, 40, 150),
    "ivory": (250, 245, 225),
    "jet black": (0, 0, 0),
    "khaki": (185, 170, 120),
    "lavender": (185, 160, 225),
    "lemon": (250, 235, 70),
    "lilac": (200, 160, 215),
    "lime": (135, 215, 40),
    "magenta": (220, 35, 170),
    "maroon": (115, 20, 30),
    "mauve": (180, 130, 170),
    "mint": (155, 230, 190),
    "mustard": (210, 165, 35),
    "navy": (20, 35, 100),
    "off white": (243, 240, 230),
    "olive": (110, 115, 40),
    "peach": (255, 190, 150),
    "plum": (120, 50, 110),
    "rose": (230, 100, 135),
    "rose gold": (215, 150, 135),
    "royal blue": (35, 70, 200),
    "ruby": (175, 15, 60),
    "sage": (150, 170, 130),
    "salmon": (250, 135, 115),
    "scarlet": (235, 40, 20),
    "silver": (192, 194, 200),
    "sky blue": (115, 185, 240),
    "snow white": (255, 255, 255),
    "tan": (200, 160, 110),
    "teal": (10, 130, 130),
    "terracotta": (195, 100, 65),
    "violet": (140, 70, 215),
}

_ALIASES = {"gray": "grey", "golden": "gold", "blond": "blonde"}
_WHITE, _BLACK, _GREY = BASIC["white"], BASIC["black"], BASIC["grey"]
# What each word mixes into the colour, and how much. Mixing grey out makes a colour more vivid.
_SHADES: dict[str, tuple[RGB, float]] = {
    "light": (_WHITE, 0.45),
    "pale": (_WHITE, 0.6),
    "pastel": (_WHITE, 0.55),
    "soft": (_WHITE, 0.3),
    "dark": (_BLACK, 0.45),
    "deep": (_BLACK, 0.3),
    "dull": (_GREY, 0.35),
    "muted": (_GREY, 0.35),
    "bright": (_GREY, -0.25),
    "vivid": (_GREY, -0.3),
    "vibrant": (_GREY, -0.3),
    "neon": (_GREY, -0.6),
}
_EMPHASIS = {"pure", "plain", "solid", "flat", "rich"}

COLOUR_WORDS = frozenset(word for name in [*BASIC, *EVERYDAY, *_ALIASES, *_SHADES, *_EMPHASIS] for word in name.split())


def _nearest_basics(rgb: RGB) -> list[str]:
    return sorted(BASIC, key=lambda name: math.dist(BASIC[name], rgb))[:4]


def _rgb(words: list[str]) -> RGB | None:
    name, joined = " ".join(words), "".join(words)
    if known := BASIC.get(name) or EVERYDAY.get(name):
        return known
    if len(words) > 1 and words[0] in _SHADES:
        base, (towards, share) = _rgb(words[1:]), _SHADES[words[0]]
        if base is None:
            return None
        red, green, blue = (min(255, max(0, round(a + share * (b - a)))) for a, b in zip(base, towards, strict=True))
        return red, green, blue
    if len(words) == 2 and words[0] in EVERYDAY and words[1] in _nearest_basics(EVERYDAY[words[0]]):
        return EVERYDAY[words[0]]  # "navy blue", but not "gold blue"
    if joined in ImageColor.colormap or re.fullmatch(r"#([0-9a-f]{3}){1,2}", joined):
        red, green, blue = ImageColor.getrgb(joined)[:3]
        return red, green, blue
    return None


def colour_named(words: str) -> Colour | None:
    """The one colour that `words` name: a basic, everyday or CSS name, a shade of one ("pale blue"), or a hex code."""
    parts = [_ALIASES.get(part, part) for part in words.lower().replace("-", " ").split() if part not in _EMPHASIS]
    rgb = _rgb(parts)
    return Colour(" ".join(parts), rgb) if rgb else None
