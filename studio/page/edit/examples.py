"""Edits to try, on sample media that scikit-image and Gradio install."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from engine.errors import UserError


@dataclass(frozen=True)
class Example:
    package: str
    file: str
    instruction: str

    @property
    def path(self) -> Path:
        return Path(str(files(self.package) / self.file))

    @property
    def is_clip(self) -> bool:
        return self.file.endswith(".mp4")


EXAMPLES = {
    "motorcycle": Example("skimage", "data/motorcycle_left.png", "Make the motorcycle blue"),
    "cheetah": Example("gradio", "media_assets/images/cheetah.jpg", "Remove the cheetah"),
    "astronaut": Example("skimage", "data/astronaut.png", "Blur the background"),
    "coffee": Example("skimage", "data/coffee.png", "Remove the spoon"),
    "globe": Example("gradio", "media_assets/videos/b.mp4", "Make the background white"),
}


def find_example(name: str) -> Example:
    if name not in EXAMPLES:
        raise UserError(f"There is no example {name!r}.")
    return EXAMPLES[name]
