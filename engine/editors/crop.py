"""Confining a generative editor to a selected region."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from engine.editors.base import Request, Result, lazily
from engine.errors import Refusal
from engine.geometry import Box
from engine.media import Frame, Mask, Media, with_alpha
from engine.progress import Progress

# As shares of the selected object's longer side.
CONTEXT = 0.5  # of the surroundings, shown to the editor on each side
_MARGIN = 0.04  # kept whole around the object, which seldom keeps its exact outline; the feather is as wide again

_LEAST_EXTENT = 96  # pixels; a smaller object gets the context of one this large
_LEAST_MARGIN = 2


def edit_selection(
    edit: Callable[[Request, Progress], Result],
    request: Request,
    region: Media,
    progress: Progress,
    context: float = CONTEXT,
) -> Result:
    """Run `edit` on one crop that covers `region` in every frame, and blend the region back into the source.

    `region` holds a mask for each frame. The result's own region adds a margin and a feathered edge to it.
    """
    source = request.media
    assert (region.size, len(region)) == (source.size, len(source))
    bounds, extent = _measure(region, progress)
    crop = bounds.grown(round(context * max(extent, _LEAST_EXTENT))).within(source.size)
    margin = max(_MARGIN * extent, _LEAST_MARGIN)
    shown = crop.area / (source.size[0] * source.size[1])
    inner = edit(replace(request, media=_cropped(source, crop), selection=None, frame_share=shown), progress)
    has_alpha = source.has_alpha or inner.media.has_alpha

    def draw() -> Iterator[tuple[Frame, Mask]]:
        for original, selected, edited, changed in zip(
            source.frames(), region.frames(), inner.media.frames(), inner.region.frames(), strict=True
        ):
            if has_alpha:
                original, edited = with_alpha(original), with_alpha(edited)
            frame, mask = original.copy(), np.zeros_like(selected)
            mask[crop.window] = np.where(changed > 0, _feathered(selected[crop.window], margin), 0)
            share = mask[crop.window].astype(np.float32) / 255
            frame[crop.window] = cv2.blendLinear(edited, original[crop.window], share, 1 - share)
            yield frame, mask

    media, blended = lazily(source, draw, has_alpha)
    provenance = replace(inner.provenance, settings={**inner.provenance.settings, "crop": tuple(crop)})
    chosen = tuple(replace(one, box=one.box.moved(crop.left, crop.top)) for one in inner.chosen)
    return replace(inner, media=media, region=blended, provenance=provenance, chosen=chosen)


def _measure(region: Media, progress: Progress) -> tuple[Box, float]:
    """The bounds of the region over all frames, and its longest side in any one."""
    masks = progress.over(region.frames(), "Measuring the selection", len(region))
    boxes = [box for box in (Box.around(mask >> 7) for mask in masks) if box.area]
    if not boxes:
        raise Refusal("Nothing is selected. Click the object or draw a box around it.")
    return Box.join(*boxes), max(max(box.width, box.height) for box in boxes)


def _cropped(media: Media, crop: Box) -> Media:
    def decode(_: object) -> Iterator[Frame]:
        return (np.ascontiguousarray(frame[crop.window]) for frame in media.frames())

    return replace(media, size=(round(crop.width), round(crop.height)), decode=decode)


def _feathered(mask: Mask, margin: float) -> Mask:
    """Whole up to `margin` from the mask, and fading to nothing at twice that."""
    distance = cv2.distanceTransform(1 - (mask >> 7), cv2.DIST_L2, cv2.DIST_MASK_5)
    return (np.clip(2 - distance / margin, 0, 1) * 255).round().astype(np.uint8)
