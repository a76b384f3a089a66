"""Everything under /studio/review/ but the insights: datasets, the queue, verdicts and the grid."""

import math
from collections import Counter
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from engine.errors import Refusal, UserError
from studio.accounts import User
from studio.page.access import ForAnnotators, ThisUser
from studio.page.failures import Forbidden, LoggedOut
from studio.page.jobs import Json
from studio.page.review import managing, media
from studio.page.review.cards import card, label_of, mark_of, progress_of
from studio.page.review.finding import dataset_of, queue, store
from studio.page.synthesize.datasets import LARGEST_ID
from synth.store import Gone, ScoreRange, Status, Verdict
from synth.store import Query as PairQuery

MOST_AT_ONCE = 20_000  # pairs in one decision, for which every other writer waits
MOST_CHOICES = 200  # an imported dataset may have a kind of its own for every pair

Id = Annotated[int, Field(ge=0, le=LARGEST_ID)]
Ids = Annotated[list[Id], Field(max_length=MOST_AT_ONCE)]
Token = Annotated[str, Field(min_length=1, max_length=200)]

router = APIRouter(prefix="/review", route_class=ForAnnotators)
router.include_router(media.router)
router.include_router(managing.router)


class Hand(BaseModel):
    page: Token
    count: int = Field(ge=0, le=50)
    busy: Ids = []
    ahead: Ids = []
    skipped: Ids = []


class Order(BaseModel):
    """A verdict, or with "undo" the withdrawal of the one with this token. It may have waited in a closed browser."""

    model_config = ConfigDict(str_strip_whitespace=True)

    annotator: str
    mark: str
    token: Token
    decision: Literal["accept", "reject", "undo"]
    pairs: Ids = []
    reason: str = Field("", max_length=100)
    instruction: str = Field("", max_length=10_000)
    seconds: FiniteFloat = Field(0, ge=0)
    final: bool = False


def _blind(user: User) -> str | None:
    return None if user.is_admin else user.name


@router.get("/datasets")
def datasets() -> list[Json]:
    listed = ({"id": one.id, "name": one.name, "mark": mark_of(one), **progress_of(one)} for one in store().datasets())
    return [dataset for dataset in listed if dataset["pairs"]]


@router.get("/datasets/{key}")
def choices(key: int, user: ThisUser) -> Json:
    from synth.review.deciding import REASONS

    dataset, kinds, reasons = dataset_of(key), Counter[str](), Counter[str]()
    for group in dataset.groups():
        kinds[group.kind] += group.pairs
        if group.reason and user.is_admin:
            reasons[group.reason] += group.pairs
    return {
        "reasons": REASONS,
        "otherReasons": sorted(reason for reason, _ in reasons.most_common(MOST_CHOICES) if reason not in REASONS),
        "kinds": sorted(kind for kind, _ in kinds.most_common(MOST_CHOICES) if kind),
        "metrics": [[metric, label_of(metric)] for metric in dataset.metrics()],
    }


@router.post("/datasets/{key}/queue")
def deal(key: int, hand: Hand, user: ThisUser) -> Json:
    from synth.review.deciding import votes_by
    from synth.review.queue import is_waiting_for

    dataset = dataset_of(key)
    ahead = queue().deal(dataset, user.name, **dict(hand))
    new = dataset.get_many([pair_id for pair_id in ahead if pair_id not in hand.ahead])
    return {
        "ahead": ahead,
        "cards": [card(pair, user.name) for pair in new],
        "isWithOthers": not ahead and is_waiting_for(dataset, user.name, [*hand.skipped, *hand.busy]),
        "progress": progress_of(dataset) | {"own": votes_by(dataset, user.name)},
        "rules": dataset.rules(),
    }


@router.post("/pages/{page}/leave", status_code=204)
def leave(page: str, user: ThisUser) -> None:
    queue().leave(user.name, page)


@router.post("/datasets/{key}/verdicts")
def record(key: int, order: Order, user: ThisUser) -> Json:
    """Answers once the verdict is on disk. The page gives up on a refusal, and tries anything else again."""
    from synth.review.deciding import decide

    if order.annotator != user.name:
        raise LoggedOut
    if order.final and not user.is_admin:
        raise Forbidden("Only an admin may overrule the votes.")
    try:
        dataset = dataset_of(key)
        if order.mark != mark_of(dataset):
            raise Gone("The studio now has another workspace open.")
        if order.decision == "undo":
            dataset.undo(order.token, user.name)
        else:
            decide(dataset, order.pairs, Verdict.model_validate(dict(order)))
    except Gone as error:
        raise Refusal(str(error)) from None
    return {"saved": order.token}


@router.get("/datasets/{key}/verdicts/last")
def last(key: int, user: ThisUser) -> Json:
    from synth.review.deciding import last_act

    if act := last_act(dataset_of(key), user.name):
        return act._asdict()
    raise Refusal("There is nothing to undo.")


@router.get("/datasets/{key}/matches")
def matches(
    key: int,
    user: ThisUser,
    status: Literal["pending", "accepted", "rejected", "disputed"] | None = None,
    kind: str | None = None,
    reason: str | None = None,
    metric: str | None = None,
    low: float = -math.inf,
    high: float = math.inf,
) -> Json:

    if not low <= high:
        raise UserError("The lowest score is above the highest.")
    score = ScoreRange(metric, low, high) if metric else None
    query = PairQuery(
        Status(status) if status else None, kind, reason, has_target=True, score=score, seen_by=_blind(user)
    )
    ids = dataset_of(key).ids(query, MOST_AT_ONCE + 1)
    return {"ids": ids[:MOST_AT_ONCE], "hasMore": len(ids) > MOST_AT_ONCE}


@router.get("/datasets/{key}/pairs")
def pairs(key: int, user: ThisUser, ids: Annotated[list[Id], Query(max_length=200)], blind: bool = False) -> list[Json]:
    return [card(pair, user.name if blind else _blind(user)) for pair in dataset_of(key).get_many(ids)]
