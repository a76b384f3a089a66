"""Reading COCO instance annotations."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pycocotools import mask as rle
from pydantic import BaseModel, FiniteFloat, NonNegativeInt, PositiveInt, ValidationError

from engine.errors import UserError
from engine.files import first_problem, read_text
from engine.media import Mask, Size, resize
from engine.media.faults import MAX_PICTURE_PIXELS
from synth.materials.records import NewObject
from synth.materials.shape import is_whole
from synth.materials.titles import tidy

_BROKEN = "one of its masks has run lengths that do not fit the photo"


class _RunLengths(BaseModel):
    size: tuple[PositiveInt, PositiveInt]
    counts: str | list[NonNegativeInt]


class _Instance(BaseModel):
    image_id: int | str
    category_id: int | str
    segmentation: list[list[FiniteFloat]] | _RunLengths | None = None
    iscrowd: bool = False


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: PositiveInt
    height: PositiveInt
    license: int | str | None = None
    captions: list[str] = []


class _Named(BaseModel):
    id: int | str
    name: str
    supercategory: str | None = None


class _File(BaseModel):
    images: list[_Image]
    annotations: list[_Instance]
    categories: list[_Named]
    licenses: list[_Named] = []


@dataclass(frozen=True)
class CocoPhoto:
    file_name: str
    size: Size
    caption: str
    licence: str
    instances: list[tuple[_Instance, _Named]]

    def annotations(self, size: Size) -> list[NewObject]:
        """The objects' masks for this photo when it is `size`."""
        if abs(size[0] * self.size[1] / (size[1] * self.size[0]) - 1) > 0.02:
            raise UserError(f"its masks were drawn on a picture of another shape, {self.size[0]}×{self.size[1]}")
        if self.size[0] * self.size[1] > MAX_PICTURE_PIXELS:
            raise UserError(f"its stated size, {self.size[0]}×{self.size[1]}, is over the limit")
        masks = ((instance, category, resize(self._mask(instance), size)) for instance, category in self.instances)
        return [
            NewObject(
                name=tidy(category.name.lower().replace("_", " ")),
                masks=[mask],
                whole=not instance.iscrowd and is_whole(mask),
                family=category.supercategory or "",
                crowd=instance.iscrowd,
            )
            for instance, category, mask in masks
            if mask.any()
        ]

    def _mask(self, instance: _Instance) -> Mask:
        width, height = self.size
        shape = instance.segmentation
        if isinstance(shape, _RunLengths):
            runs = {"size": list(shape.size), "counts": shape.counts}
            if shape.size != (height, width):
                raise UserError("one of its masks has another size than the photo")
            if not isinstance(shape.counts, str) and sum(shape.counts) != height * width:
                raise UserError(_BROKEN)
            encoded = runs if isinstance(shape.counts, str) else rle.frPyObjects(runs, height, width)
        elif polygons := [polygon for polygon in shape or [] if len(polygon) >= 6]:
            # The decoder walks each edge pixel by pixel, however far outside the photo it goes.
            if max(abs(value) for polygon in polygons for value in polygon) > 4 * max(width, height):
                raise UserError("one of its outlines lies far outside the photo")
            encoded = rle.merge(rle.frPyObjects(polygons, height, width))
        elif shape:
            return np.zeros((height, width), np.uint8)
        else:
            raise UserError("one of its objects has a box but no mask")
        try:
            return np.ascontiguousarray(rle.decode(encoded)) * 255
        except ValueError:
            raise UserError(_BROKEN) from None


def read_coco(path: Path) -> list[CocoPhoto]:
    try:
        coco = _File.model_validate_json(read_text(path))
    except ValidationError as error:
        raise UserError(f"{path.name} is not a COCO instances file: {first_problem(error)}") from None
    categories = {str(category.id): category for category in coco.categories}
    if nameless := [category.id for category in coco.categories if not tidy(category.name)]:
        raise UserError(f"{path.name}: category {nameless[0]} has no name.")
    licences = {str(licence.id): licence.name for licence in coco.licenses}
    instances = defaultdict(list)
    for number, instance in enumerate(coco.annotations, 1):
        if str(instance.category_id) not in categories:
            raise UserError(
                f"{path.name}: annotation {number} has category {instance.category_id}, which is not listed."
            )
        instances[str(instance.image_id)].append((instance, categories[str(instance.category_id)]))
    return [
        CocoPhoto(
            file_name=image.file_name.replace("\\", "/"),
            size=(image.width, image.height),
            caption=tidy(image.captions[0]) if image.captions else "",
            licence=licences.get(str(image.license), ""),
            instances=instances[str(image.id)],
        )
        for image in coco.images
    ]
