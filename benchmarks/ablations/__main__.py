"""The paper's ablations, with equal budgets and 95% intervals.

python -m benchmarks.ablations conditioning|data|order ... [--steps N] [--seeds N] [--scenes N]

It works in `ablations/` in the workspace. The same command resumes it, and more seeds add to the runs that are there.
"""

import argparse
import os
import shutil
import time
from functools import cache
from unittest.mock import patch

import numpy as np

from benchmarks.ablations.arms import ABLATIONS, RECIPE, Ablation
from benchmarks.ablations.judging import Cases
from benchmarks.ablations.report import tables
from benchmarks.ablations.training import trained
from engine import workspace
from train.choices import load_recipe


def run(names: list[str], steps: int, seeds: int, scenes: int) -> None:
    cases_of = cache(lambda moments: Cases(scenes, moments))
    for name in names:
        print(f"\n## {name}\n", flush=True)
        ablation, scores = ABLATIONS[name](steps), []
        cases, seconds = cases_of(ablation.moments), np.empty((seeds, len(ablation.arms)))
        for seed in range(seeds):
            checkpoints, seconds[seed] = zip(*(trained(arm, seed) for arm in ablation.arms.values()), strict=True)
            scores.append(np.stack([cases.of_editor(checkpoint) for checkpoint in checkpoints], 1))
            print(f"Seed {seed}, edit success: {_by_arm(ablation, scores[-1][..., 0].mean(0), '.2f')}", flush=True)
        print(*tables(cases, list(ablation.arms), np.stack(scores)), sep="\n")
        print(f"\nProcessor seconds in a run's steps: {_by_arm(ablation, seconds.mean(0), '.1f')}", flush=True)


def _by_arm(ablation: Ablation, values: np.ndarray, style: str) -> str:
    return ", ".join(f"{arm} {value:{style}}" for arm, value in zip(ablation.arms, values, strict=True))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="+", choices=ABLATIONS)
    parser.add_argument("--steps", type=positive, default=load_recipe(RECIPE).steps, help="of each run")
    parser.add_argument("--seeds", type=positive, default=6, help="runs of each arm; one gives no intervals")
    parser.add_argument("--scenes", type=positive, default=40, help="to judge on, each with four or five edits")
    options, settings = parser.parse_args(arguments), workspace.settings_file()
    (folder := workspace.home().absolute() / "ablations").mkdir(parents=True, exist_ok=True)
    with patch.dict(os.environ, DREAMVE_HOME=str(folder)):
        if settings.exists():
            shutil.copyfile(settings, workspace.settings_file())
        run(**vars(options))
    print(f"Processor seconds in all: {time.process_time():.0f}")


if __name__ == "__main__":
    main()
