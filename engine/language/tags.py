"""What the tagger says about each word. The grammar writes these tags, the tagger learns them, the reader uses them."""

from dataclasses import dataclass
from enum import StrEnum

from engine.language.steps import Kind
from engine.language.words import Word


class Role(StrEnum):
    FRAME = "frame"  # says only what kind of edit it is, or is politeness: "could you", "get rid of"
    SUBJECT = "subject"
    NEW = "new"
    JOIN = "join"  # parts the things in a list, unlike the "and" of "black and white cat"
    PLACE = "place"
    COLOUR = "colour"
    AMOUNT = "amount"  # "twice as big", "two more", "slightly"
    TEXT = "text"
    OLD = "old"  # what was there before: "from red", "instead of two"
    BLUR = "blur"
    CLEAR = "clear"
    REFERENCE = "reference"


@dataclass(frozen=True)
class Tagged:
    word: Word
    role: Role
    adjective: bool  # describes the noun, as "small" in "small dog" and unlike "hot" in "hot dog"
    spelling: str  # the word, with a slip in a command word or a colour put right
    sure: bool = True  # of the role


@dataclass(frozen=True)
class Clause:
    kind: Kind
    words: list[Tagged]
    sure: bool = True  # of the kind


class Unreadable(Exception):
    """The words ask for more than a step can hold, or for less than it needs."""
