"""Plain sentences for edits, as the compact editor is taught them."""

import tomllib
from functools import cache

from assets import ASSETS
from engine.files import read_text
from engine.language.inflection import plural
from engine.language.steps import Kind

UNNAMED = "object"  # whatever a close view is centred on


@cache
def _table() -> dict[Kind, list[str]]:
    return {Kind(key): row for key, row in tomllib.loads(read_text(ASSETS / "prompts" / "wording.toml")).items()}


def kinds() -> list[Kind]:
    """Those that have a plain sentence."""
    return list(_table())


def templates(kind: Kind) -> list[str]:
    return _table()[kind]


def sentence(kind: Kind, noun: str, several: bool, colour: str = "", variant: int = 0) -> str:
    thing = f"the {plural(noun) if several else noun}"
    text = templates(kind)[variant].format(thing=thing, colour=colour)
    return text.replace(" a orange", " an orange")
