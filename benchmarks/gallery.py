"""Draws the before-and-after pictures of the README and the compact editor's card, from installed sample photos.

python -m benchmarks.gallery [readme] [card] [failures]
"""

import sys
from importlib.resources import files
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from engine.errors import Refusal
from engine.media import flatten, read
from studio.api import edit

PHOTOS = {
    "astronaut": "skimage/data/astronaut.png",
    "camera": "skimage/data/camera.png",
    "cheetah": "gradio/media_assets/images/cheetah.jpg",
    "coffee": "skimage/data/coffee.png",
    "lion": "gradio/media_assets/images/lion.jpg",
    "motorcycle": "skimage/data/motorcycle_left.png",
    "rocket": "skimage/data/rocket.jpg",
}
SHEETS = {
    "readme": (
        "docs/images/results.jpg",
        "auto",
        [
            ("coffee", "make the saucer green"),
            ("cheetah", "remove the cheetah"),
            ("motorcycle", "blur the background"),
            ("rocket", "move the rocket to the right"),
        ],
    ),
    "card": (
        "docs/images/compact.jpg",
        "dreamve",
        [
            ("motorcycle", "make the motorcycle blue"),
            ("cheetah", "remove the cheetah"),
            ("coffee", "put the cup on a white background"),
            ("camera", "mask the man in green"),
        ],
    ),
    "failures": (
        "docs/images/compact-failures.jpg",
        "dreamve",
        [
            ("motorcycle", "remove the motorcycle"),
            ("coffee", "make the saucer green"),
            ("astronaut", "remove the helmet"),
            ("camera", "make the tripod red"),
        ],
    ),
}
TILE, CAPTION, GAP = (390, 260), 40, 6


def sheet(editor: str, cases: list[tuple[str, str]]) -> Image.Image:
    """Sources above, results below, and each instruction between them."""
    width, height = TILE
    page = Image.new("RGB", (len(cases) * (width + GAP) - GAP, 2 * height + CAPTION), "white")
    for column, (photo, instruction) in enumerate(cases):
        package, _, file = PHOTOS[photo].partition("/")
        source, left = read(Path(str(files(package) / file))), column * (width + GAP)
        try:
            result, caption = edit(source, instruction, editor).media, f'"{instruction}"'
        except Refusal:
            result, caption = source, f'"{instruction}": refused'
        for top, media in ((0, source), (height + CAPTION, result)):
            page.paste(ImageOps.pad(Image.fromarray(flatten(media.first())), TILE, color="white"), (left, top))
        middle = left + width / 2, height + CAPTION / 2
        ImageDraw.Draw(page).text(middle, caption, "black", ImageFont.load_default(20), anchor="mm")
    return page


if __name__ == "__main__":
    for name in sys.argv[1:] or SHEETS:
        path, editor, cases = SHEETS[name]
        sheet(editor, cases).save(path, quality=88)
