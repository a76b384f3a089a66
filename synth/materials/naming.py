"""An object's brief caption: a name that two models agree on."""

import re

import numpy as np

from engine.language.colours import COLOUR_WORDS
from engine.language.inflection import singular
from engine.media import Frame
from engine.perception import captioner, detector, things
from engine.perception.look import Look
from synth.materials.spotting import Spot

# In the recogniser's logits.
RECOGNISED = -7.0  # a detected object, cut out: fragments score less
CONVINCING = -4.0  # any other
OVERRULES = 3.0  # the lead over a detected name that makes the detector wrong
CLEAR_LEAD = 1.0


def agreed_name(look: Look, spot: Spot, alone: Look) -> str | None:
    """None where the models disagree, or the object, cut out and `alone`, does not look like the thing."""
    names = [spot.label, *spot.rivals]

    def scores() -> np.ndarray:
        return (look.likeness(spot.box, names) + alone.likeness(alone.whole, names)) / 2

    own, *rival = scores()
    if spot.detected and max(rival) < own + OVERRULES:
        person = spot.label == "person"  # captions seldom call anyone that, so the recogniser rates it low
        return spot.label if person or alone.likeness(alone.whole, [spot.label])[0] >= RECOGNISED else None
    if max(own, *rival) < CONVINCING - OVERRULES:
        return None
    if (said := free_name(alone.frame)) and said not in names:
        names.append(said)
    (best, name), (second, _) = sorted(zip(scores(), names, strict=True), reverse=True)[:2]
    witnessed = name == said or name == spot.label or best >= second + OVERRULES
    convincing = min(best, alone.likeness(alone.whole, [name])[0]) >= CONVINCING
    return name if witnessed and convincing and (name == said or best >= second + CLEAR_LEAD) else None


def free_name(cutout: Frame) -> str:
    """What the captioner calls it, as one of the detector's names if it is another word for one. May be empty."""
    answer = captioner.ask([cutout], "What is this object? Answer with its name only.", "It is a", 6, stop=".,\n")
    words = re.split(r"[.,\n]| (?:with|on|in|that|and|\w+ing)\b", answer.lower())[0].split()
    words = [word for word in words if word not in COLOUR_WORDS or word == words[-1]]
    if not 1 <= len(words) <= 3 or not all(word.isalpha() for word in words):
        return ""
    name = singular(" ".join(words))
    known = (meant for tail in (name, singular(words[-1])) for meant in things.meanings(tail)[:2])
    return next((meant for meant in known if meant in detector.labels()), name)


def recognised_name(cutout: Frame) -> str:
    """The captioner's name for an object that is already cut out, if the recogniser agrees. May be empty."""
    name, look = free_name(cutout), Look(cutout)
    return name if name and look.likeness(look.whole, [name])[0] >= RECOGNISED else ""
