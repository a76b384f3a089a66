"""Plain sentences for edits, as the compact editor is taught them."""

import tomllib
from functools import cache

from assets import ASSETS
from engine.files import read_text
from engine.language.steps import Kind

_IRREGULAR = {"person": "people", "mouse": "mice", "knife": "knives", "sheep": "sheep", "broccoli": "broccoli"}


@cache
def templates(kind: Kind) -> list[str]:
    return tomllib.loads(read_text(ASSETS / "prompts" / "wording.toml"))[kind.value]


def plural(noun: str) -> str:
    if noun in _IRREGULAR:
        return _IRREGULAR[noun]
    if noun.endswith(("ss", "us", "ch", "sh", "x")):
        return noun + "es"
    return noun if noun.endswith("s") else noun + "s"


def sentence(kind: Kind, noun: str, several: bool, colour: str = "", variant: int = 0) -> str:
    thing = f"the {plural(noun) if several else noun}"
    text = templates(kind)[variant].format(thing=thing, colour=colour)
    return text.replace(" a orange", " an orange")
