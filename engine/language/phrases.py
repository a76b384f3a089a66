"""From the words of a noun phrase or a place to a Subject or a Place."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from engine.language import lexicon
from engine.language.amounts import whole_number
from engine.language.colours import BASIC, Colour, colour_named
from engine.language.inflection import singular
from engine.language.steps import Place, Subject
from engine.language.tags import Tagged, Unreadable

T = TypeVar("T")
Span = list[Tagged]

_PERSON = Subject("person", "person")
_BEFORE_A_NOUN = lexicon.ARTICLES | lexicon.EVERY | lexicon.EMPHASIS | {"of", "'s"}


def spellings(span: Span) -> list[str]:
    return [tagged.spelling for tagged in span]


def _opening(span: Span, table: Mapping[tuple[str, ...], T]) -> tuple[T, Span] | None:
    """The value of the longest phrase of `table` that `span` opens with, and the words after it."""
    for length in range(min(5, len(span) - 1), 0, -1):
        if (phrase := tuple(spellings(span[:length]))) in table:
            return table[phrase], span[length:]
    return None


def _region(span: Span) -> Place | None:
    """A part of the picture: "on the left", "in the top right corner of the photo", "in the distance"."""
    words = spellings(span)
    if len(words) > 2 and words[-1] in lexicon.PICTURE and words[-3] in ("of", "in"):
        words = words[:-3]
    words = [part for word in words for part in ([word] if word in lexicon.SIDES else word.split("-"))]
    named = [word for word in words if word not in lexicon.REGION_GLUE]
    if not named or any(word not in lexicon.SIDES and word not in lexicon.FRONT | lexicon.BACK for word in named):
        return None
    sides = {lexicon.SIDES[word] for word in named if word in lexicon.SIDES}
    place = Place(depth="front" if lexicon.FRONT & {*named} else "back" if lexicon.BACK & {*named} else None)
    across, levels = sides & {"left", "right"}, sides & {"top", "bottom"}
    if len(across) > 1 or len(levels) > 1:
        raise Unreadable
    if across and levels:
        return replace(place, side=across.pop(), level="top" if "top" in levels else "bottom")
    return replace(place, side=next(iter(across or levels or sides), None))


def read_place(span: Span, it: Subject | None = None) -> Place:
    """`it` is what a pronoun stands for, as in "next to it"."""
    if region := _region(span):
        return region
    if spellings(span[:1]) in (["over"], ["up"], ["down"]) and spellings(span[1:2]) in (["to"], ["onto"], ["on"]):
        span = span[1:]
    opening = _opening(span, lexicon.RELATIONS)
    if opening is None or opening[0] == "with":
        raise Unreadable
    relation, rest = opening
    anchor = (it or _person_meant(rest)) if is_pronoun(rest) else _qualified(rest)
    if anchor is None:
        raise Unreadable
    return Place(relation=relation, anchor=anchor)


def is_pronoun(span: Span) -> bool:
    return len(span) == 1 and span[0].spelling in lexicon.PRONOUNS


def _person_meant(pronoun: Span) -> Subject | None:
    return _PERSON if pronoun[0].spelling in ("him", "her", "he", "she") else None


def read_subject(span: Span) -> Subject | None:
    """A thing in the picture, or None for words that only point: "this", "it", "the selected object"."""
    words = set(spellings(span))
    if is_pronoun(span):
        return _person_meant(span)
    if words <= lexicon.POINTING | lexicon.VAGUE | {"the"} and words & lexicon.POINTING:
        return None
    if span[0].spelling == "some" or lexicon.SEVERAL & set(spellings(span[:2])):  # which ones is anyone's guess
        raise Unreadable
    return _qualified(span)


def _qualified(span: Span) -> Subject:
    """A thing, with whatever follows to say which one."""
    if lexicon.EXCEPTIONS & set(spellings(span)):
        raise Unreadable
    cut = next((at for at in range(1, len(span)) if _qualifies(span, at)), len(span))
    subject, rest = _owned(span[:cut]), span[cut:]
    while rest and rest[0].spelling in lexicon.LINKS | lexicon.RESTING:
        if rest[0].spelling in lexicon.RESTING and len(rest) == 1:
            return replace(subject, phrase=f"{rest[0].spelling} {subject.phrase}")
        rest = rest[1:]
    return _with_qualifier(subject, rest) if rest else subject


def _qualifies(span: Span, at: int) -> bool:
    """Whether the words from `at` on say which thing the words before it mean."""
    before, word, rest = span[at - 1], span[at].spelling, span[at:]
    if before.adjective or before.spelling in _BEFORE_A_NOUN:
        return False
    if word == "of":  # "the door of the car", unlike "one of the cars" and "a glass of milk"
        counted = at == 1 and (whole_number(before.spelling) is not None)
        return not counted and len(rest) > 2 and rest[1].spelling in lexicon.ARTICLES | {*lexicon.OWNERS}
    if word in lexicon.RESTING or word in ("that", "which", "who"):
        return True
    return bool(_opening(rest, lexicon.RELATIONS) or _opening(rest, lexicon.OWNED_BY))


def _with_qualifier(subject: Subject, span: Span) -> Subject:
    for end in range(len(span), 0, -1):
        if span[end:] and (span[end].spelling == "of" or not _qualifies(span, end)):
            continue
        if region := _region(span[:end]):
            subject = replace(subject, which=region.side or region.depth, level=region.level)
            return _with_qualifier(subject, span[end:]) if span[end:] else subject
    words = spellings(span)
    if words[-1] in lexicon.PICTURE and len(words) <= 4 and words[0] in ("in", "from", "of", "out"):
        return subject
    if words[0] == "in" and (colour := colour_named(" ".join(words[1:]))):  # "the man in red"
        return replace(subject, colour=colour)
    if opening := _opening(span, lexicon.RELATIONS):
        relation, anchor = opening[0], _qualified(opening[1])
        dressed = relation == "in" and anchor.noun.split()[-1] in lexicon.WORN
        return replace(subject, relation="with" if dressed else relation, anchor=anchor)
    if owner := _opening(span, lexicon.OWNED_BY):
        whole = _qualified(owner[1])
        # "The man's hat from the table" is known well enough by its owner.
        return replace(subject, relation="on", anchor=whole) if subject.part_of else replace(subject, part_of=whole)
    raise Unreadable


def _owned(span: Span) -> Subject:
    """A thing with its owner: "the dog's collar", "her shirt"."""
    words = spellings(span)
    if "'s" in words[1:-1]:
        at = len(words) - 1 - words[::-1].index("'s")
        return replace(_counted(span[at + 1 :]), part_of=_owned(span[:at]))
    for at, word in enumerate(words[:-1]):
        if word in lexicon.OWNERS:
            return replace(_counted(span[:at] + span[at + 1 :]), part_of=_PERSON)
    return _counted(span)


def _counted(span: Span) -> Subject:
    """A thing with the words that say how many: "both cups", "one of the cups", "a pair of scissors"."""
    count, many, opening = None, False, []
    while len(span) > 1:
        word, before_of = span[0].spelling, span[1].spelling == "of"
        if word in ("some", "few", "several", "many") and before_of:
            raise Unreadable
        if (value := whole_number(word)) is not None:
            count = value
        elif word in lexicon.EVERY | lexicon.SEVERAL:
            count, many = 2 if word == "both" else count, True
        elif word in lexicon.GROUPS and before_of:
            count = 2 if word in ("pair", "couple") and singular(span[-1].word.text) != span[-1].word.text else count
        elif word not in lexicon.ARTICLES | lexicon.EMPHASIS | {"of", "its"}:
            break
        opening.append(word)
        span = span[1:]
    subject = _described(span)
    if count == 0:
        raise Unreadable
    if count is None and opening in (["a"], ["an"]):
        count = 1
    return replace(subject, count=count, plural=count != 1 and (many or subject.plural or count is not None))


def _described(span: Span) -> Subject:
    """A noun with its adjectives."""
    split = 0
    while split < len(span) - 1 and (span[split].adjective or span[split].spelling in lexicon.UNRANKED):
        split += 1
    # A noun keeps its spelling: a word that is new to the grammar may be a slip, but may as well be a "beagle".
    nouns = [tagged.word.text if tagged.word.quoted is None else tagged.word.quoted.lower() for tagged in span[split:]]
    nouns = " ".join(nouns).split()
    adjectives = [_adjective(tagged) for tagged in span[:split]]
    if not nouns or lexicon.UNRANKED & {*adjectives, *nouns} or not all(word[0].isalnum() for word in nouns):
        raise Unreadable
    if lexicon.ARTICLES & {*nouns} or (nouns[-1],) in lexicon.RELATIONS | lexicon.OWNED_BY:
        raise Unreadable

    ranks = [lexicon.RANKS[word] for word in adjectives if word in lexicon.RANKS]
    adjectives = [word for word in adjectives if word not in lexicon.RANKS]
    level = next((rank for rank in ranks[:-1] if rank == "top" or rank == "bottom"), None)
    if len(ranks) > 1 + bool(level):
        raise Unreadable

    head = nouns[: nouns.index("of")] if "of" in nouns[1:] else nouns
    typed = " ".join(head)
    if typed in BASIC and typed != "orange":  # "change the blue to green" names no thing
        raise Unreadable
    noun = "person" if typed in lexicon.PEOPLE else singular(typed)
    whole = " ".join([noun, *nouns[len(head) :]])
    return Subject(
        noun=noun if noun.split()[-1] in lexicon.CONTAINERS else whole,
        phrase=" ".join([*adjectives, whole]),
        colour=_colour_among(adjectives),
        which=ranks[-1] if ranks else None,
        plural=noun != typed,
        level=level,
    )


def _adjective(tagged: Tagged) -> str:
    return tagged.spelling if colour_named(tagged.spelling) or tagged.spelling in lexicon.RANKS else tagged.word.text


def _colour_among(adjectives: list[str]) -> Colour | None:
    """The colour, if the adjectives name just one."""
    runs = [(start, end) for start in range(len(adjectives)) for end in range(start + 1, len(adjectives) + 1)]
    named = [(start, end) for start, end in runs if colour_named(" ".join(adjectives[start:end]))]
    if not named:
        return None
    return colour_named(" ".join(adjectives[min(start for start, _ in named) : max(end for _, end in named)]))


def read_new(span: Span) -> Subject:
    """A thing to bring into the picture. Words that it would have to be drawn to fit, as "with a hat", are refused."""
    words = spellings(span)
    if "of" in words[1:-1] and words[words.index("of") + 1] in lexicon.ARTICLES:  # "a painting of a cat"
        at = words.index("of")
        frame, shown = read_new(span[:at]), " ".join(tagged.word.text for tagged in span[at:])
        return replace(frame, noun=f"{frame.noun} {shown}", phrase=f"{frame.phrase} {shown}")
    new = _qualified(span)
    if new.anchor or new.part_of or new.which not in (None, "largest", "smallest"):
        raise Unreadable
    if new.which:
        new = replace(new, which=None, phrase=f"{'bigger' if new.which == 'largest' else 'smaller'} {new.phrase}")
    return new
