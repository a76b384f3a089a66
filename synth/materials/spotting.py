"""What is in a picture, when nobody has said what to look for."""

import tomllib
from dataclasses import dataclass
from functools import cache

import numpy as np

from assets import ASSETS
from engine.files import read_text
from engine.geometry import Box
from engine.perception import detector
from engine.perception.look import Look
from engine.perception.open_detector import Proposals

SEEN, SURE = 0.5, 0.85  # chances from the detector
PROPOSED = -2.6  # the least logit from the open detector
MOST_PROPOSALS, RIVALS = 24, 4


@dataclass(frozen=True)
class Spot:
    box: Box
    label: str
    rivals: tuple[str, ...]  # what else it may be
    detected: bool  # by the detector, and with confidence. Otherwise the label is a guess.
    salience: float


@cache
def vocabulary() -> dict[str, list[str]]:
    return tomllib.loads(read_text(ASSETS / "prompts" / "materials.toml"))


def spot(look: Look) -> list[Spot]:
    """The detector's objects, and the open detector's where it adds any. The most salient come first."""
    names = tuple(dict.fromkeys([*detector.labels(), *vocabulary()["names"]]))
    proposals = Proposals(look.frame)
    logits = proposals.logits(names)
    strength = logits.max(1)

    def guesses(index: int) -> tuple[str, ...]:
        return tuple(names[i] for i in np.argsort(-logits[index])[: RIVALS + 1])

    def salience(box: Box, chance: float) -> float:
        off_centre = np.hypot(*(np.divide(box.centre, look.size) - 0.5))
        return float(chance * (box.area / look.whole.area) ** 0.5 * (1 - off_centre))

    spots: list[Spot] = []
    for sighting in sorted(look.everything(least=SEEN), key=lambda sighting: -sighting.chance):
        overlaps = np.array([sighting.box.iou(box) for box in proposals.boxes])
        nearest = int(np.argmax(np.where(overlaps >= min(0.6, overlaps.max()), strength, -np.inf)))
        rivals = tuple(name for name in guesses(nearest) if name != sighting.label)
        weight = salience(sighting.box, sighting.chance)
        spots.append(Spot(sighting.box, sighting.label, rivals, sighting.chance >= SURE, weight))
    for index in map(int, np.argsort(-strength)[:MOST_PROPOSALS]):
        box, (label, *others) = proposals.boxes[index], guesses(index)
        if strength[index] >= PROPOSED and box.area and all(box.iou(known.box) < 0.5 for known in spots):
            spots.append(Spot(box, label, tuple(others), False, salience(box, 0.6)))
    return sorted(spots, key=lambda one: -one.salience)
