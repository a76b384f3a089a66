"""Cutting out the salient objects of a frame that are confident and whole."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2

from engine.geometry import Box, mask_iou
from engine.media import Mask
from engine.perception import things
from engine.perception.look import Look
from engine.perception.segmenter import CloseUp, Reading
from engine.progress import Progress
from synth.materials.naming import agreed_name
from synth.materials.shape import is_bitten, is_whole, on_white
from synth.materials.spotting import Spot, vocabulary

SMALLEST_SHARE, SMALLEST_SIDE = 0.006, 40  # of the frame's area; pixels of the object's mean side
CONFIDENT = 1.66  # the least sum of SAM 2's rating of a mask and the mask's sharpness
LEAST_FIT = 0.7  # between the mask's box and the detector's
CRUMBS = 0.02
FULL_BODY = 1.0  # in the recogniser's logits
MOST_TRIES, MOST_NEIGHBOURS = 8, 6


@dataclass(frozen=True, eq=False)
class Cut:
    spot: Spot
    name: str
    mask: Mask


def cut_out(look: Look, spots: list[Spot], progress: Progress) -> Iterator[Cut]:
    """The most salient first. Each costs a second or so, so take only as many as are wanted."""
    kept: list[Mask] = []
    for spot in [spot for spot in spots if _is_promising(look, spot, spots)][:MOST_TRIES]:
        progress.check()
        view = CloseUp.of(look.frame, spot.box)
        mask, rating, sharpness = best_reading(view, spot.box)
        fit = Box.around(mask).iou(spot.box)
        if rating + sharpness < CONFIDENT or fit < LEAST_FIT or not is_whole(mask, CRUMBS):
            continue
        if any(_shared(mask, other) > 0.2 for other in kept) or _is_hidden(view, spot, mask, spots):
            continue
        alone = Look(on_white(look.frame, mask))
        if (name := agreed_name(look, spot, alone)) and not _is_bust(alone, name):
            kept.append(mask)
            yield Cut(spot, name, mask)


def _is_promising(look: Look, spot: Spot, spots: list[Spot]) -> bool:
    box = spot.box
    large = box.area >= max(SMALLEST_SHARE * look.whole.area, SMALLEST_SIDE**2)
    wearers = (other for other in spots if other.label == "person" and other.box.meet(box).area > 0.5 * box.area)
    attached = spot.label in vocabulary()["fixtures"] or (spot.label in vocabulary()["worn"] and any(wearers))
    # Boxes are rough: one side at the edge is left for the mask to settle.
    sides_at_edge = sum(gap <= 1 for gap in (box.left, box.top, look.size[0] - box.right, look.size[1] - box.bottom))
    return large and not attached and sides_at_edge < 2


def best_reading(view: CloseUp, box: Box) -> Reading:
    """A loose box confuses SAM 2, so it is asked again with the box of its own first answer."""

    def merit(reading: Reading) -> float:
        return reading.rating + reading.sharpness + Box.around(reading.mask).iou(box)

    first = max(view.outlines(box), key=merit)
    tight = Box.around(first.mask)
    return max([first, *view.outlines(tight)], key=merit) if 0 < tight.iou(box) < 0.9 else first


def _shared(one: Mask, other: Mask) -> float:
    """As a share of the smaller."""
    return cv2.countNonZero(cv2.min(one, other)) / max(1, min(cv2.countNonZero(one), cv2.countNonZero(other)))


def _is_bust(alone: Look, name: str) -> bool:
    """A counter or a crowd can hide half a body and leave an outline in one piece."""
    if not things.is_a(name, "creature"):
        return False
    part = "upper body of a person, from the waist up" if name == "person" else f"head and neck of a {name}"
    full, partial = alone.likeness(alone.whole, [f"full body of a {name}, head to feet", part])
    return bool(full < partial + (FULL_BODY if name == "person" else -FULL_BODY))


def _is_hidden(view: CloseUp, spot: Spot, mask: Mask, spots: list[Spot]) -> bool:
    """Whether something stands in front of the object, or was cut out with it, as a rider is with a horse."""
    box = spot.box

    def may_be_in_front(other: Spot) -> bool:
        shared = other.box.meet(box).area
        beneath = shared > 0.8 * box.area  # what it stands on or in
        lower = other.box.bottom > box.bottom - 0.15 * box.height or shared > 0.5 * other.box.area
        return other.detected and other.box.iou(box) < 0.8 and shared > 0.05 * box.area and lower and not beneath

    near = [other for other in spots if may_be_in_front(other)][:MOST_NEIGHBOURS]
    masks = [best_reading(view, other.box.meet(view.window)).mask for other in near]
    creatures = (theirs for other, theirs in zip(near, masks, strict=True) if things.is_a(other.label, "creature"))
    merged = not things.is_a(spot.label, "carrier") and any(mask_iou(mask, theirs) > 0.15 for theirs in creatures)
    return merged or is_bitten(mask, masks)
