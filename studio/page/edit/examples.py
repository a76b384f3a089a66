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
    "coffee": Example("skimage", "data/coffee.png", "Make the saucer green"),
    "cheetah": Example("gradio", "media_assets/images/cheetah.jpg", "Remove the cheetah"),
    "astronaut": Example("skimage", "data/astronaut.png", "Remove the background"),
    "chelsea": Example("skimage", "data/chelsea.png", 'Add the text "Chelsea"'),
    "planet": Example("gradio", "media_assets/videos/b.mp4", "Make the planet red"),
}


def find_example(name: str) -> Example:
    if name not in EXAMPLES:
        raise UserError(f"There is no example {name!r}.")
    return EXAMPLES[name]
