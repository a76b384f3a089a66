"""What a judge is asked."""

from collections.abc import Sequence
from typing import Protocol

from engine.media import Frame

_PAIR = "The first image is the original, and the second is an edited version."
_ANSWER = "Answer Yes or No."


class Judge(Protocol):
    def chance_of_yes(self, pictures: Sequence[Frame], question: str) -> float: ...


def followed(judge: Judge, before: Frame, after: Frame, instruction: str) -> float:
    question = f'{_PAIR} The editing instruction was: "{instruction}". Was this instruction carried out? {_ANSWER}'
    return judge.chance_of_yes([before, after], question)


def artefacts(judge: Judge, before: Frame, after: Frame) -> float:
    question = f"{_PAIR} Did the edit add artefacts, such as smears, seams, noise or distorted shapes? {_ANSWER}"
    return judge.chance_of_yes([before, after], question)
