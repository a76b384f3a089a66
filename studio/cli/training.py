"""`dreamve materials` and `dreamve train`."""

from pathlib import Path
from typing import Annotated

import typer

from studio.cli.console import complain, progress_bar

materials = typer.Typer(help="The library of objects and backgrounds.", no_args_is_help=True, rich_markup_mode=None)


@materials.command()
def add(
    folder: Path,
    coco: Annotated[Path | None, typer.Option(help="COCO instance masks for the folder's photos.")] = None,
) -> None:
    """Add photos with their COCO masks; or, without --coco, transparent cut-outs and backgrounds, named by file."""
    from synth.materials.intake import add_folder
    from synth.materials.library import Library

    with progress_bar() as progress:
        intake = add_folder(Library(), folder, coco, progress)
    for problem in intake.problems:
        complain(problem)
    print(
        f"Added {intake.photos} photos with {intake.objects} objects; "
        f"{intake.known} already there, {len(intake.problems)} skipped."
    )
    if intake.problems:
        raise typer.Exit(1)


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
