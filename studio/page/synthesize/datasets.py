"""The store's datasets, and a look at their pairs."""

from dataclasses import asdict
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response

from engine.errors import UserError
from engine.media import read
from studio.page.jobs import Json
from studio.page.media_routes import ThisVisit, changing_picture
from studio.page.review.finding import dataset_of, store
from studio.page.synthesize import showing
from studio.page.synthesize.tasks import active_jobs
from synth.store import Query as PairQuery
from synth.store import Status, StoredPair
from synth.store.verdicts import reason_of

LARGEST_ID = 2**63 - 1  # SQLite's
PairId = Annotated[int, Path(ge=0, le=LARGEST_ID)]

router = APIRouter()


@router.get("/datasets")
def datasets() -> list[Json]:

    return [
        {
            "id": dataset.id,
            "name": dataset.name,
            "pairs": dataset.count(),
            "accepted": dataset.count(PairQuery(Status.ACCEPTED)),
            "cover": next(map(_card, dataset.page(limit=1)), None),
        }
        for dataset in store().datasets()
    ]


@router.get("/datasets/{key}")
def stats(key: int) -> Json:
    dataset = dataset_of(key)
    return {"id": dataset.id, "name": dataset.name, **asdict(dataset.stats())}


@router.delete("/datasets/{key}", status_code=204)
def delete(key: int) -> None:
    dataset = dataset_of(key)
    if any(job["arguments"].get("dataset") == dataset.name for job in active_jobs()):
        raise UserError("A job is using this dataset. Wait for it, or cancel it.")
    dataset.store.delete(dataset.name)


@router.get("/datasets/{key}/pairs")
def pairs(
    key: int,
    kind: str | None = None,
    after: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0,
    limit: Annotated[int, Query(ge=0, le=500)] = 24,
) -> list[Json]:

    return list(map(_card, dataset_of(key).page(PairQuery(kind=kind), after, limit)))


@router.get("/datasets/{key}/pairs/{pair_id}/{side}")
def glimpse(key: int, pair_id: PairId, side: Literal["source", "target"]) -> Response:
    if path := getattr(dataset_of(key).get(pair_id).files, side):
        return changing_picture(showing.glimpse(read(path)))
    raise UserError("This pair has no target.")


@router.post("/visits/{token}/datasets/{key}/pairs/{pair_id}")
def open_stored(visit: ThisVisit, key: int, pair_id: PairId) -> Json:
    stored = dataset_of(key).get(pair_id)
    if stored.files.target is None:
        return showing.opened(visit, stored.description, read(stored.files.source), None, None)
    pair = stored.load()
    return showing.opened(visit, pair, pair.source, pair.target, pair.mask)


def _card(pair: StoredPair) -> Json:

    card = showing.card(pair.id, pair.instruction, pair.description.kind, pair.size, pair.frames)
    reason = reason_of(pair.verdicts)
    return card | {"status": pair.status, "reason": reason, "hasTarget": pair.files.target is not None}
