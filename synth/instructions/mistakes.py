"""The slips that people make when they type."""

import random
from dataclasses import replace

from synth.instructions.grammar import Token

_TYPO = 0.012
_DROPPED_ARTICLE = 0.03


def _typo(word: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(word) - 1)
    dropped, doubled = word[:at] + word[at + 1 :], word[: at + 1] + word[at:]
    return rng.choice([dropped, doubled, word[:at] + word[at + 1] + word[at] + word[at + 2 :]])


def with_mistakes(tokens: list[Token], rng: random.Random) -> list[Token]:
    typed = []
    for token in tokens:
        if token.text in ("the", "a") and not token.opens_clause and rng.random() < _DROPPED_ARTICLE:
            continue
        slipped = len(token.text) > 3 and rng.random() < _TYPO
        typed.append(replace(token, text=_typo(token.text, rng)) if slipped else token)
    return typed
