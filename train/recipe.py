"""What a training run does, read from TOML and checked before any model loads."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt

from assets import ASSETS
from engine.diffusion.model import Architecture
from engine.errors import UserError
from engine.files import read_toml
from engine.language import wording
from engine.language.steps import Kind
from synth.collage.pairs import Mix


class TrainingMix(Mix):
    """Any kind can be trained on. By default they are those that the dreamve editor can ask its model for."""

    kinds: dict[Kind, PositiveFloat] = Field(dict.fromkeys(wording.kinds(), 1.0), min_length=1)


class Stage(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    steps: PositiveInt
    scenes: PositiveInt  # in a batch
    pairs_per_scene: PositiveInt = 3
    frames: PositiveInt = 1
    rate: PositiveFloat
    final_rate: float = Field(0, ge=0)  # reached linearly over the second half of the stage

    def rate_at(self, step: int) -> float:
        warm_up = min(1, (step + 1) / min(50, self.steps))
        decayed = max(0, 2 * step / self.steps - 1)
        return warm_up * (self.rate + decayed * (self.final_rate - self.rate))


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1] = 1
    seed: NonNegativeInt = 0
    model: Architecture = Architecture()
    mix: TrainingMix = TrainingMix()
    pure_noise: float = Field(0.8, ge=0, le=1)
    weight_decay: float = Field(0.05, ge=0)
    save_every: PositiveInt = 100
    stages: list[Stage] = Field(min_length=1)

    @property
    def steps(self) -> int:
        return sum(stage.steps for stage in self.stages)

    def stage_at(self, step: int) -> tuple[Stage, int]:
        """The stage that a step of the run falls in, and the step's number within it."""
        for stage in self.stages:
            if step < stage.steps:
                return stage, step
            step -= stage.steps
        raise IndexError(step)

    def lasting(self, steps: int) -> "Recipe":
        """The same recipe in `steps` steps, shared among the stages as before."""
        later = [round(stage.steps * steps / self.steps) for stage in self.stages[1:]]
        lengths = [steps - sum(later), *later]
        stages = [s.model_copy(update={"steps": n}) for s, n in zip(self.stages, lengths, strict=True) if n > 0]
        return self.model_copy(update={"stages": stages})


def load_recipe(name_or_file: str) -> Recipe:
    shipped = {path.stem: path for path in sorted((ASSETS / "recipes").glob("*.toml"))}
    path = shipped.get(name_or_file, Path(name_or_file))
    if not path.is_file():
        raise UserError(f"There is no recipe {name_or_file!r}. Give a TOML file or one of: {', '.join(shipped)}.")
    return read_toml(path, Recipe)
