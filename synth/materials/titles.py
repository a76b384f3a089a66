"""The words that people give their files and captions."""

import re
import unicodedata
from pathlib import PurePath

# What cameras and programs call files, and what they add to a name.
_STOCK_WORDS = {"image", "photo", "picture", "pic", "video", "clip", "screenshot", "screen", "shot", "frame", "file"}
_STOCK_WORDS |= {"whatsapp", "untitled", "unnamed", "download", "output", "export", "layer", "at", "am", "pm", "of"}
_TAGS = {"img", "dsc", "dscn", "dscf", "pxl", "mvimg", "vid", "mov", "mvi", "gopr", "dji", "png", "jpg", "jpeg"}
_TAGS |= {"copy", "final", "edited", "removebg", "preview", "nobg", "transparent", "cutout", "pngegg", "pngwing"}
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def tidy(text: str) -> str:
    """One line of what can be printed, with accents composed as most systems keep them."""
    return " ".join("".join(c for c in unicodedata.normalize("NFC", text) if c.isprintable() or c.isspace()).split())


def title_of(file_name: str) -> str:
    """Beach_Ball-2.png gives "beach ball". IMG_2041.png and 3f9a1c7e.png give nothing."""
    stem = _UUID.sub(" ", tidy(PurePath(file_name).stem))
    parts = (re.fullmatch(r"([^\W\d_]+)\d*", part) for part in re.split(r"[\W_]+", stem))
    spaced = " ".join(re.sub(r"(?<=[a-z]{2})(?<!Whats)(?=[A-Z][a-z])", " ", part[1]) for part in parts if part)
    words = [word for word in spaced.lower().split() if word not in _TAGS]
    means_nothing = all(word in _STOCK_WORDS or (word.isascii() and len(word) < 2) for word in words)
    return "" if means_nothing else " ".join(words)
