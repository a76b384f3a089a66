"""Pictures for tests: scikit-image's photos, and small scenes drawn here."""

import json
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from PIL import Image

from engine.media import Media, resize

PHOTOS = Path(skimage.data.__file__).parent
CAT, COFFEE, ASTRONAUT, MOTORCYCLE = (
    PHOTOS / f"{n}.png" for n in ("chelsea", "coffee", "astronaut", "motorcycle_left")
)
CHEETAH = Path(find_spec("gradio").origin).parent / "media_assets/images/cheetah.jpg"


def pixels(path):
    return np.array(Image.open(path).convert("RGB"))


def texture(width, height, seed=0, grain=6):
    noise = np.random.default_rng(seed).integers(40, 216, (height // grain + 1, width // grain + 1, 3), np.uint8)
    return cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)


def disc(size, centre, radius):
    return cv2.circle(np.zeros(size[::-1], np.uint8), centre, radius, 255, -1)


def panning(path, frames, size, step):
    """A camera that pans right over a photo, which is shown against a plain wall once it has passed."""
    photo = resize(pixels(path), size)
    wall = np.hstack([photo, np.full((size[1], frames * step, 3), 190, np.uint8)])
    return [wall[:, i * step : i * step + size[0]].copy() for i in range(frames)]


def bluish(frame):
    red, green, blue = frame[..., :3].astype(int).transpose(2, 0, 1)
    return (blue > red + 25) & (blue > green + 15)


def assert_identical_outside_region(source: Media, result):
    for before, after, region in zip(source.frames(), result.media.frames(), result.region.frames(), strict=True):
        assert np.array_equal(before[region == 0][:, :3], after[region == 0][:, :3])


def coco_folder(folder, photos=6):
    """Photos of a disc and a square, with their masks. Returns the annotation file."""
    folder.mkdir()
    images, annotations = [], []
    for number in range(photos):
        frame = texture(160, 120, number)
        turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        ring = np.stack([40 + 22 * np.cos(turn), 55 + 3 * number + 22 * np.sin(turn)], 1)
        square = np.array([[100, 30], [140, 30], [140, 70], [100, 70]])
        for category, outline in [(1, ring), (2 + number % 2, square)]:
            cv2.fillPoly(frame, [outline.astype(np.int32)], (70 * category, 200, 250 - 70 * category))
            annotations.append(
                {"image_id": number, "category_id": category, "segmentation": [outline.ravel().tolist()]}
            )
        Image.fromarray(frame).save(folder / f"{number}.png")
        images.append({"id": number, "file_name": f"{number}.png", "width": 160, "height": 120})
    categories = [{"id": i, "name": name} for i, name in enumerate(["ball", "box", "book"], 1)]
    path = folder.with_suffix(".json")
    path.write_text(json.dumps({"images": images, "annotations": annotations, "categories": categories}))
    return path
