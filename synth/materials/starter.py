"""A small library made from the sample media of installed packages. It needs no model and no network."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from pydantic import BaseModel

from assets import ASSETS
from engine.errors import UserError
from engine.files import file_digest, read_toml
from engine.media import flatten, read
from engine.progress import Progress
from synth.materials.cutouts import from_cutout
from synth.materials.excerpt import Excerpt, read_excerpt
from synth.materials.fingerprints import fingerprint
from synth.materials.intake import Intake
from synth.materials.library import Library
from synth.materials.records import BACKGROUND, FOUND, NewObject, NewPhoto

FOLDER = ASSETS / "starter"


class _Sample(BaseModel):
    file: str  # a package, and a path in it
    licence: str
    caption: str = ""
    name: str = ""  # of its one object, whose outline is the same in every frame
    detail: str = ""
    others: list[str] = []
    alone: bool = False  # only the object is kept
    backdrop: bool = False
    tint: tuple[float, float, float] = (1, 1, 1)

    @property
    def path(self) -> Path:
        package, _, inside = self.file.partition("/")
        spec = find_spec(package)  # without importing it, which takes Gradio seconds
        if not (spec and spec.origin and (path := Path(spec.origin).parent / inside).is_file()):
            raise UserError(f"The sample {self.file} is not installed. Reinstall DreamVE Studio.")
        return path


class _Starter(BaseModel):
    samples: list[_Sample]


def add_starter(library: Library, progress: Progress) -> Intake:
    intake, samples = Intake(), read_toml(FOLDER / "starter.toml", _Starter).samples
    for sample in progress.over(samples, "Adding the starter materials", len(samples)):
        digest = file_digest(sample.path).hex()
        if library.origin_of(digest):
            intake.known += 1
            continue
        photo = _material(sample)
        library.add(digest, sample.path.name, photo, fingerprint(photo.frames))
        intake.count(photo)
    return intake


def _material(sample: _Sample) -> NewPhoto:
    excerpt = read_excerpt(sample.path)
    frames = [cv2.transform(flatten(frame), np.diag(sample.tint)) for frame in excerpt.frames]
    photo = NewPhoto(
        frames, BACKGROUND, (), sample.others, sample.caption, sample.licence, excerpt.rate, sample.backdrop
    )
    if not sample.name:
        return photo
    mask = np.ascontiguousarray(read(FOLDER / f"{sample.name}.png").first()[..., 0])
    if sample.alone:
        cutout = from_cutout(Excerpt([np.dstack([frames[0], mask])], 0), sample.name)
        photo = replace(cutout, licence=sample.licence)
    else:
        photo = replace(photo, origin=FOUND)
    return replace(photo, objects=[NewObject(sample.name, [mask] * len(frames), True, sample.detail)])
