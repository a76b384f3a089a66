"""Settling the words that belong as well to the subject as to the colour, where the tagger can only guess."""

from dataclasses import replace

from engine.language import lexicon
from engine.language.colours import colour_named
from engine.language.phrases import Span, spellings
from engine.language.steps import Kind
from engine.language.tags import Clause, Role

_PAINTING_ROLES = Role.FRAME, Role.SUBJECT, Role.COLOUR


def settle_attachments(clause: Clause) -> Clause:
    if clause.kind not in (Kind.RECOLOUR, Kind.MASK, Kind.BOX):
        return clause
    words = _only_colour_to_the_edit(_sky_to_the_subject(_light_to_its_noun(clause.words)))
    return replace(clause, words=words, sure=clause.sure or (clause.kind is Kind.RECOLOUR and _plainly_paints(words)))


def _plainly_paints(words: Span) -> bool:
    """A new colour for the sky is a recolouring whatever the verb, and so is one for anything after "paint"."""
    frame, subject, colour = (spellings([t for t in words if t.role is role]) for role in _PAINTING_ROLES)
    return bool(colour) and (subject == ["the", "sky"] or not lexicon.PAINTING.isdisjoint(frame))


def _as(role: Role, span: Span) -> Span:
    return [replace(tagged, role=role, adjective=False, sure=True) for tagged in span]


def _light_to_its_noun(words: Span) -> Span:
    """In "make the traffic light green" the green is not light."""
    for at in range(1, len(words)):
        before = words[at - 1]
        if words[at].spelling == "light" and before.spelling in lexicon.LIGHTS and before.role is Role.SUBJECT:
            return [*words[: at - 1], *_as(Role.SUBJECT, words[at - 1 : at + 1]), *words[at + 1 :]]
    return words


def _sky_to_the_subject(words: Span) -> Span:
    """In "make the sky blue" the blue is not sky blue, as it is in "make the sky blue car red"."""
    for at in range(1, len(words)):
        alone = all(tagged.role is not Role.SUBJECT for tagged in words[: at - 1] + words[at + 1 :])
        if alone and spellings(words[at - 1 : at + 1]) == ["the", "sky"]:
            return [*words[: at - 1], *_as(Role.SUBJECT, words[at - 1 : at + 1]), *words[at + 1 :]]
    return words


def _only_colour_to_the_edit(words: Span) -> Span:
    """In "mask the man in green" the one colour is the mask's, though a man can be dressed in green."""
    for link in range(1, len(words)):
        if words[link].spelling not in ("in", "with") or words[link - 1].role is not Role.SUBJECT:
            continue
        start = link + 1 + (spellings(words[link + 1 : link + 2]) in (["a"], ["an"]))
        ends = [end for end in range(start + 1, len(words) + 1) if colour_named(" ".join(spellings(words[start:end])))]
        if not ends:
            continue
        end = ends[-1]
        mark = end + (end < len(words) and words[end].spelling in lexicon.MARKS)
        before, after = words[:link], words[mark:]
        if all(tagged.role is Role.FRAME for tagged in after) and all(t.role is not Role.COLOUR for t in before):
            lead, colour, noun = words[link:start], words[start:end], words[end:mark]
            return [*before, *_as(Role.FRAME, lead), *_as(Role.COLOUR, colour), *_as(Role.FRAME, noun), *after]
    return words
