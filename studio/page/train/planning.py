"""What the form offers, and what a run that is set up in it would need. The form names things, and never paths."""

from contextlib import suppress
from dataclasses import asdict
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt

from engine import workspace
from engine.diffusion.bases import BASES, is_here
from engine.diffusion.cards import is_adapter
from engine.editors.dreamve.prompt import ABILITIES, DECLINED
from engine.errors import UserError
from studio.page.jobs import Json
from studio.page.review.finding import store
from studio.page.train.process import make_room
from synth.materials.library import Library
from synth.store import Dataset, Status
from train.choices import Choices, load_recipe, shipped_recipes
from train.memory import memory_for, trainable_base
from train.recipe import MOST_STEPS, Live, Recipe, Trains, is_live

FIRST = ("finetune", "compact", "wan", "hunyuan")  # the quickest leads
LEAST_VALIDATIONS = 3
Remedy = Literal["download", "materials", "pairs", "review", ""]


class Settings(BaseModel):
    """Each is the recipe's own unless given."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    steps: int | None = Field(None, ge=1, le=MOST_STEPS)
    batch: PositiveInt | None = None
    micro_batch: PositiveInt | None = None
    rate: PositiveFloat | None = None
    seed: NonNegativeInt | None = None
    unreviewed: bool | None = None

    def as_set(self) -> dict[str, str]:
        given = self.model_dump(include=set(Settings.model_fields) - {"steps"}, exclude_none=True)
        return {key: str(value).lower() for key, value in given.items()}


class Order(Settings):
    recipe: str
    base: str = ""
    datasets: list[str] = []
    stand_ins: dict[str, str] = {}  # by a name in the recipe's stages; "" leaves it out

    def choices(self) -> Choices:
        recipe = shipped_recipes().get(self.recipe)
        if recipe is None:
            raise UserError(f"There is no recipe {self.recipe!r}.")
        if self.base and self.base not in _bases(recipe):
            raise UserError(f"The recipe {self.recipe} cannot start from {self.base!r}.")

        def named(name: str) -> str:
            return name and store().dataset(name).name

        stand_ins = {f"data.{name}": named(self.stand_ins.get(name, "")) for name in _names_to_fill(recipe)}
        return Choices(
            recipe=self.recipe,
            steps=self.steps,
            base=self.base or None,
            datasets=[named(name) for name in self.datasets],
            settings=stand_ins | _watchable(recipe, self.steps) | self.as_set(),
        )


def _watchable(recipe: Recipe, steps: int | None) -> dict[str, str]:
    """The setting with which a short run, too, shows edits before its end."""
    every = -(-(steps or recipe.steps) // LEAST_VALIDATIONS)
    return {"validate_every": str(every)} if every < recipe.validate_every else {}


def offer() -> Json:
    recipes = shipped_recipes()
    return {
        "recipes": [_described(name, recipes[name]) for name in dict.fromkeys([*FIRST, *recipes])],
        "datasets": [{"name": dataset.name, **_counts(dataset)} for dataset in store().datasets()],
    }


def _described(name: str, recipe: Recipe) -> Json:
    return {
        "name": name,
        **recipe.model_dump(include={"description", "base", "micro_batch", "seed", "unreviewed"}),
        "steps": recipe.steps,
        "batch": [stage.batch for stage in recipe.stages],
        "rate": [stage.rate for stage in recipe.stages],
        "bases": _bases(recipe),
        "namesToFill": _names_to_fill(recipe),
        "takesDatasets": recipe.trains != Trains.GENERATOR,
        "isLive": any(map(recipe.live_of, recipe.stages)),
    }


def _names_to_fill(recipe: Recipe) -> list[str]:
    """A recipe of one stage just takes any number of datasets."""
    names = dict.fromkeys(name for stage in recipe.stages for name in stage.data if not is_live(name))
    return list(names) if len(recipe.stages) > 1 else []


def _bases(recipe: Recipe) -> list[str]:
    if recipe.trains == Trains.ADAPTER:
        return [name for name, base in BASES.items() if base.family == trainable_base(recipe.base).family]
    bases = [recipe.base] if recipe.base else []
    for name in workspace.run_names() if recipe.base else []:
        with suppress(UserError):  # damaged weights are no base
            bases += [] if is_adapter(workspace.run_checkpoint(name)) else [f"dreamve:{name}"]
    return bases


def _counts(dataset: Dataset) -> dict[str, int]:
    groups = [group for group in dataset.groups() if group.has_target]
    statuses = {"accepted": Status.ACCEPTED, "unreviewed": Status.PENDING}
    return {key: sum(group.pairs for group in groups if group.status == status) for key, status in statuses.items()}


def plan(order: Order, waits: bool) -> Json:
    """`needs` stand in the way of starting, and `notes` do not. A run that `waits` will have another's memory."""
    recipe = load_recipe(order.choices())
    if recipe.trains == Trains.ADAPTER:
        make_room()
    memory, needs, notes = memory_for(recipe), [], []
    datasets = [store().dataset(name) for name in _chosen(order)]
    live = {name for stage in recipe.stages for name in recipe.live_of(stage)}

    if recipe.trains == Trains.ADAPTER and not is_here(base := trainable_base(recipe.base)):
        terms = f"about {base.gigabytes:g} GB; licence: {base.licence}"
        needs.append(_need(f"{base.name} is not downloaded ({terms}).", "download", base.name))
        notes.append(base.summary)
    if live - {Live.WORLD} and not Library().browse_photos(limit=0).total:
        needs.append(_need("This recipe makes collages as it trains, and the library has no photos.", "materials"))
    if not live and not datasets:
        has_any = bool(store().datasets())
        needs.append(_need("Choose a dataset.") if has_any else _need("There are no pairs to train on yet.", "pairs"))
    for dataset in datasets:
        counts = _counts(dataset)
        if not any(counts.values()):
            needs.append(_need(f"{dataset.name} has no pairs to train on.", "pairs"))
        elif not (counts["accepted"] or recipe.unreviewed):
            needs.append(_need(f"No pair of {dataset.name} has been accepted yet.", "review", dataset.name))
    if memory.least > memory.free and not waits:
        needs.append(_need(f"The {memory.device} has too little free memory to hold this model."))
    elif not memory.fits and not waits:
        notes.append("It may run out of memory. A lower “At once”, under Settings, needs less.")
    if recipe.trains == Trains.EDITOR and (other := _of_other_kinds(datasets, recipe.unreviewed)):
        kinds = ", ".join(ABILITIES)
        notes.append(f"{other:,} of these pairs are of kinds that the compact editor declines. It does: {kinds}.")
    if recipe.trains == Trains.ADAPTER and memory.device == "CPU":
        notes.append("No NVIDIA GPU is in use. This recipe is far too slow for a CPU.")
    if left_out := [name for name, dataset in order.stand_ins.items() if not dataset]:
        notes.append(f"It will train without {' or '.join(left_out)}, unlike the paper.")
    if waits:
        notes.append("It will start when the runs before it have ended.")
    return {"memory": asdict(memory), "needs": needs, "notes": notes}


def _chosen(order: Order) -> list[str]:
    return list(dict.fromkeys(filter(None, [*order.datasets, *order.stand_ins.values()])))


def _need(message: str, remedy: Remedy = "", subject: str = "") -> Json:
    return {"message": message, "remedy": remedy, "subject": subject}


def _of_other_kinds(datasets: list[Dataset], unreviewed: bool) -> int:
    used = {Status.ACCEPTED, *[Status.PENDING] * unreviewed}
    groups = (group for dataset in datasets for group in dataset.groups())
    return sum(group.pairs for group in groups if group.has_target and group.status in used and group.kind in DECLINED)
