"""Where things go: added objects, moved ones, copies and lettering. All in the footage's pixels."""

import cv2
import numpy as np

from engine.errors import Beyond
from engine.geometry import Box, Selection
from engine.language.steps import Place, Relation
from engine.layers.operations import cut_sides
from engine.media import Size, fit_within, resize
from engine.perception import things
from engine.perception.finder import NotFound, find
from engine.perception.look import Look

_SHARES = {"left": 0.2, "right": 0.8, "top": 0.2, "bottom": 0.8}


def floats(place: Place | None) -> bool:
    """Whether something put there rests on nothing."""
    if place is None:
        return False
    overhead = place.anchor is not None and things.is_a(place.anchor.noun, "overhead")
    return overhead or "top" in (place.side, place.level) or place.relation == "above"


def boxes_for_new(
    look: Look, noun: str | None, shape: Size, count: int, place: Place | None, selection: Selection | None
) -> list[Box]:
    """Boxes with the proportions of `shape`, at a plausible scale, and clear of what is there."""
    if selection and selection.box:
        slot = selection.box.width / count
        scale = min(slot / shape[0], selection.box.height / shape[1])
        lefts = (selection.box.left + slot * (number + 0.5) for number in range(count))
        return [Box.standing_at(x, selection.box.bottom, scale * shape[0], scale * shape[1]) for x in lefts]
    anchor = anchor_box(look, place) if not selection else None
    scale = _longer_side(look, noun, anchor, place) / max(shape)
    width, height = scale * shape[0], scale * shape[1]
    boxes: list[Box] = []
    for _ in range(count):
        if selection:
            x, y, _ = next(point for point in selection.points if point.inside)
            boxes.append(Box.standing_at(x + 1.05 * width * len(boxes), y + height / 2, width, height))
        else:
            boxes.append(_clearest(look, _spots(look.size, width, height, place, anchor), boxes))
    return boxes


def anchor_box(look: Look, place: Place | None) -> Box | None:
    """The box of the thing that a place is relative to. Ground and sky have none, and need none."""
    if place is None or place.anchor is None:
        return None
    noun = place.anchor.noun
    if things.is_a(noun, "overhead") or (things.is_a(noun, "ground") and place.relation in ("on", "in")):
        return None
    try:
        return find(look, place.anchor)[0].box
    except NotFound:
        raise NotFound(f"Found no {place.anchor.phrase} to go by. Click where it should go instead.") from None


def offset_for_move(look: Look, box: Box, place: Place) -> tuple[float, float]:
    width, height = look.size
    if place.anchor:
        goal = _clearest(look, _spots(look.size, box.width, box.height, place, anchor_box(look, place)), [], box)
        right, down = goal.left - box.left, goal.top - box.top
    elif place.side == "middle":
        right, down = (
            width / 2 - box.centre[0],
            0.0 if "bottom" in cut_sides(box, look.size) else height / 2 - box.centre[1],
        )
    else:
        room = {"left": -box.left, "right": width - box.right, "top": -box.top, "bottom": height - box.bottom}
        reach = 1.0 if place.level else {"slight": 0.07, None: 0.2, "far": 1.0}[place.reach]
        sides = {place.side, place.level}
        right, down = (
            sum(np.clip(0.95 * room[side], -reach * length, reach * length) for side in pair if side in sides)
            for pair, length in ((("left", "right"), width), (("top", "bottom"), height))
        )
    if max(abs(right), abs(down)) < 0.01 * max(look.size):
        raise Beyond("It cannot go any further that way without leaving the picture.")
    return float(right), float(down)


def offsets_for_copies(look: Look, box: Box, count: int, place: Place | None) -> list[tuple[float, float]]:
    """Level with the original, where the same size is plausible, unless a place is named."""
    if place:
        spots = _spots(look.size, box.width, box.height, place, anchor_box(look, place))
    else:
        xs = np.linspace(0.35 * box.width, look.size[0] - 0.35 * box.width, 40)
        spots = [
            Box.standing_at(x, box.bottom, box.width, box.height)
            for x in sorted(xs, key=lambda x: abs(x - box.centre[0]))
        ]
    taken = [box]
    for _ in range(count):
        free = [spot for spot in spots if all(spot.meet(other).area < 0.55 * spot.area for other in taken)]
        if not free:
            raise Beyond("There is no room in the picture for that many. Make it smaller first.")
        taken.append(_clearest(look, free, taken))
    return [(spot.left - box.left, spot.top - box.top) for spot in taken[1:]]


def box_for_text(look: Look, place: Place | None, selection: Selection | None) -> Box:
    width, height = look.size
    if selection and selection.box:
        return selection.box.within(look.size)
    if selection:
        x, y, _ = next(point for point in selection.points if point.inside)
        return _inside(Box.standing_at(x, y + 0.05 * height, 0.5 * width, 0.1 * height), look.size)
    place = place or Place("bottom")
    if anchor := anchor_box(look, place):
        spots = _spots(look.size, 0.8 * anchor.width, min(0.3 * anchor.height, 0.12 * height), place, anchor)
        on_it = Box.standing_at(
            anchor.centre[0], anchor.centre[1] + spots[0].height / 2, spots[0].width, spots[0].height
        )
        return on_it if place.relation in ("on", "in") else _clearest(look, spots, [])
    level = "top" if floats(place) else place.level or place.side or "bottom"
    x = {"left": 0.25, "right": 0.75}.get(place.side or "", 0.5)
    bottom = {"top": 0.17, "bottom": 0.95}.get(level, 0.56)
    return Box.standing_at(x * width, bottom * height, (0.86 if x == 0.5 else 0.42) * width, 0.12 * height)


