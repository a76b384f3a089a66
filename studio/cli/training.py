"""`dreamve train`."""

from pathlib import Path
from typing import Annotated

import typer

from studio.cli.console import progress_bar


def train(
    recipe: Annotated[str, typer.Argument(help="compact, or a TOML file.")],
    run: Annotated[
        str | None, typer.Option(help="Naming a run again resumes it. By default, the recipe's name.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Scale the recipe's stages to this many steps.")] = None,
) -> None:
    """Train an editor on collage pairs from the material library."""
    from synth.materials.library import Library
    from train import loop
    from train.recipe import load_recipe
    from train.run import Run

    plan = load_recipe(recipe)
    named = Run(run or Path(recipe).stem)
    with progress_bar() as progress:
        done = loop.train(plan.lasting(steps) if steps else plan, named, Library(), progress)
    print(f"{named.name} has trained for {done} steps. Edit with it: --editor dreamve:{named.name}")
