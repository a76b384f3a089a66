"""Which objects in a frame a subject refers to."""

import math
from collections.abc import Callable
from dataclasses import replace

from engine.errors import Refusal
from engine.geometry import Box
from engine.language.steps import Relation, Subject, Which
from engine.perception import things
from engine.perception.look import EXPECTED, LIKELY, MOST_OBJECTS, Look, Sighting

MISFIT = -2.0  # how far descriptive words may lower the recogniser's logit before they are taken to be false
CLICK_IT = "If it is there, click it or draw a box around it."


class NotFound(Refusal):
    """The subject is not in the frame."""


def find(look: Look, subject: Subject) -> list[Sighting]:
    """The objects meant, the most prominent first. Raises `NotFound`."""
    found = candidates(look, subject)
    wanted = subject.count or (len(found) if subject.plural else 1)
    if len(found) < wanted:
        raise NotFound(f"Found only {len(found)} of the {wanted} asked for ({subject.phrase}). Select each in turn.")
    if subject.level and not subject.plural:
        found = _on_side(look, found, subject.level)
    if subject.which and subject.plural and not subject.count:
        found = _on_side(look, found, subject.which)
    elif subject.which:
        found = sorted(_serious(found, wanted), key=_order(look, subject.which))[:wanted]
    else:
        found = found[:wanted]
    if len(found) > MOST_OBJECTS:
        raise Refusal(f"Found {len(found)} of those; one edit takes at most {MOST_OBJECTS}. Name a side, or select.")
    return found


def candidates(look: Look, subject: Subject) -> list[Sighting]:
    """All that fit the subject's words, whatever its number and position."""
    several = subject.plural or bool(subject.which or subject.anchor) or subject.phrase != subject.noun
    found = _parts(look, subject, subject.part_of) if subject.part_of else look.sightings(subject.noun, several)
    found = _as_described(look, sorted(found, key=look.prominence, reverse=True), subject)
    if found and subject.anchor and subject.relation:
        found = _related(look, found, subject.relation, subject.anchor)
    if not found:
        raise NotFound(_not_found(look, subject))
    return [replace(sighting, label=subject.phrase) for sighting in found]


def main_subjects(look: Look) -> list[Sighting]:
    """What the picture is of: its most prominent object, and others of that kind about as large."""

    def weight(sighting: Sighting) -> float:
        off_centre = math.dist(sighting.box.centre, (look.size[0] / 2, look.size[1] / 2)) / max(look.size)
        setting = things.is_a(sighting.label, "surface")
        return look.prominence(sighting) * (1 - off_centre) * (0.3 if setting else 1)

    found = sorted(look.everything() or look.everything(least=0.3), key=weight, reverse=True)
    if not found:
        raise NotFound("Could not tell what the picture's subject is. Name it, or click it.")
    return [s for s in found if s.label == found[0].label and weight(s) > 0.6 * weight(found[0])][:MOST_OBJECTS]


def is_person(phrase: str) -> bool:
    return "person" in things.meanings(phrase.rpartition(" ")[2])


def held_by(look: Look, holders: list[Sighting]) -> list[Sighting]:
    """What the people among `holders` wear or carry, which would leave holes in them if it were cut away."""
    people = [one.box for one in holders if is_person(one.label)]
    return [
        other
        for other in look.everything(LIKELY)
        if things.is_a(other.label, "portable")
        and any(other.box.meet(box).area > 0.8 * other.box.area and other.box.area < 0.5 * box.area for box in people)
    ]


def fit_of_words(look: Look, box: Box, subject: Subject) -> float:
    """How much better the subject's whole phrase describes the box than its bare noun does."""
    described, bare = look.likeness(box, [subject.phrase, subject.noun])
    return float(described - bare)


def _not_found(look: Look, subject: Subject) -> str:
    other = subject.part_of or subject.anchor
    where = f" {'on' if subject.part_of else subject.relation} the {other.phrase}" if other else ""
    seen = list(dict.fromkeys(things.with_article(sighting.label) for sighting in look.everything()))[:4]
    instead = f" There is {', '.join(seen[:-1])}{' and ' * (len(seen) > 1)}{seen[-1]}." if seen else ""
    return f"Found no {subject.phrase}{where}.{instead} {CLICK_IT}"


