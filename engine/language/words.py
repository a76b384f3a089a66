"""Splitting an instruction into words."""

import re
from dataclasses import dataclass

# Stands for a whole quotation, so that quoted words can never be read as a command.
QUOTATION = '"'

_WORD = re.compile(
    r"""
    (?P<quotation> "[^"]*" | [“„][^”“"]*[”“"] | «[^»]*» | `[^`]*` | (?<!\w)['‘](?!s\b).+?['’](?!\w) | ["“](?=\w).*$ )
    | \#\w+ | \d*\.\d+ | \d+(?:st|nd|rd|th|d)\b | \d+ | \w+n['’]t\b | (?<=\w)['’](?:s|d|m|re|ll|ve)\b
    | \w+(?:-\w+)* | [^\s"]
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Word:
    text: str  # lower case; QUOTATION for a quotation
    start: int  # where it stands in the instruction
    end: int
    quoted: str | None = None  # a quotation's words as typed


def split_words(instruction: str) -> list[Word]:
    words = []
    for match in _WORD.finditer(instruction):
        if quotation := match["quotation"]:
            closed = quotation[-1] in "\"”“»`'’"
            words.append(Word(QUOTATION, *match.span(), quotation[1:-1] if closed else quotation[1:]))
        else:
            text = match[0].lower().replace("’", "'")
            words.append(Word("'s" if text == "'" else text, *match.span()))  # "the dogs' bowl"
    return words
