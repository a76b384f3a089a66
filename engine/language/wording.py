"""Plain sentences for edits, as the compact editor is taught them."""

import tomllib
from functools import cache

from assets import ASSETS
from engine.files import read_text
from engine.language.inflection import plural
from engine.language.steps import Kind


@cache
def templates(kind: Kind) -> list[str]:
    return tomllib.loads(read_text(ASSETS / "prompts" / "wording.toml"))[kind.value]


def sentence(kind: Kind, noun: str, several: bool, colour: str = "", variant: int = 0) -> str:
    thing = f"the {plural(noun) if several else noun}"
    text = templates(kind)[variant].format(thing=thing, colour=colour)
    return text.replace(" a orange", " an orange")
