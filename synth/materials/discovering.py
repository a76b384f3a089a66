"""Finding the objects that an annotated photo has no mask for, with the models that the `layers` editor uses."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np

from engine.geometry import Box
from engine.layers.scene import Layer, coverage
from engine.media import Mask, fit_within, resize
from engine.perception import detector, things
from engine.perception.footage import STILL_SIDE
from engine.perception.look import Look
from engine.perception.open_detector import Proposals
from engine.perception.segmenter import CloseUp
from engine.progress import Progress
from synth.materials.cutting import CONFIDENT, LEAST_FIT, SMALLEST_SIDE, best_reading
from synth.materials.library import Library, StoredObject, StoredPhoto
from synth.materials.naming import CLEAR_LEAD, RECOGNISED
from synth.materials.records import NewObject
from synth.materials.spotting import MOST_PROPOSALS, RIVALS, vocabulary

_LISTS = "names", "fixtures", "surroundings"
PROPOSED = -3.3  # the least logit from the open detector
MOST_TRIES = 5  # in a photo
MOST_SHARED = 0.2  # of a new mask, with those that the photo has


def discover(library: Library, progress: Progress) -> tuple[int, int]:
    """Search each annotated photo once. Returns how many objects were found, and in how many photos searched."""
    own: dict[int, list[StoredObject]] = {}
    for stored in library.objects():
        own.setdefault(stored.photo, []).append(stored)
    photos, count = library.unsearched(), 0
    for photo in progress.over(photos, "Looking for more objects", len(photos)):
        found, others = _search(library, photo, own.get(photo.id, []))
        library.add_discovered(photo.id, found, others)
        count += len(found)
    return count, len(photos)


def _search(library: Library, photo: StoredPhoto, own: list[StoredObject]) -> tuple[list[NewObject], list[str]]:
    """The new objects, and a name for each of their namesakes that was seen but could not be cut out."""
    look = Look(resize(library.photo_pixels(photo.id), fit_within(photo.size, STILL_SIDE)))
    boxes = [stored.box.rescaled(photo.size, look.size) for stored in own]
    candidates = list(_candidates(look, boxes))
    promising = [(box, names) for box, names in candidates if box.area >= SMALLEST_SIDE**2]
    if not promising:
        return [], []
    view, taken, found = CloseUp(look.frame), resize(_masked(library, photo, own), look.size), []
    for box, names in islice(promising, MOST_TRIES):
        mask, rating, sharpness = best_reading(view, box)
        if rating + sharpness < CONFIDENT or Box.around(mask).iou(box) < LEAST_FIT:
            continue
        if cv2.countNonZero(cv2.min(mask, taken) >> 7) > MOST_SHARED * cv2.countNonZero(mask >> 7):
            continue
        likeness = look.likeness(box, names)
        if likeness[0] >= max(RECOGNISED - CLEAR_LEAD, likeness.max() - CLEAR_LEAD):
            taken = cv2.max(taken, mask)
            # Nobody has checked what stands in front of it, so it is edited in place and never pasted.
            found.append(NewObject(names[0], [resize(mask, photo.size)], whole=False))
    kept = Counter(new.name for new in found)
    return found, list((Counter(names[0] for _, names in candidates if names[0] in kept) - kept).elements())


def _candidates(look: Look, known: list[Box]) -> Iterator[tuple[Box, list[str]]]:
    """The likeliest first, each with its name and then what else it may be. COCO's classes are left to COCO."""
    labelled = detector.labels()
    names = tuple(dict.fromkeys([*labelled, *(name for key in _LISTS for name in vocabulary()[key])]))
    proposals = Proposals(look.frame)
    logits, seen = proposals.logits(names), list(known)
    for index in np.argsort(-logits.max(1))[: 2 * MOST_PROPOSALS]:
        box, ranked = proposals.boxes[index], [names[i] for i in np.argsort(-logits[index])[: RIVALS + 1]]
        is_new = ranked[0] not in labelled and all(box.iou(other) < 0.5 for other in seen)
        if logits[index].max() >= PROPOSED and box.area and is_new:
            seen.append(box)
            yield box, ranked


def _masked(library: Library, photo: StoredPhoto, own: list[StoredObject]) -> Mask:
    """All that has a mask, except surfaces, whose masks take in what lies on them."""
    masks = [(library.alpha(stored.id), stored.box) for stored in own if not things.is_a(stored.name, "surface")]
    return coverage(tuple(Layer(mask, mask, int(box.left), int(box.top)) for mask, box in masks), photo.size)
