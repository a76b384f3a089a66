"""Previewing collage pairs, and making a dataset of them."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from engine import workspace
from engine.progress import Progress
from studio.cli.pairs import pairs_in_words
from studio.page import previews
from studio.page.background import BACKGROUND, Run
from studio.page.jobs import Json, Lane
from studio.page.media_routes import ThisVisit
from studio.page.synthesize import showing
from studio.page.synthesize.tasks import SynthesisTask, finished, hiding_paths, made_earlier
from synth.store import Store
from synth.store.store import checked_name

if TYPE_CHECKING:
    from synth.collage.pairs import Collages, Mix
    from synth.making.recipes import CollageRecipe

PREVIEWED = 6
PREVIEWS = Lane("previews", workers=1)

router = APIRouter()


class Choice(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kinds: list[str] = []  # none means all that the library can make
    clips: bool = False
    seed: NonNegativeInt = 0

    def mix(self) -> "Mix | None":
        from synth.making.recipes import mix_of

        return mix_of(",".join(self.kinds)) if self.kinds else None

    def recipe(self, progress: Progress) -> "CollageRecipe":
        from synth.making.recipes import CollageRecipe, library_or_starter

        return CollageRecipe.of(library_or_starter(progress), self.mix(), self.seed, self.clips)


class MakePairs(SynthesisTask):
    dataset: str
    count: int
    choice: Choice = Field(default_factory=Choice)

    @property
    def title(self) -> str:
        return f"Make {pairs_in_words(self.count)}{' of clips' * self.choice.clips} in {self.dataset}"

    def carry_out(self, run: Run) -> Json:
        from synth.making.datasets import make_dataset

        store, recipe = Store(), self.choice.recipe(run.progress)
        earlier = made_earlier(run, self.dataset, recipe.series)
        tally = make_dataset(store, self.dataset, recipe, earlier + self.count, progress=run.progress)
        made, total = pairs_in_words(self.count - tally.failed), store.dataset(self.dataset).count()
        failed = f" {tally.failed:,} failed." if tally.failed else ""
        origin = " of the starter materials" if _is_of_starter(recipe) else ""
        return finished(run, f"Made {made}{origin}. The dataset has {total:,}.{failed}", tally.problems)


@router.post("/pairs")
def make(task: MakePairs) -> Json:
    from synth.making.datasets import check_count

    check_count(task.count)
    task.choice.mix()
    return BACKGROUND.start(task.model_copy(update={"dataset": checked_name(task.dataset)}))


@router.post("/visits/{token}/previews")
def preview(visit: ThisVisit, choice: Choice, start: NonNegativeInt = 0) -> StreamingResponse:
    def work(progress: Progress) -> Json:
        recipe = choice.recipe(progress)
        collages, cards = _collages(recipe, progress), []
        for index in progress.over(range(start, start + PREVIEWED), "Drawing pairs", PREVIEWED):
            pair = collages.pair(choice.seed, index, choice.clips)
            source, target = (previews.data_url(showing.glimpse(side)) for side in (pair.source, pair.target))
            card = showing.card(index, pair.instruction, pair.kind, pair.source.size, len(pair.source))
            cards.append(card | {"source": source, "target": target})
        return {
            "pairs": cards,
            "missing": collages.missing,
            "fromStarter": _is_of_starter(recipe),
        }

    return visit.start(PREVIEWS, hiding_paths()(work))


@router.post("/visits/{token}/previews/{index}")
def open_previewed(visit: ThisVisit, choice: Choice, index: NonNegativeInt) -> StreamingResponse:
    """The pair is drawn again, as a page of clips would fill the memory."""

    def work(progress: Progress) -> Json:
        pair = _collages(choice.recipe(progress), progress).pair(choice.seed, index, choice.clips)
        return showing.opened(visit, pair, pair.source, pair.target, pair.mask)

    return visit.start(PREVIEWS, hiding_paths()(work))


def _is_of_starter(recipe: "CollageRecipe") -> bool:
    return recipe.materials != workspace.materials_folder().absolute()


def _collages(recipe: "CollageRecipe", progress: Progress) -> "Collages":
    progress.report("Reading the materials")
    return _opened(recipe.materials, recipe.mix, recipe.contents)


@lru_cache(maxsize=1)
def _opened(materials: Path, mix: str, contents: str) -> "Collages":
    from synth.collage.pairs import Collages, Mix
    from synth.materials.library import Library

    return Collages(Library(materials), Mix.model_validate_json(mix))
