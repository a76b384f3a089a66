"""From a box or clicks to an object's mask."""

import cv2
import numpy as np

from engine.errors import Refusal
from engine.geometry import Box, Point, Selection
from engine.media import Mask
from engine.perception.look import Look
from engine.perception.segmenter import CloseUp

MOST_CLOSE_UPS = 3  # more objects than this share one view


def outline_boxes(look: Look, boxes: list[Box]) -> list[Mask]:
    shared = CloseUp.of(look.frame, Box.join(*boxes)) if len(boxes) > MOST_CLOSE_UPS else None
    return [_filling(shared or CloseUp.of(look.frame, box), box) for box in boxes]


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
    readings = [(Box.around(tidied(mask)), rating) for mask, rating in CloseUp(look.frame).outlines(points=points)]
    best = max(rating for _, rating in readings)
    clicks = Box.join(*(Box(point.x, point.y, point.x, point.y) for point in inside)).grown(2)
    boxes = [box for box, rating in readings if box.area and rating >= best - (0.5 if noun else 0.2)] or [clicks]
    return max(boxes, key=lambda box: look.likeness(box, [noun])[0] if noun else box.area)


def _filling(view: CloseUp, box: Box, points: tuple[Point, ...] = ()) -> Mask:
    """The reading that SAM 2 rates well and that reaches the box's sides, as the whole object would."""
    readings = [(tidied(mask), rating) for mask, rating in view.outlines(box, points)]
    return max(readings, key=lambda reading: reading[1] + Box.around(reading[0]).iou(box) + _fullness(reading[0], box))[
        0
    ]


def _fullness(mask: Mask, box: Box) -> float:
    return 0.3 * cv2.countNonZero(mask >> 7) / max(box.area, 1)


def tidied(mask: Mask) -> Mask:
    """Without stray specks and pinholes."""
    window = Box.around(mask).grown(1).within((mask.shape[1], mask.shape[0])).window
    mask = mask.copy()
    part = mask[window]
    area = cv2.countNonZero(part >> 7)
    if not area:
        return np.zeros_like(mask)
    for value, share, pixels in ((0, 0.01, part >> 7), (255, 0.004, 1 - (part >> 7))):
        _, labels, stats, _ = cv2.connectedComponentsWithStats(pixels)
        small = stats[:, cv2.CC_STAT_AREA] < share * area
        small[0] = False
        if small.any():
            part[cv2.dilate(small[labels].view(np.uint8), None) > 0] = value
    part[cv2.dilate(part >> 7, None) == 0] = 0
    part[cv2.erode(part >> 7, None) == 1] = 255
    return mask
