"""What people and filters say of a pair, and what follows from it."""

import time
import uuid
from collections.abc import Iterable
from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat


class Decision(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"
    WITHDRAW = "withdraw"  # takes back what this annotator said before


class Status(StrEnum):
    PENDING = "pending"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    DISPUTED = "disputed"  # as many for as against


class Verdict(BaseModel):
    """A line in a log that only grows."""

    model_config = ConfigDict(frozen=True)

    annotator: str = Field(min_length=1)  # a person, or the filter or model that decided
    decision: Decision
    reason: str = ""
    instruction: str = ""  # a corrected one
    automatic: bool = False  # counts only where no person has decided
    at: FiniteFloat = Field(default_factory=time.time)
    seconds: FiniteFloat = 0.0  # spent on it
    token: str = Field(default_factory=lambda: uuid.uuid4().hex)  # sent again with the same token, it counts once


def standing(log: Iterable[Verdict]) -> list[Verdict]:
    """Each annotator's last word, oldest first. Any person's outranks all automatic ones."""
    last: dict[tuple[str, bool], Verdict] = {}
    for verdict in log:
        last.pop((verdict.annotator, verdict.automatic), None)
        if verdict.decision != Decision.WITHDRAW:
            last[verdict.annotator, verdict.automatic] = verdict
    return [verdict for verdict in last.values() if not verdict.automatic] or list(last.values())


def status_of(log: Iterable[Verdict]) -> Status:
    """People decide by majority. Among filters, one rejection is enough."""
    votes = standing(log)
    if not votes:
        return Status.PENDING
    against = sum(vote.decision == Decision.REJECT for vote in votes)
    if 2 * against > len(votes) or (against and votes[0].automatic):
        return Status.REJECTED
    return Status.DISPUTED if 2 * against == len(votes) else Status.ACCEPTED


def correction_of(log: Iterable[Verdict]) -> str:
    return next((vote.instruction for vote in reversed(standing(log)) if vote.instruction), "")


def reason_of(log: Iterable[Verdict]) -> str:
    rejections = (vote for vote in reversed(standing(log)) if vote.decision == Decision.REJECT)
    return next((vote.reason for vote in rejections if vote.reason), "")
