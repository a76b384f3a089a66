"""`dreamve train`."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import Cancelled, UserError
from studio.cli.console import progress_bar

if TYPE_CHECKING:
    from engine.progress import Progress

Names = list[str] | None


def train(
    recipe: Annotated[
        str, typer.Argument(help="finetune, compact, compact-staged, wan, hunyuan, generator, or a file.")
    ],
    run: Annotated[
        str | None, typer.Option(help="Naming a run again resumes it. By default, the recipe's name.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Scale the recipe's stages to this many steps.")] = None,
    base: Annotated[str | None, typer.Option(help="The weights to start from, by name or folder.")] = None,
    data: Annotated[Names, typer.Option(help="A dataset or a folder of shards, in place of the recipe's.")] = None,
    settings: Annotated[
        Names, typer.Option("--set", metavar="KEY=VALUE", help="A key of the recipe, such as batch=8 or model.rank=32.")
    ] = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Resume on the data as it is now.")] = False,
) -> None:
    """Train an editor. Ctrl-C saves the run and stops it. --data and --set may be repeated."""
    from train.choices import Choices, load_recipe
    from train.needs import check_present
    from train.run import Run

    named = Run(run or Path(recipe).stem)
    changes = dict(map(_setting, settings or []))
    choices = Choices(recipe=recipe, steps=steps, base=base, datasets=data or [], settings=changes)
    is_first = os.environ.get("RANK", "0") == "0"
    check_present(load_recipe(named.continued(choices)))
    from train import loop

    try:
        with progress_bar(shown=is_first) as progress, _stopping_gently(progress):
            loop.train(choices, named, progress, lambda line: print(line, flush=True), refresh)
    except Cancelled:
        if is_first and (record := named.record()):
            print(f"{named.name} stopped at step {record.saved_step:,}. The same command resumes it.")
        raise
    if is_first:
        status = named.status()
        weights = named.checkpoint(status.record.recipe.trains)
        use = f"Edit with it: --editor {status.editor}" if status.editor else f"Its weights are in {weights}"
        print(f"{named.name} has trained for {status.step:,} steps. {use}")


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise UserError(f"--set takes KEY=VALUE, such as batch=8, and not {text!r}.")
    return key.strip(), value.strip()


@contextmanager
def _stopping_gently(progress: "Progress") -> Iterator[None]:
    """The first Ctrl-C or termination lets the run save. A second Ctrl-C does not wait."""

    def stop(*_: object) -> None:
        progress.cancel()
        if "RANK" not in os.environ:  # a launcher passes Ctrl-C on, so its processes may hear it twice
            signal.signal(signal.SIGINT, signal.default_int_handler)

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
