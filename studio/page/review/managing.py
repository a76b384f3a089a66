"""What only an admin does in the Review tab."""

from fastapi import APIRouter
from pydantic import ValidationError

from engine.errors import UserError
from engine.files import first_problem
from studio.page.background import BACKGROUND
from studio.page.jobs import Json
from studio.page.review.finding import dataset_of
from studio.page.synthesize.making import MakePairs
from synth.store import Rules

STARTER_PAIRS = 60

router = APIRouter()


class MakeStarterSet(MakePairs):
    tab = "review"


@router.post("/starter")
def make_starter_set() -> Json:
    return BACKGROUND.start(MakeStarterSet(dataset="starter", count=STARTER_PAIRS))


@router.patch("/datasets/{key}/rules", status_code=204)
def change_rules(key: int, changes: Json) -> None:

    dataset = dataset_of(key)
    try:
        dataset.set_rules(Rules.model_validate(dict(dataset.rules()) | changes))
    except ValidationError as error:
        raise UserError(f"{first_problem(error)}.") from None
