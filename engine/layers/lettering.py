"""Words as a layer."""

import textwrap
import unicodedata

import cv2
import numpy as np

from engine.errors import Beyond
from engine.geometry import Box
from engine.language.colours import RGB
from engine.layers.paint import LUMA
from engine.layers.scene import Layer, blend, solid
from engine.layers.spread import grow
from engine.media import Frame, Mask

_FONT, _WEIGHT = cv2.FontFace("sans"), 600


def lettering(text: str, box: Box, colour: RGB, rim: bool = False) -> Layer:
    """`text` as large as fits in the middle of `box`. A rim keeps it legible on a busy picture."""
    text = unicodedata.normalize("NFC", text)
    question_mark = _line("?", 24)
    if missing := next((c for c in text if c != "?" and np.array_equal(_line(c, 24), question_mark)), None):
        raise Beyond(f"The font has no “{missing}”. It writes Latin, Cyrillic, Hebrew and Arabic letters.")

    def size_for(lines: list[str]) -> float:
        height, width = _block(lines, 40).shape
        return 40 * min(box.width / width, box.height / height)

    widths = {len(text) // count + 2 * (count > 1) for count in range(1, 7)}
    lines = max(
        (textwrap.wrap(text, width, break_long_words=False) for width in sorted(widths, reverse=True)), key=size_for
    )
    size = int(np.clip(size_for(lines), 6, 400))
    letters = np.pad(_block(lines, size), 2 + size // 12)
    pixels, alpha = solid(letters.shape[1::-1], colour), letters
    if rim:
        shade = (0, 0, 0) if np.dot(colour, LUMA) > 90 else (255, 255, 255)
        pixels = blend(solid(letters.shape[1::-1], shade), pixels, letters)
        alpha = cv2.max(letters, cv2.GaussianBlur(grow(letters, size / 40), (0, 0), 0.5 + size / 60) // 4 * 3)
    scale = min(box.width / alpha.shape[1], box.height / alpha.shape[0])
    width, height = scale * alpha.shape[1], scale * alpha.shape[0]
    return Layer(pixels, alpha).fitted(Box.standing_at(box.centre[0], box.centre[1] + height / 2, width, height))


def ink_colour(region: Frame) -> RGB:
    """The colour of the writing in a box drawn around it: of all in it, what differs most from its border."""
    border = np.concatenate([region[0], region[-1], region[:, 0], region[:, -1]])
    pixels = region.reshape(-1, 3)
    distance = np.abs(pixels - np.median(border, axis=0)).sum(1)
    if np.percentile(distance, 97) < 60:
        return (0, 0, 0) if np.median(border, axis=0) @ LUMA > 128 else (255, 255, 255)
    red, green, blue = np.median(pixels[distance >= np.percentile(distance, 94)], axis=0).astype(int).tolist()
    return red, green, blue


def _line(text: str, size: int) -> Mask:
    width = cv2.getTextSize((0, 0), text, (0, size), _FONT, size, _WEIGHT)[2]
    canvas = np.zeros((round(1.45 * size), width + 2 * size), np.uint8)
    cv2.putText(canvas, text, (size, round(1.1 * size)), 255, _FONT, size, _WEIGHT)
    ink = Box.around(canvas)
    return canvas[:, int(ink.left) : int(ink.right) + 1]


def _block(lines: list[str], size: int) -> Mask:
    drawn = [_line(line, size) for line in lines]
    width = max(line.shape[1] for line in drawn)
    margins = [width - line.shape[1] for line in drawn]
    block = np.vstack([np.pad(line, ((0, 0), (m // 2, m - m // 2))) for line, m in zip(drawn, margins, strict=True)])
    return block[Box.around(block).window] if block.any() else block