def _as_described(look: Look, found: list[Sighting], subject: Subject) -> list[Sighting]:
    fits = dict.fromkeys(found, 0.0)
    if opposite := things.opposite(subject.noun):
        for sighting in found:
            own, other = look.likeness(sighting.box, [subject.noun, opposite])
            fits[sighting] += min(own - other, 2)
    if subject.phrase != subject.noun:
        for sighting in found:
            fits[sighting] += fit_of_words(look, sighting.box, subject)
    # With no good fit, the best passable one; with good ones, those that are nearly as good as the best.
    best = max(fits.values(), default=0)
    least = max(MISFIT, min(best, 1) - 1, best - (4 if subject.plural else 1.5))
    return [sighting for sighting in found if fits[sighting] >= least]


def _parts(look: Look, subject: Subject, owner: Subject) -> list[Sighting]:
    """Things on the owner, looked for close up, and never the owner itself."""
    parts = []
    prior = EXPECTED if is_person(owner.noun) and things.is_a(subject.noun, "personal") else 0
    for whole in find(look, owner):
        around = whole.box.grown(0.12 * whole.box.area**0.5).within(look.size)
        if look.detected(subject.noun, least=1) is None:
            left, top = round(around.left), round(around.top)
            close = Look(look.frame[around.window])
            by_name = (close.sightings(name, subject.plural, prior) for name in things.meanings(subject.noun))
            found = [replace(one, box=one.box.moved(left, top)) for one in next(filter(None, by_name), [])]
        else:
            found = [s for s in look.sightings(subject.noun, several=True) if _gap(s.box, around) == 0]
        parts += [sighting for sighting in found if sighting.box.iou(whole.box) < 0.7]
    return parts


def _gap(one: Box, other: Box) -> float:
    across = max(one.left - other.right, other.left - one.right, 0)
    return math.hypot(across, max(one.top - other.bottom, other.top - one.bottom, 0))


def _related(look: Look, found: list[Sighting], relation: Relation, anchor: Subject) -> list[Sighting]:
    try:
        anchors = [sighting.box for sighting in candidates(look, anchor)]
    except NotFound:
        # Grass, streets and walls have no boxes. They need none where only one object could be meant.
        if len(found) == 1 and look.detected(anchor.noun, least=1) is None and relation != "with":
            return found
        raise

    def distance(sighting: Sighting) -> float:
        box = sighting.box
        fitting = (other for other in anchors if other != box and _holds(relation, box, other))
        return min(
            (_gap(box, other) + 0.1 * math.dist(box.centre, other.centre) for other in fitting), default=math.inf
        )

    return sorted((sighting for sighting in found if distance(sighting) < math.inf), key=distance)


def _holds(relation: Relation, box: Box, anchor: Box) -> bool:
    (x, y), (anchor_x, anchor_y) = box.centre, anchor.centre
    match relation:
        case "left of" | "right of":
            return (x < anchor_x) == (relation == "left of")
        case "above" | "below":
            return (y < anchor_y) == (relation == "above")
        case "on" | "in" | "with":
            return _gap(box, anchor) <= 0.1 * min(box.area, anchor.area) ** 0.5
        case _:
            return True


def _serious(found: list[Sighting], at_least: int) -> list[Sighting]:
    """Without specks in the distance, which "the dog on the left" does not mean."""
    largest = max(sighting.box.area for sighting in found)
    large = [sighting for sighting in found if sighting.box.area >= 0.06 * largest]
    return large if len(large) >= max(at_least, 2) else found


def _order(look: Look, which: Which) -> Callable[[Sighting], float]:
    def key(sighting: Sighting) -> float:
        box = sighting.box
        x, y = box.centre
        return {
            "left": x,
            "right": -x,
            "top": y,
            "bottom": -y,
            "middle": math.dist((x, y), (look.size[0] / 2, look.size[1] / 2)),
            "largest": -box.area,
            "smallest": box.area,
            "front": -box.bottom - box.height,
            "back": box.bottom + box.height,
        }[which]

    return key


def _on_side(look: Look, found: list[Sighting], which: Which) -> list[Sighting]:
    """Those nearer to the named extreme than to the opposite one."""
    key = _order(look, which)
    halfway = (min(map(key, found)) + max(map(key, found))) / 2
    return [sighting for sighting in found if key(sighting) <= halfway]
