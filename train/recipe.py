"""What a training run does. Reading a recipe loads no model, and does not import torch."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, ValidationError, field_validator, model_validator

from engine.errors import UserError
from engine.files import Schema, first_problem
from engine.language import wording
from synth.collage.pairs import Mix
from synth.making.recipes import kind_named
from train.spelling import Amount, Count, Typed, Word, key_of, listed, respelled

FORMAT = 1
LARGEST_BATCH = 65_536
MOST_STEPS = 10**9


class Trains(StrEnum):
    EDITOR = "editor"  # the compact one
    GENERATOR = "generator"  # the compact one
    ADAPTER = "adapter"  # LoRA on a full-size base


class Live(StrEnum):
    """Data that is made as the run needs it."""

    STILLS = "live-stills"
    CLIPS = "live-clips"
    WORLD = "live-world"


def is_live(name: str) -> bool:
    return name in tuple(Live)


def _data_name(typed: str) -> str:
    live = key_of(typed).replace("_", "-")
    return live if is_live(live) else typed.strip()


class Stage(Typed):
    name: str = ""
    steps: Annotated[Count, Field(le=MOST_STEPS)]
    batch: Annotated[Count, Field(le=LARGEST_BATCH)]  # pairs in a step, over all processes
    rate: Amount
    final_rate: float | None = Field(None, ge=0)  # reached linearly over the second half of the stage
    frames: Annotated[Count, Field(le=1000)] = 1  # of its longest clips. At 1, it takes only stills.
    pairs_per_scene: Count = 1  # of the compact editor's live pairs, which then share a source
    data: dict[str, Amount] = Field(min_length=1)  # relative shares

    @field_validator("data", mode="before")
    @classmethod
    def _shares(cls, typed: Any) -> Any:
        if isinstance(typed, str | list):
            typed = dict.fromkeys(map(str, listed(typed)), 1)
        return {_data_name(name): share for name, share in typed.items()} if isinstance(typed, dict) else typed

    @model_validator(mode="after")
    def _has_frames_for_clips(self) -> Self:
        if Live.CLIPS in self.data and self.frames == 1:
            raise ValueError(f"a stage with {Live.CLIPS} needs `frames`, the length of its clips")
        return self

    def rate_at(self, step: int) -> float:
        warm_up = min(1, (step + 1) / min(50, self.steps / 10))
        decayed = max(0, 2 * step / self.steps - 1)
        return warm_up * (self.rate + decayed * (0 if self.final_rate is None else self.final_rate - self.rate))


class Recipe(Typed):
    version: int = FORMAT
    description: str = ""
    trains: Annotated[Trains, Word] = Trains.EDITOR
    base: str = ""  # the weights to start from. Without any, a compact model starts from scratch.
    model: dict[str, Any] = Field({})  # checked by the learner, as it needs torch
    seed: NonNegativeInt = 0
    optimiser: Annotated[Literal["muon", "adamw"], Word] = "muon"
    weight_decay: float = Field(0.05, ge=0)
    micro_batch: Count = 64  # the most stills in one pass through the model. A clip counts as its latent frames.
    checkpointing: bool = False
    compile: bool = False
    still_side: Annotated[Count, Field(ge=32, le=4096)] = 512  # an adapter's pictures have the area of this square
    clip_side: Annotated[Count, Field(ge=32, le=4096)] = 416
    ahead_gigabytes: Amount = 20  # of an adapter's encoded examples, on disk
    save_every: Count = 100
    validate_every: Count = 100
    validation_examples: int = Field(4, ge=0, le=64)
    validation_data: str = ""  # without it, examples come from the stages' own data
    mix: Mix = Mix()
    datasets: Annotated[list[str], BeforeValidator(listed)] = Field([])  # these replace those that the stages name
    live: bool = True  # without live data, every stage trains on the datasets
    unreviewed: bool = True  # whether pairs that await a verdict are used
    remedies: dict[str, str] = Field({})  # by dataset, the command that makes it
    stages: Annotated[list[Stage], BeforeValidator(listed)] = Field(min_length=1)

    @field_validator("version")
    @classmethod
    def _known(cls, version: int) -> int:
        if version > FORMAT:
            raise ValueError("it was written for a newer release; upgrade DreamVE Studio")
        return version

    @field_validator("mix", mode="before")
    @classmethod
    def _respelled_mix(cls, typed: Any) -> Any:
        if not isinstance(typed, dict):
            return typed
        mix = {key_of(key): value for key, value in typed.items()}
        if isinstance(kinds := mix.get("kinds"), str | list):
            kinds = dict.fromkeys(map(str, listed(kinds)), 1)
        if isinstance(kinds, dict):
            mix["kinds"] = {kind_named(kind): share for kind, share in kinds.items()}
        return mix

    @model_validator(mode="after")
    def _completed(self) -> Self:
        if self.trains == Trains.ADAPTER:
            for key, value in {"base": "wan", "optimiser": "adamw", "micro_batch": 4, "checkpointing": True}.items():
                if key not in self.model_fields_set:
                    setattr(self, key, value)
        if self.trains == Trains.EDITOR and "kinds" not in self.mix.model_fields_set:  # those that it can be asked for
            self.mix = self.mix.model_copy(update={"kinds": dict.fromkeys(wording.kinds(), 1.0)})
        for number, stage in enumerate(self.stages, 1):
            stage.name = stage.name or f"stage {number}"
        names = {name for stage in self.stages for name in stage.data} | set(self.datasets)
        if self.trains == Trains.GENERATOR and (names != {Live.WORLD} or not self.live):
            raise ValueError(f"the compact generator trains on {Live.WORLD} alone")
        if self.trains != Trains.GENERATOR and Live.WORLD in names:
            raise ValueError(f'{Live.WORLD} has clips, not pairs, so it needs trains = "generator"')
        if any(map(is_live, self.datasets)):
            raise ValueError("live data is no dataset; a stage names it in `data`")
        return self

    @property
    def steps(self) -> int:
        return sum(stage.steps for stage in self.stages)

    def model_table(self, schema: type[Schema]) -> Schema:
        try:
            return schema.model_validate(respelled(self.model, list(schema.model_fields)))
        except ValidationError as error:
            raise UserError(f"In the recipe's [model], {first_problem(error)}") from None
        except UserError as error:
            raise UserError(f"In the recipe's [model], {error}") from None

    def stage_at(self, step: int) -> tuple[int, int]:
        """The index of the stage that a step of the run falls in, and the step's number within it."""
        for index, stage in enumerate(self.stages):
            if step < stage.steps:
                return index, step
            step -= stage.steps
        raise IndexError(step)

    def lasting(self, steps: int) -> "Recipe":
        """The same recipe in `steps` steps, shared among the stages as before. Each has one, if there are enough."""
        stages = self.stages[:steps]
        spare, total = steps - len(stages), sum(stage.steps - 1 for stage in stages) or 1
        later = [1 + spare * (stage.steps - 1) // total for stage in stages[1:]]
        lengths = [steps - sum(later), *later]
        scaled = [stage.model_copy(update={"steps": n}) for stage, n in zip(stages, lengths, strict=True)]
        return self.model_copy(update={"stages": scaled})

    def datasets_of(self, stage: Stage) -> list[str]:
        """The stored data that a stage draws from: datasets' names, and paths of shards."""
        own = [name for name in stage.data if not is_live(name)]
        if own:
            return self.datasets or own
        if not self.live:
            return self.datasets or list(dict.fromkeys(self._named()))
        return [] if any(self._named()) else self.datasets

    @property
    def all_datasets(self) -> list[str]:
        return list(dict.fromkeys(name for stage in self.stages for name in self.datasets_of(stage)))

    def validates_at(self, step: int) -> bool:
        return step > 0 and (step % self.validate_every == 0 or step == self.steps)

    def live_of(self, stage: Stage) -> list[str]:
        return [name for name in stage.data if is_live(name) and self.live]

    def _named(self) -> Iterator[str]:
        return (name for stage in self.stages for name in stage.data if not is_live(name))
