"""From the words of an amount to a number."""

import re
from typing import Literal

from engine.language.tags import Unreadable

_NUMBER_NAMES = "zero one two three four five six seven eight nine ten eleven twelve"
_TENS_NAMES = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
_NUMBERS = {name: value for value, name in enumerate(_NUMBER_NAMES.split())}
_NUMBERS |= {name: 10 * value for value, name in enumerate(_TENS_NAMES.split(), start=2)}
_NUMBERS |= {"fifteen": 15, "dozen": 12, "single": 1, "once": 1, "twice": 2}

_GROW = {"bigger", "larger", "big", "large", "enlarge", "enlarged", "up", "magnify", "grow", "upsize", "expand"}
_GROW |= {"increase", "increased", "upscale"}
_SHRINK = {"smaller", "tinier", "small", "shrink", "shrunk", "down", "downsize", "downscale", "decrease", "reduce"}
_SHRINK |= {"decreased", "reduced", "minimize"}
_HUGE = {"huge", "giant", "gigantic", "enormous", "massive"}
_TINY = {"tiny", "miniature", "miniaturize"}
_SLIGHTLY = {"slightly", "bit", "little", "tad", "touch", "somewhat"}
_GREATLY = {"much", "lot", "way", "far", "very", "really", "significantly", "considerably", "greatly"}
_MULTIPLES = {"double": 2.0, "triple": 3.0, "quadruple": 4.0, "halve": 0.5}
_FRACTIONS = {"half": 1 / 2, "third": 1 / 3, "quarter": 1 / 4}
_PERCENT = {"%", "percent"}
_GLUE = {"a", "an", "the", "its", "their", "his", "her", "as", "of", "to", "by", "in", "times", "x", "even", "more"}
_SIZE_GLUE = _GLUE | {"size", "scale", "factor", "current", "original", "noticeably", "about", "just"}
_SIZE_WORDS = (
    _GROW | _SHRINK | _HUGE | _TINY | _SLIGHTLY | _GREATLY | {*_MULTIPLES, *_FRACTIONS} | _PERCENT | _SIZE_GLUE
)
_USUAL, _SLIGHT, _GREAT, _EXTREME = 1.25, 1.15, 1.6, 2.0
_SCALE_LIMIT = 20

_MORE = {"more", "extra", "additional", "another", "other", "second", "third", "fourth", "increase", "increased"}
_MORE |= {"duplicate", "clone", "copy", "copies", "replicate"}
_FEWER = {"fewer", "less", "reduce", "reduced", "decrease", "decreased"}
_SEVERAL = {"some", "few", "couple"}
_COUNT_WORDS = _MORE | _FEWER | _SEVERAL | _GLUE | {"only", "just", "exactly"}


def number(word: str) -> float | None:
    return float(word) if re.fullmatch(r"[0-9]{1,6}|[0-9]*\.[0-9]+", word) else _NUMBERS.get(word)


def whole_number(word: str) -> int | None:
    value = number(word)
    if value is not None and value % 1:
        raise Unreadable
    return None if value is None else int(value)


def _only_number(words: list[str], known: set[str]) -> str | None:
    """The one number among `words`, all the rest being `known`."""
    others = [word for word in words if word not in known]
    if len(others) > 1 or (others and number(others[0]) is None):
        raise Unreadable
    return others[0] if others else None


def scale(words: list[str]) -> float:
    """The factor on each side that "twice as big", "50% smaller" or "shrink a bit" asks for."""
    factor = _factor(words)
    if factor == 1 or not 1 / _SCALE_LIMIT <= factor <= _SCALE_LIMIT:
        raise Unreadable
    return round(factor, 3)


def _factor(words: list[str]) -> float:
    said = set(words)
    figure = _only_number(words, _SIZE_WORDS)
    value = None if figure is None else number(figure)
    grows = bool(said & (_GROW | _HUGE))
    shrinks = bool(said & (_SHRINK | _TINY)) or words[-1:] == ["little"] == words[:1]
    if grows and shrinks:
        raise Unreadable

    share = next((_FRACTIONS[word] for word in words if word in _FRACTIONS), None)
    if share is not None and value is not None:
        share *= value
    elif said & _PERCENT and value is not None:
        share = value / 100
    if share is not None:
        if said & {"to", "as", "size"} and "by" not in said and "in" not in said:
            return share
        if not (grows or shrinks):
            raise Unreadable
        return 1 + share if grows else 1 - share

    times = value or next((_MULTIPLES[word] for word in words if word in _MULTIPLES), None)
    if times is not None:
        return 1 / times if shrinks and times > 1 else times
    if not (grows or shrinks) or value == 0:
        raise Unreadable
    step = _EXTREME if said & (_HUGE | _TINY) else _GREAT if said & _GREATLY else _USUAL
    step = _SLIGHT if said & _SLIGHTLY and len(words) > 1 else step
    return step if grows else 1 / step


def total_and_change(words: list[str], plural: bool) -> tuple[int | None, int | None]:
    """What "only one", "two more" or "another" asks for. Exactly one of the two is given."""
    said = set(words)
    figure = _only_number(words, _COUNT_WORDS)
    value = None if figure is None else whole_number(figure)
    if value is not None and ("to" in said or not said & (_MORE | _FEWER)):
        return value, None
    if said & _FEWER:
        return None, -(value or 1)
    if not said & _MORE:
        raise Unreadable
    copying = bool(said & {"duplicate", "clone", "copy", "replicate"})
    return None, value or (2 if plural and not copying else 1)


def reach(words: list[str]) -> Literal["slight", "far"] | None:
    """How far "a bit" or "all the way" moves a thing. Exact distances are more than a step can hold."""
    said = set(words)
    if said - _SLIGHTLY - _GREATLY - _GLUE - {"all", "further", "farther", "just"}:
        raise Unreadable
    return "slight" if said & _SLIGHTLY else "far" if said & _GREATLY else None
