"""What a picture's caption becomes after an edit."""

import re
from collections.abc import Sequence
from dataclasses import replace

from engine.language.colours import COLOUR_WORDS
from engine.language.inflection import plural
from engine.language.steps import Kind, Step, Subject
from engine.language.writer import write
from engine.media import Frame
from engine.perception import captioner
from engine.perception.things import with_article

_OPENING = re.compile(r"(?:an? )?(?:photo|picture|image|video|clip) of ", re.IGNORECASE)
_LINK_WORD = (
    r"(?:and|with|is|are|on top of|in front of|next to|on|in|at|by|near|beside|behind|under|over|above|from|through"
    r"|against|across|along|around|inside|into)"
)
# What stands between two things in a caption: "a man| riding |a horse", "a cat| is lying on |a bed".
_LINK = re.compile(
    rf"((?:,|(?<!\ba)(?<!\ban)(?<!\bthe) (?:{_LINK_WORD}|\w+ing(?= (?:an?|the|{_LINK_WORD}) ))\b)+ )", re.IGNORECASE
)
_TASK = "Rewrite the caption so that it describes the picture after the edit."
_EXAMPLES = [
    ("a photo of a white van parked on a street", "make the van rusty", "a photo of a rusty van parked on a street"),
    ("a photo of a cottage by a lake", "make it look like autumn", "a photo of a cottage by a lake in autumn"),
    ("a photo of a rabbit on a lawn", "turn the rabbit into a fox", "a photo of a fox on a lawn"),
    ("a photo of a boy sitting on a wall", "have him stand up", "a photo of a boy standing on a wall"),
    ("a photo of a harbour with boats", "in the style of a pencil sketch", "a pencil sketch of a harbour with boats"),
]


def caption_of(picture: Frame, steps: Sequence[Step]) -> str:
    """The captioner's, with what the steps act on."""
    words = captioner.ask(
        [picture], "Describe this image in one short sentence.", "A photo of", most_tokens=28, stop=["."]
    )
    return mentioning(f"a photo of {words.partition('.')[0]}", steps)


def mentioning(caption: str, steps: Sequence[Step]) -> str:
    """The caption with the things that the steps act on. A short one often leaves them out."""
    for step in steps:
        if step.kind is Kind.NOTHING or step.follows:
            continue
        if step.subject and not _naming(step.subject).search(caption):
            caption = _with(caption, _some(step.subject))
        if step.kind in (Kind.REMOVE_TEXT, Kind.REPLACE_TEXT):
            caption = _with(caption, _writing(step.old_text))
    return caption


def after_edit(caption: str, steps: Sequence[Step]) -> str:
    """The kinds of edit that have a fixed meaning are written by rule, and the rest by the language model."""
    for step in steps:
        caption = _by_rule(caption.rstrip(". "), step) or _by_writer(caption, step.clause)
    return caption


def _by_rule(caption: str, step: Step) -> str | None:
    subject, colour = step.subject, step.colour.name if step.colour else ""
    match step.kind:
        case Kind.NOTHING:
            return caption
        case Kind.REMOVE if subject:
            return _swapped(caption, subject, "")
        case Kind.REPLACE if subject and step.new:
            return _swapped(caption, subject, _some(step.new))
        case Kind.RECOLOUR if subject and colour:
            plain = " ".join(word for word in subject.phrase.split() if word not in COLOUR_WORDS) or subject.noun
            return _swapped(caption, subject, _some(replace(subject, phrase=plain), colour))
        case Kind.RESIZE if subject and step.scale:
            return _swapped(caption, subject, _some(subject, "large" if step.scale > 1 else "small"))
        case Kind.COUNT if subject:
            amount = step.total if step.total is not None else "more" if (step.change or 0) > 0 else "fewer"
            things = subject.phrase if amount == 1 else plural(subject.phrase)
            return _swapped(caption, replace(subject, plural=True), f"{amount} {things}" if amount else "")
        case Kind.ADD if step.new:
            return _with(caption, _some(step.new))
        case Kind.MASK | Kind.BOX if subject:
            mark = f"{colour} {'mask over' if step.kind is Kind.MASK else 'box around'} the {subject.noun}"
            return _with(caption, with_article(mark.strip()))
        case Kind.BACKGROUND if step.backdrop != "picture":
            looks = {"blur": "blurred", "transparent": "white"}  # transparency is scored over white
            look = looks.get(step.backdrop or "") or colour or (step.new and step.new.phrase)
            return _with(caption, with_article(f"{look} background")) if look else None
        case Kind.ADD_TEXT:
            return _with(caption, _writing(step.text))
        case Kind.REMOVE_TEXT | Kind.REPLACE_TEXT:
            bare = caption.removesuffix(_with("", _writing(step.old_text)))
            return _with(bare, _writing(step.text) if step.kind is Kind.REPLACE_TEXT else "no text")
    return None


def _by_writer(caption: str, edit: str) -> str:
    request = "Before: {}\nEdit: {}\nAfter:".format
    written = write(
        _TASK, [(request(before, asked), after) for before, asked, after in _EXAMPLES], request(caption, edit)
    )
    # A small model sometimes only repeats the caption.
    return written if written.rstrip(". ").lower() not in ("", caption.rstrip(". ").lower()) else f"{caption}: {edit}"


def _naming(subject: Subject) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{re.escape(subject.noun)}|{re.escape(plural(subject.noun))})\b", re.IGNORECASE)


def _swapped(caption: str, subject: Subject, new: str) -> str | None:
    """The caption with `new`, or nothing, in place of `subject`. None if the caption does not name it."""
    name, several = _naming(subject), plural(subject.noun)
    if not name.search(caption):
        return None

    def changed(thing: str) -> str:
        if not (named := name.search(thing)):
            return thing
        if not subject.plural and named[0].lower() != subject.noun:  # one of several
            return f"{several} and {new}" if new else f"fewer {several}"
        return new

    opening = found[0] if (found := _OPENING.match(caption)) else ""
    parts = ["", *_LINK.split(caption.removeprefix(opening))]
    kept = [(link, thing) for link, thing in zip(parts[::2], map(changed, parts[1::2]), strict=True) if thing]
    return opening + ("".join(part for pair in kept for part in pair).removeprefix(kept[0][0]) if kept else "a scene")


def _with(caption: str, thing: str) -> str:
    return f"{caption}, with {thing}"


def _some(subject: Subject, adjective: str = "") -> str:
    phrase = f"{adjective} {subject.phrase}".strip()
    return plural(phrase) if subject.plural else with_article(phrase)


def _writing(text: str | None) -> str:
    return f'the text "{text}"' if text else "text written on it"
