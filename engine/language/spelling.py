"""Forgiving a slip of the finger."""

from collections.abc import Collection
from string import ascii_lowercase

_SHORTEST = 3


def slips(word: str) -> set[str]:
    """Every spelling with one letter dropped, swapped with the next, changed or added."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    spellings = {left + right[1:] for left, right in cuts}
    spellings |= {left + right[1:2] + right[:1] + right[2:] for left, right in cuts}
    spellings |= {left + letter + right[skip:] for left, right in cuts for letter in ascii_lowercase for skip in (0, 1)}
    return spellings - {word}


def respell(word: str, known: Collection[str]) -> str:
    """The known word that `word` is one slip away from, or `word` itself if there is none or no clear choice."""
    if word in known or len(word) < _SHORTEST or not word.isalpha():
        return word
    near = [spelling for spelling in slips(word) if spelling in known]
    # Swapped letters are the likeliest slip, then a dropped one.
    swapped = [spelling for spelling in near if sorted(spelling) == sorted(word)]
    longer = [spelling for spelling in near if len(spelling) > len(word)]
    best = swapped or longer or near
    return best[0] if len(best) == 1 else word
