"""What is known about everyday things by name."""

import tomllib
from functools import cache
from typing import Any

from assets import ASSETS
from engine.files import read_text


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(read_text(ASSETS / "prompts" / "things.toml"))


def meanings(noun: str) -> list[str]:
    """The noun itself, and then the COCO names that it may stand for."""
    same = [name for name, words in _table()["same"].items() if noun in words]
    return [noun, *same, *_table()["groups"].get(noun, [])]


def opposite(noun: str) -> str | None:
    return _table()["opposites"].get(noun)


def usual_size(noun: str) -> float | None:
    """The longer side, in metres."""
    return next((_table()["sizes"][name] for name in meanings(noun) if name in _table()["sizes"]), None)


def with_article(phrase: str) -> str:
    return f"{'an' if phrase[:1] in 'aeiou' else 'a'} {phrase}"


def is_a(noun: str, sort: str) -> bool:
    """Whether `noun` is among the words listed for `sort`, under [sorts]."""
    return any(name in _table()["sorts"][sort] for name in meanings(noun))
