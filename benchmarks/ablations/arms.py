"""What each ablation compares. An arm is its settings, as `dreamve train --set` takes them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.ablations.pairs import CLIP, STILL, clip_dataset, still_datasets
from train.choices import Choices, load_recipe

RECIPE = Choices(recipe=str(Path(__file__).with_name("small.toml")))
PAIRS_PER_STEP = 3  # made, so that a longer run goes through its data no more often


@dataclass(frozen=True)
class Ablation:
    arms: dict[str, dict[str, str]]
    moments: tuple[int, ...]  # the frames of the cases that it is judged on


def conditioning(steps: int) -> Ablation:
    on_collages = data(steps).arms["collage"]
    return Ablation({way: on_collages | {"model.conditioning": way} for way in ("tokens", "channels", "both")}, STILL)


def data(steps: int) -> Ablation:
    names = still_datasets(PAIRS_PER_STEP * steps)
    return Ablation({arm: _stages({"data": name, "steps": steps}) for arm, name in names.items()}, STILL)


def order(steps: int) -> Ablation:
    """Both arms have two stages, so that their rates are alike too, and as many frames in each step."""
    count, half = PAIRS_PER_STEP * steps, -(-steps // 2)
    stills = {"data": still_datasets(count)["collage"], "steps": half}
    batch = load_recipe(RECIPE).stages[0].batch // len(CLIP)
    clips = {"data": clip_dataset(count // 2), "steps": half, "frames": len(CLIP), "batch": batch}
    return Ablation({"clips only": _stages(clips, clips), "stills first": _stages(stills, clips)}, CLIP)


def _stages(*changes: dict[str, object]) -> dict[str, str]:
    """Each differs so from the recipe's stage. In the last, the rate falls to 0."""
    stages = [load_recipe(RECIPE).stages[0].model_dump(include={"batch", "rate"}) | change for change in changes]
    stages[-1]["final_rate"] = 0
    tables = (", ".join(f"{key} = {json.dumps(value)}" for key, value in stage.items()) for stage in stages)
    return {"stages": "[" + ", ".join(f"{{{table}}}" for table in tables) + "]"}


ABLATIONS: dict[str, Callable[[int], Ablation]] = {"conditioning": conditioning, "data": data, "order": order}
