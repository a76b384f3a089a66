"""Finding room in a setting."""

from collections.abc import Iterable, Sequence
from random import Random

from engine.geometry import Box
from synth.collage.props import Prop
from synth.collage.setting import Setting

MOST_OVERLAP = 0.12  # of the smaller of two props' spots
_TRIES = 7


def overlap(box: Box, others: Iterable[Box]) -> float:
    """The sum of how much the box shares with each of the others, as a share of the smaller."""
    left, top, right, bottom = box
    area, total = (right - left) * (bottom - top), 0.0
    for x0, y0, x1, y1 in others:
        if x0 < right and left < x1 and y0 < bottom and top < y1:
            shared = (min(right, x1) - max(left, x0)) * (min(bottom, y1) - max(top, y0))
            total += shared / min(area, (x1 - x0) * (y1 - y0))
    return total


def is_free(spot: Box, setting: Setting, others: Sequence[Prop]) -> bool:
    """Whether something there is in view from first frame to last, and hardly touches the other props."""
    area = setting.camera.steady_area
    inside = area.left <= spot.left and area.top <= spot.top and spot.right <= area.right and spot.bottom <= area.bottom
    return inside and overlap(spot, (prop.spot for prop in others)) <= MOST_OVERLAP


def clearest(spots: Iterable[Box], setting: Setting, others: Sequence[Prop]) -> Box | None:
    """The free spot that covers least of the photo's own objects."""
    best, least = None, float("inf")
    for spot in spots:
        if is_free(spot, setting, others) and (covered := overlap(spot, setting.obstacles)) < least:
            best, least = spot, covered
            if covered < 0.05:
                break
    return best


def find_spot(
    rng: Random, setting: Setting, others: Sequence[Prop], width: float, height: float, foot: float | None = None
) -> Box | None:
    """Room for something that stands at about the row `foot`, or floats anywhere."""
    area = setting.camera.steady_area.grown(-2)
    highest, lowest = area.top + height, area.bottom
    if foot is not None:
        foot, leeway = min(max(foot, highest), lowest), 0.04 * area.height
        highest, lowest = max(highest, foot - leeway), min(lowest, foot + leeway)
    lefts = (rng.uniform(area.left, area.right - width) for _ in range(_TRIES))
    spots = (Box.standing_at(left + width / 2, rng.uniform(highest, lowest), width, height) for left in lefts)
    spot = clearest(spots, setting, others)
    # Rarely, so that a library of crowded photos still gives pairs.
    tolerant = setting.framing.augmented or rng.random() < 0.1
    return spot if spot and (tolerant or overlap(spot, setting.obstacles) < 0.5) else None
