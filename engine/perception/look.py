"""What the models make of one frame. Each is run at most once, and only if needed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from torch import Tensor

from engine.geometry import Box
from engine.media import Frame, Size
from engine.perception import detector, recogniser, things
from engine.perception.open_detector import Proposals
from engine.perception.stir import Stir

SURE = 0.9  # a chance from the detector that needs no second opinion
LIKELY = 0.7
ENOUGH_EVIDENCE = 0.6
EXPECTED = 1.1  # the log odds in favour of a thing that is usually there, as a shirt is on a person
RIVALS = 4
SECOND_OPINIONS = 3  # boxes that the recogniser is asked about, for one object
MOST_OBJECTS = 16


@dataclass(frozen=True)
class Sighting:
    box: Box
    label: str
    chance: float

    @property
    def noun(self) -> str:
        return self.label.rpartition(" ")[2]

    @property
    def prominence(self) -> float:
        return self.chance**2 * self.box.area**0.5


class Look:
    def __init__(self, frame: Frame, later: Frame | None = None) -> None:
        """In a clip, `later` is a frame of the same shot a moment away."""
        self.frame, self._later = frame, later
        self.size: Size = frame.shape[1], frame.shape[0]
        self.whole = Box(0, 0, *self.size)
        self._embeddings: dict[Box, Tensor] = {}

    @cached_property
    def _detections(self) -> detector.Detections:
        return detector.detect(self.frame)

    @cached_property
    def _proposals(self) -> Proposals:
        return Proposals(self.frame)

    @cached_property
    def _stir(self) -> Stir | None:
        return None if self._later is None else Stir(self.frame, self._later)

    def prominence(self, sighting: Sighting) -> float:
        """In a clip, "the car" is the one that drives, not one that is parked."""
        return sighting.prominence * (1 + self._stir.within(sighting.box) if self._stir else 1)

    def everything(self, least: float = SURE) -> list[Sighting]:
        """All that the detector can name, the most prominent first."""
        labels = detector.labels()
        chances = self._detections.chances[:, list(labels.values())]
        found = [
            Sighting(box, list(labels)[row.argmax()], float(row.max()))
            for box, row in zip(self._detections.boxes, chances, strict=True)
            if row.max() >= least
        ]
        return sorted(_distinct(found), key=lambda sighting: -sighting.prominence)

    def detected(self, noun: str, least: float) -> list[Sighting] | None:
        """The detector's boxes for `noun`, or None if it has no such class."""
        classes = [index for label, index in detector.labels().items() if label in things.meanings(noun)]
        if not classes:
            return None
        chances = self._detections.chances[:, classes].sum(1)
        boxes = self._detections.boxes
        return [Sighting(boxes[i], noun, float(chances[i])) for i in np.argsort(-chances) if chances[i] >= least]

    def sightings(self, noun: str, several: bool = False, prior: float = 0) -> list[Sighting]:
        """Every `noun` in the frame. `several` looks harder for ones beyond the best. `prior` is in log odds."""
        detected = self.detected(noun, least=0.02)
        if detected and detected[0].chance >= SURE:
            return _distinct([sighting for sighting in detected if sighting.chance >= LIKELY])
        return _distinct(self._weighed(noun, detected, SECOND_OPINIONS * (3 if several else 1), prior))

    def embedding(self, box: Box) -> Tensor:
        if box not in self._embeddings:
            self._embeddings[box] = recogniser.embed_boxes(self.frame, [box])
        return self._embeddings[box]

    def likeness(self, box: Box, phrases: list[str]) -> np.ndarray:
        return recogniser.likeness(self.embedding(box), phrases)[0]

    def _weighed(self, noun: str, detected: list[Sighting] | None, count: int, prior: float) -> list[Sighting]:
        """Candidates from both detectors, judged on what all three models say of each.

        The weights are those of a logistic regression for presence, fitted on COCO photos.
        """
        boxes = self._proposals.boxes
        scores = self._proposals.logits((noun,))[:, 0]
        others = tuple(label for label in detector.labels() if label not in things.meanings(noun))
        other_scores = self._proposals.logits(others)
        proposed = [Sighting(boxes[i], noun, _sigmoid(scores[i])) for i in np.argsort(-scores)[: 8 * count]]
        candidates = _distinct(proposed)[:count]
        candidates += [sighting for sighting in (detected or [])[: count - 1] if sighting.chance >= 0.15]
        found = []
        for box in (candidate.box for candidate in candidates):
            overlaps = np.array([box.iou(other) for other in boxes])
            nearest = int(np.argmax(np.where(overlaps >= min(0.6, overlaps.max()), scores, -np.inf)))
            chance = max((s.chance for s in detected or [] if s.box.iou(box) > 0.5), default=0.005)
            if scores[nearest] < -4.5 and chance < 0.5:  # the recogniser could not save it
                continue
            rivals = [others[i] for i in np.argsort(-other_scores[nearest])[:RIVALS]]
            own, *rival = self.likeness(box, [noun, *rivals])
            evidence = 4.85 + 1.37 * scores[nearest] + 0.17 * own + 0.27 * min(own - max(rival), 6)
            if detected is not None:
                evidence = 0.6 * evidence + 0.42 * np.log(chance / (1 - chance)) + 0.9
            if evidence + prior >= ENOUGH_EVIDENCE:
                found.append(Sighting(box, noun, _sigmoid(evidence)))
        return found


def _sigmoid(logit: float) -> float:
    return float(1 / (1 + np.exp(-logit)))


def _distinct(sightings: list[Sighting]) -> list[Sighting]:
    """The likeliest first, without second boxes on the same object."""
    kept: list[Sighting] = []
    for sighting in sorted(sightings, key=lambda sighting: -sighting.chance):
        repeats = (other.label == sighting.label and _same_object(other.box, sighting.box) for other in kept)
        if min(sighting.box.width, sighting.box.height) >= 2 and not any(repeats):
            kept.append(sighting)
    return kept


def _same_object(one: Box, other: Box) -> bool:
    nested = one.meet(other).area > 0.95 * min(one.area, other.area)
    return one.iou(other) > (0.5 if nested else 0.6)
