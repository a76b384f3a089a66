"""A step in plain words, to show how an instruction was understood."""

from engine.language.colours import COLOUR_WORDS
from engine.language.inflection import plural
from engine.language.steps import Kind, Place, Step, Subject

_WHERE = {
    "left": "on the left",
    "right": "on the right",
    "top": "at the top",
    "bottom": "at the bottom",
    "middle": "in the middle",
    "front": "in the foreground",
    "back": "in the background",
}
_DIRECTIONS = {"left": "left", "right": "right", "top": "up", "bottom": "down", "middle": "to the middle"}
_REACHES = {"slight": "slightly", "far": "far", None: ""}
_BACKDROPS = {
    "blur": "Blur the background{}",
    "transparent": "Make the background{} transparent",
    "picture": "Replace the background{} with the reference picture",
}


def _join(*parts: object) -> str:
    return " ".join(str(part) for part in parts if part)


def _where(side: str | None, level: str | None) -> str:
    return f"at the {level} {side}" if level else _WHERE.get(side or "", "")


def _a(phrase: str) -> str:
    return "an" if phrase[0] in "aeiou" else "a"


def describe_subject(subject: Subject | None, of: str = "of") -> str:
    """Such as "the dog on the left". `of` is the word that leads to the whole that it is part of."""
    if subject is None:
        return "the selection"
    rank = subject.which if subject.which in ("largest", "smallest") else ""
    unsaid_colour = subject.colour.name if subject.colour and not COLOUR_WORDS & set(subject.phrase.split()) else ""
    return _join(
        _a(subject.phrase) if subject.count == 1 and not rank else subject.count or "the",
        rank,
        plural(subject.phrase) if subject.plural else subject.phrase,
        unsaid_colour and f"in {unsaid_colour}",
        _where(subject.which, subject.level),
        subject.anchor and f"{subject.relation} {describe_subject(subject.anchor)}",
        subject.part_of and f"{of} {describe_subject(subject.part_of)}",
    )


def _new(new: Subject | None) -> str:
    if new is None:
        return "the object in the reference picture"
    if new.plural:
        return _join(new.count, plural(new.phrase))
    return _join(new.count and _a(new.phrase), new.phrase)


def _place(place: Place | None) -> str:
    if place is None:
        return ""
    anchored = place.anchor and f"{place.relation} {describe_subject(place.anchor)}"
    return _join(anchored, _where(place.side, place.level), _where(place.depth, None))


def _goal(place: Place | None) -> str:
    if place is None or place.side is None:
        return _place(place)
    direction = f"to the {place.level} {place.side}" if place.level else _DIRECTIONS[place.side]
    return _join(_REACHES[place.reach], direction)


def _count(step: Step) -> str:
    subject = step.subject or Subject("copy", "copy")
    amount = step.total if step.total is not None else abs(step.change or 0)
    things = _join(subject.phrase if amount == 1 else plural(subject.phrase), _place(step.place))
    if step.total is not None:
        return f"Show exactly {amount} {things}"
    return f"Add {amount} more {things}" if (step.change or 0) > 0 else f"Remove {amount} {things}"


def _background(step: Step) -> str:
    behind = f" behind {describe_subject(step.subject)}" if step.subject else ""
    if step.backdrop:
        return _BACKDROPS[step.backdrop].format(behind)
    return f"Replace the background{behind} with {step.colour.name if step.colour else _new(step.new)}"


def _written(step: Step) -> str:
    on = step.subject and f"on {describe_subject(step.subject)}"
    return _join(f'"{step.old_text}"' if step.old_text else "the text", on, _place(step.place))


def describe(step: Step) -> str:
    """Such as "Recolour the dog on the left to blue"."""
    subject, colour = describe_subject(step.subject), step.colour and f"in {step.colour.name}"
    match step.kind:
        case Kind.REMOVE:
            return f"Remove {describe_subject(step.subject, of='from')}"
        case Kind.RECOLOUR:
            return _join("Recolour", subject, step.colour and f"to {step.colour.name}")
        case Kind.RESIZE:
            scale = step.scale or 1
            return f"{'Enlarge' if scale > 1 else 'Shrink'} {subject} to {scale:.0%}"
        case Kind.MOVE:
            return _join("Move", subject, _goal(step.place))
        case Kind.COUNT:
            return _count(step)
        case Kind.ADD:
            return _join("Add", _new(step.new), _place(step.place))
        case Kind.REPLACE:
            return f"Replace {subject} with {_new(step.new)}"
        case Kind.BACKGROUND:
            return _background(step)
        case Kind.MASK:
            return _join("Mask", subject, colour)
        case Kind.BOX:
            return _join("Draw a box around", subject, colour)
        case Kind.ADD_TEXT:
            return _join(f'Write "{step.text}"', colour, _place(step.place))
        case Kind.REMOVE_TEXT:
            return f"Remove {_written(step)}"
        case Kind.REPLACE_TEXT:
            return _join(f'Replace {_written(step)} with "{step.text}"', colour)
        case Kind.OTHER:
            return f"Free-form edit: {step.clause}"
        case Kind.NOTHING:
            return f"No change: {step.clause}"
