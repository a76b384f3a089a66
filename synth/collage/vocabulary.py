"""What collages know about words: which names could be taken for each other, and which name a place."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from assets import ASSETS
from engine.files import read_text
from engine.language.inflection import singular
from engine.perception import things


@cache
def table() -> dict[str, Any]:
    return tomllib.loads(read_text(ASSETS / "prompts" / "collages.toml"))


@lru_cache(maxsize=1 << 14)
def senses(name: str) -> frozenset[str]:
    """Two names that share a sense could mean the same thing: "puppy" and "dog", "bear" and "teddy bear"."""
    head = singular(name.lower().partition(" of ")[0].split()[-1])
    found = {head, *things.meanings(name.lower()), *things.meanings(head)}
    return frozenset(found | {group[0] for group in table()["things"]["alike"] if found.intersection(group)})


def senses_in(names: Iterable[str], caption: str = "") -> frozenset[str]:
    """Of some names, and of every word of a caption, which often mentions what nobody outlined."""
    return frozenset().union(*map(senses, {*names, *re.findall(r"[^\W\d_]{2,}", caption)}))


@lru_cache(maxsize=1 << 14)
def is_sort(name: str, sort: str) -> bool:
    return any(meaning in table()["things"][sort] for meaning in things.meanings(name))


@lru_cache(maxsize=1 << 14)
def metres(name: str) -> float | None:
    """The usual longer side."""
    return things.usual_size(name) or table()["sizes"].get(name)


@lru_cache(maxsize=1 << 12)
def place_in(caption: str) -> str:
    """Where a caption says that its photo was taken, such as "on a dirt road", or "" if it does not say."""
    found = _place_pattern().search(caption.lower())
    if not found:
        return ""
    phrase, place = found.groups()
    lead = next(word for word, places in table()["places"].items() if place in places)
    return (
        f"{lead} the {phrase}" if place in table()["things"]["uncounted"] else f"{lead} {things.with_article(phrase)}"
    )


@cache
def _place_pattern() -> re.Pattern:
    places = "|".join(place for listed in table()["places"].values() for place in listed)
    adjectives = "|".join(table()["things"]["of_places"])
    # A place word is no place in "a glass of water" or "a street sign".
    begins = r"(?:^|\b(?:in|on|at|through|down|across|over|along|by|near|into|inside) )(?:(?:an?|the) )?(?:\w+ )??"
    ends = r"\s*(?:$|[.,;])| (?:with|and|in|on|at|near|by|next|that|is|are|has|of|under|during|while|\w+ing)\b"
    return re.compile(rf"{begins}((?:(?:{adjectives}) )*({places}))(?={ends})")
