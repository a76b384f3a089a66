"""Which objects a step acts on, and how to search for them."""

from collections.abc import Callable, Hashable
from dataclasses import replace

from engine.errors import Beyond, Refusal
from engine.geometry import Selection
from engine.language.steps import Kind, Step, Subject
from engine.perception import finder, things
from engine.perception.following import Found, Search, search_for_selection
from engine.perception.footage import Footage
from engine.perception.look import MOST_OBJECTS, Look, Sighting
from engine.perception.outline import outline_sightings

WITHOUT_OBJECTS = {Kind.ADD, Kind.ADD_TEXT, Kind.REMOVE_TEXT, Kind.REPLACE_TEXT}


def wanted_subject(step: Step) -> Subject | None:
    """To change how many there are, all of them must be found."""
    if step.kind == Kind.COUNT and step.subject:
        return replace(step.subject, plural=True, count=None)
    return step.subject


def search_key(step: Step, selection: Selection | None) -> Hashable:
    """Steps with the same key find the same objects."""
    subject = wanted_subject(step)
    bare = step.kind == Kind.RECOLOUR and subject and things.is_a(subject.noun.rpartition(" ")[2], "vessel")
    holding = step.kind == Kind.BACKGROUND and subject and not selection and finder.is_person(subject.phrase)
    return subject, selection, step.kind == Kind.COUNT, subject is None and step.kind, bool(bare), bool(holding)


def selection_for(step: Step, number: int, before: Selection | None) -> Selection | None:
    """A selection stands for the first thing named, and for a later "it"."""
    return before if not number or step.follows or (step.subject is None and step.kind not in WITHOUT_OBJECTS) else None


def search_for(
    step: Step,
    footage: Footage,
    selection: Selection | None,
    outline: Callable[[int, list[Sighting]], Found] | None = None,
) -> Search:
    """A selection overrules the instruction's words for the object. `outline` takes SAM 2's place, in a frame."""
    subject = wanted_subject(step)
    if selection:
        return search_for_selection(footage, selection, subject.noun if subject else None)
    if subject and things.is_a(subject.noun, "expanse"):
        raise Beyond(f"This editor cannot find the {subject.noun} by name. Click it, and run this again.")

    def find(index: int) -> Found:
        look = footage.look(index)
        sightings = finder.find(look, subject) if subject else _unnamed(look, step)
        if step.kind == Kind.BACKGROUND and len(sightings) < MOST_OBJECTS:
            sightings = sightings + finder.held_by(look, sightings)[: MOST_OBJECTS - len(sightings)]
        if outline:
            return outline(index, sightings)
        masks = outline_sightings(look, sightings, contents=step.kind != Kind.RECOLOUR)
        return [(sighting.label, mask) for sighting, mask in zip(sightings, masks, strict=True)]

    open_ended = subject is not None and subject.plural and not (subject.count or subject.which)
    return Search(find, several=open_ended and step.kind != Kind.COUNT)


def _unnamed(look: Look, step: Step) -> list[Sighting]:
    if step.kind != Kind.BACKGROUND:
        raise Refusal("Which object? Name it, or click it.")
    return finder.main_subjects(look)
