"""What editors that read the instruction share: refusing what they cannot do, and doing steps one after another."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import cv2

from engine.editors.base import Result, masks_for
from engine.errors import Beyond, Refusal
from engine.language.steps import Kind, Step
from engine.language.understand import understand
from engine.media import Mask

MOST_STEPS = 8


def requested_steps(instruction: str) -> list[Step]:
    """The steps that ask for a change. "Leave the dog as it is" is kept to by doing nothing."""
    steps = [step for step in understand(instruction) if step.kind != Kind.NOTHING]
    if not steps:
        raise Refusal('That asks for no change. Say what should be different, such as "make the dog blue".')
    if len(steps) > MOST_STEPS:
        raise Refusal(f"One instruction holds at most {MOST_STEPS} edits. Give the rest in a second one.")
    return steps


def refuse_beyond(steps: list[Step], kinds: Collection[Kind], editor: str, abilities: str) -> None:
    """All or nothing: doing a part of an instruction would be a different edit."""
    for step in steps:
        if step.kind not in kinds:
            raise Beyond(f"“{step.clause}” is beyond the {editor} editor. {abilities}")


def chained(first: Result | None, second: Result) -> Result:
    """The result of `second`, which was made from `first`, as one edit of the original."""
    if first is None:
        return second

    def region() -> Iterator[Mask]:
        return map(cv2.max, first.region.frames(), second.region.frames())

    return replace(
        second,
        region=masks_for(second.media, region),
        understood=first.understood + second.understood,
        chosen=first.chosen + second.chosen,
        made_transparent=first.made_transparent or second.made_transparent,
    )