def _longer_side(look: Look, noun: str | None, anchor: Box | None, place: Place | None) -> float:
    """From the size in the picture of something whose real size is known."""
    frame = min(look.size)
    rulers = [(sighting.box, things.usual_size(sighting.label)) for sighting in look.everything()[:5]]
    if anchor and place and place.anchor and things.usual_size(place.anchor.noun):
        rulers = [(anchor, things.usual_size(place.anchor.noun))]
    per_metre = [max(box.width, box.height) / metres for box, metres in rulers if metres]
    metres = things.usual_size(noun) if noun else None
    side = metres * float(np.median(per_metre)) if metres and per_metre else 0.3 * frame
    if anchor and place and place.relation in ("on", "in"):
        side = min(side, 0.7 * max(anchor.width, anchor.height))
    distance = 0.55 if place and (place.depth == "back" or floats(place)) else 1.0
    return float(np.clip(side, 0.14 * frame, 0.6 * frame)) * distance


def _spots(size: Size, width: float, height: float, place: Place | None, anchor: Box | None) -> list[Box]:
    """Candidate boxes that agree with the place, the most natural first."""
    place = place or Place()
    if anchor and place.anchor and place.relation:
        surface = things.is_a(place.anchor.noun, "surface")
        feet = _feet_by(anchor, place.relation, width, height, surface)
    else:
        xs = [_SHARES[place.side] + nudge for nudge in (0, -0.07, 0.07)] if place.side in ("left", "right") else None
        xs = xs or ([0.5] if place.side == "middle" else [0.5, 0.35, 0.65, 0.2, 0.8])
        if floats(place):
            ys = [0.05 * size[1] + height, 0.13 * size[1] + height]
        elif place.side == "middle":
            ys = [(size[1] + height) / 2]
        else:
            ys = [share * size[1] for share in ((0.62, 0.7) if place.depth == "back" else (0.9, 0.96, 0.82))]
        feet = [(x * size[0], y) for y in ys for x in xs]
    return [_inside(Box.standing_at(x, y, width, height), size) for x, y in feet]


def _feet_by(anchor: Box, relation: Relation, width: float, height: float, surface: bool) -> list[tuple[float, float]]:
    x, y = anchor.centre
    across = [x + share * anchor.width for share in (0, -0.15, 0.15, -0.3, 0.3)]
    left = [(anchor.left - gap * width, anchor.bottom) for gap in (0.55, 0.9, 1.6)]
    right = [(anchor.right + gap * width, anchor.bottom) for gap in (0.55, 0.9, 1.6)]
    match relation:
        case "on" if surface:
            return [(at, anchor.top + share * anchor.height) for share in (0.55, 0.4, 0.7) for at in across]
        case "on":
            return [(at, anchor.top + 0.12 * height) for at in across[:3]]
        case "in":
            return [(at, y + height / 2) for at in across[:3]]
        case "above":
            return [(at, anchor.top - 0.2 * height) for at in across]
        case "below":
            return [(at, anchor.bottom + height) for at in across]
        case "in front of":
            return [(at, anchor.bottom + 0.25 * height) for at in across]
        case "behind":
            raise Beyond("It can put things on, beside, above, below or in front of an object, but not behind it.")
        case "left of":
            return left
        case "right of":
            return right
        case _:
            return [foot for pair in zip(right, left, strict=True) for foot in pair]


def _inside(box: Box, size: Size) -> Box:
    right = max(-box.left, 0) + min(size[0] - box.right, 0)
    return box.moved(right, max(-box.top, 0) + min(size[1] - box.bottom, 0))


def _clearest(look: Look, spots: list[Box], taken: list[Box], ignored: Box | None = None) -> Box:
    """The spot that covers the fewest objects and the least detail; the earlier of two alike."""
    objects = [
        s.box
        for s in look.everything()
        if not things.is_a(s.label, "surface") and not (ignored and s.box.iou(ignored) > 0.6)
    ]
    small = fit_within(look.size, 128)
    detail = np.abs(cv2.Laplacian(cv2.cvtColor(resize(look.frame, small), cv2.COLOR_RGB2GRAY), cv2.CV_32F))

    def cost(rank: int) -> float:
        spot = spots[rank]
        covered = sum(spot.meet(box).area / min(spot.area, box.area) for box in objects + 3 * taken)
        busy = detail[spot.rescaled(look.size, small).grown(1).within(small).window].mean() / (detail.mean() + 1)
        return covered + 1 - spot.within(look.size).area / spot.area + 0.3 * busy + 0.15 * rank / len(spots)

    return spots[min(range(len(spots)), key=cost)]
