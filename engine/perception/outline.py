"""From a box or clicks to an object's mask."""

import cv2

from engine.errors import Refusal
from engine.geometry import Box, Point, Selection
from engine.layers.spread import grow, tidied
from engine.media import Mask
from engine.perception import things
from engine.perception.look import Look, Sighting
from engine.perception.segmenter import CloseUp

MOST_CLOSE_UPS = 3  # more objects than this share one view


def outline_sightings(look: Look, sightings: list[Sighting]) -> list[Mask]:
    boxes = [sighting.box for sighting in sightings]
    shared = CloseUp.of(look.frame, Box.join(*boxes)) if len(boxes) > MOST_CLOSE_UPS else None
    return [_outline(look, shared or CloseUp.of(look.frame, sighting.box), sighting) for sighting in sightings]


def _outline(look: Look, view: CloseUp, sighting: Sighting) -> Mask:
    """A box around a sofa also holds whoever sits on it, and SAM 2 often takes in both. Passengers do belong."""
    box = sighting.box
    mask = _filling(view, box)
    if things.is_a(sighting.label.rpartition(" ")[2], "carrier"):
        return mask
    for other in look.everything():
        within = other.box.meet(box).area > max(0.6 * other.box.area, 0.08 * box.area)
        if within and other.box.iou(box) < 0.8 and things.is_a(other.label, "creature"):
            rest = cv2.subtract(mask, grow(_filling(view, other.box), 0))
            if cv2.countNonZero(rest) > 0.25 * cv2.countNonZero(mask):
                mask = tidied(cv2.min(rest, cv2.dilate(cv2.morphologyEx(rest, cv2.MORPH_OPEN, None), None)))
    return mask


def outline_selection(look: Look, selection: Selection, noun: str | None) -> Mask:
    """`noun` settles whether a click means a part or the whole: the shirt, or the person in it."""
    box = selection.box.within(look.size) if selection.box else _clicked(look, selection.points, noun)
    mask = _filling(CloseUp.of(look.frame, box), box, selection.points)
    if mask.max() < 128:
        raise Refusal("Could not make out an object there. Click nearer its middle, or draw a box around it.")
    return mask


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
    return max(view.outlines(box, points), key=lambda one: one.sharpness + 0.3 * Box.around(one.mask).iou(box)).mask
