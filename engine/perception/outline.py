"""From a box or clicks to an object's mask."""

from typing import NamedTuple

import cv2
import numpy as np

from engine.errors import Refusal
from engine.geometry import Box, Point, Selection
from engine.layers.spread import grow, tidied
from engine.media import Mask
from engine.perception import things
from engine.perception.look import LIKELY, Look, Sighting
from engine.perception.segmenter import CloseUp, Reading

MOST_CLOSE_UPS = 3  # more objects than this share one view
MOST_NEIGHBOURS = 6
UNSURE = 0.7  # a reading's sharpness


def outline_sightings(look: Look, sightings: list[Sighting], contents: bool = True) -> list[Mask]:
    """`contents` says whether the food in a bowl goes with it, as it does for any edit but a change of colour."""
    boxes = [sighting.box for sighting in sightings]
    shared = CloseUp.of(look.frame, Box.join(*boxes)) if len(boxes) > MOST_CLOSE_UPS else None
    return [_outline(look, shared or CloseUp.of(look.frame, one.box), one, contents) for one in sightings]


def _outline(look: Look, view: CloseUp, sighting: Sighting, contents: bool) -> Mask:
    if contents and things.is_a(sighting.noun, "vessel"):
        mask = max((one.mask for one in view.outlines(sighting.box)), key=cv2.countNonZero)
    else:
        mask = _filling(view, sighting.box)
    return as_meant(look, view, sighting, mask, contents)


def as_meant(look: Look, view: CloseUp, sighting: Sighting, mask: Mask, contents: bool) -> Mask:
    """A box around a sofa also holds whoever sits on it, and SAM 2 often takes in both. Passengers do belong."""
    box, noun = sighting.box, sighting.noun
    mask = _with_contents(mask, box) if contents and things.is_a(noun, "vessel") else mask
    if things.is_a(noun, "carrier"):
        return mask
    for other in look.everything(LIKELY):
        within = other.box.meet(box).area > max(0.6 * other.box.area, 0.08 * box.area)
        if within and other.box.iou(box) < 0.8 and things.is_a(other.label, "creature"):
            rest = cv2.subtract(mask, grow(_filling(view, other.box), 0))
            if cv2.countNonZero(rest) > 0.25 * cv2.countNonZero(mask):
                mask = tidied(cv2.min(rest, cv2.dilate(cv2.morphologyEx(rest, cv2.MORPH_OPEN, None), None)))
    return mask


class Neighbours(NamedTuple):
    every: Mask
    apart: Mask  # without those that the object hides, which go on behind it


def outline_neighbours(look: Look, mask: Mask) -> Neighbours:
    """The other objects close to `mask`, but for those that it rests on."""
    own = Box.around(mask)
    near = own.grown(0.6 * own.area**0.5)
    others = [s for s in look.everything() if s.box.meet(near).area and not things.is_a(s.label, "surface")]
    boxes = [sighting.box for sighting in others if sighting.box.iou(own) < 0.6][:MOST_NEIGHBOURS]
    every = apart = np.zeros_like(mask)
    if boxes:
        view = CloseUp(look.frame)
        for other in (cv2.subtract(_filling(view, box), mask) for box in boxes):
            every = cv2.max(every, other)
            points = cv2.findNonZero(other >> 7)
            hull = other if points is None else cv2.fillConvexPoly(other.copy(), cv2.convexHull(points), 255)
            if cv2.countNonZero(cv2.min(hull, mask)) < 0.2 * cv2.countNonZero(mask):
                apart = cv2.max(apart, other)
    return Neighbours(every, apart)


def outline_selection(look: Look, selection: Selection, noun: str | None) -> Mask:
    """`noun` settles whether a click means a part or the whole: the shirt, or the person in it."""
    if noun and things.is_a(noun, "expanse") and not selection.box:
        return _expanse(look, selection.points)
    box = selection.box.within(look.size) if selection.box else _clicked(look, selection.points, noun)
    mask = _filling(CloseUp.of(look.frame, box), box, selection.points)
    if mask.max() < 128:
        raise Refusal("Could not make out an object there. Click nearer its middle, or draw a box around it.")
    return mask


def _expanse(look: Look, points: tuple[Point, ...]) -> Mask:
    """Sky or grass may show in several pieces, so each click adds its own."""
    view, outside = CloseUp(look.frame), tuple(point for point in points if not point.inside)
    pieces = []
    for readings in (view.outlines(points=(point, *outside)) for point in points if point.inside):
        best = max(one.rating for one in readings)
        # The largest reading, short of the one that takes the whole picture for a single thing.
        masks = [one.mask for one in readings if one.rating >= 0.4 * best]
        pieces.append(max(masks, key=lambda mask: (mask.mean() < 0.9 * 255, mask.mean())))
    return np.max(pieces, axis=0)


def _clicked(look: Look, points: tuple[Point, ...], noun: str | None) -> Box:
    inside = [point for point in points if point.inside]
    named = (look.detected(noun, least=0.3) if noun else None) or []
    if under := [s.box for s in named if all(s.box.holds(point.x, point.y) for point in inside)]:
        return min(under, key=lambda box: box.area)
    readings = [(Box.around(one.mask), one.rating) for one in CloseUp(look.frame).outlines(points=points)]
    best = max(rating for _, rating in readings)
    clicks = Box.join(*(Box(point.x, point.y, point.x, point.y) for point in inside)).grown(2)
    boxes = [box for box, rating in readings if box.area and rating >= best - (0.5 if noun else 0.2)] or [clicks]
    return max(boxes, key=lambda box: look.likeness(box, [noun])[0] if noun else box.area)


def _filling(view: CloseUp, box: Box, points: tuple[Point, ...] = ()) -> Mask:
    """The sharpest reading that reaches the box's sides, as the whole object would."""

    def merit(one: Reading) -> float:
        filled = cv2.countNonZero(one.mask >> 7) / max(box.area, 1)
        return one.sharpness + 0.5 * one.rating + 0.3 * Box.around(one.mask).iou(box) + 0.2 * filled

    readings = view.outlines(box, points)
    if max(one.sharpness for one in readings) < UNSURE:  # as a loose box makes it, so its own tighter ones are tried
        tighter = [tight for one in readings if 0.6 < (tight := Box.around(one.mask)).iou(box) < 0.85]
        least = 0.6 * max(one.mask.mean() for one in readings)  # much less is a part of the object
        readings += [one for tight in tighter for one in view.outlines(tight, points) if one.mask.mean() >= least]
    return max(readings, key=merit).mask


def _with_contents(mask: Mask, box: Box) -> Mask:
    """A vessel's mask, and all that it encloses."""
    gap = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3 + 2 * round(0.05 * box.area**0.5),) * 2)
    rims, _ = cv2.findContours(
        cv2.morphologyEx(mask >> 7, cv2.MORPH_CLOSE, gap), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    return cv2.max(mask, cv2.erode(cv2.drawContours(0 * mask, rims, -1, 255, cv2.FILLED), None))
