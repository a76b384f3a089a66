"""`dreamve synth`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from studio.cli.console import complain, progress_bar
from studio.cli.pairs import finish, pairs_in_words

if TYPE_CHECKING:
    from engine.progress import Progress
    from synth.making.recipes import CollageRecipe

synth = typer.Typer(help="Make training pairs.", no_args_is_help=True, rich_markup_mode=None)

Count = Annotated[int, typer.Option(min=1, help="How many pairs this seed should have. Those there already count.")]
Clips = Annotated[bool, typer.Option("--clips", help="Make clips and not stills.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same pairs.")]
Kinds = Annotated[
    str | None, typer.Option(help="Kinds of edit, with shares if unequal: add,remove=2. By default, all.")
]
Workers = Annotated[int | None, typer.Option(min=1, max=1024, help="Processes. By default, one for each core.")]


@synth.command()
def collage(
    dataset: str, count: Count, clips: Clips = False, seed: Seed = 0, kinds: Kinds = None, workers: Workers = None
) -> None:
    """Fill a dataset with collage pairs from the material library. Run again, it makes only what is missing."""
    from synth.making.datasets import make_dataset
    from synth.store import Store

    with progress_bar() as progress:
        tally = make_dataset(Store(), dataset, _recipe(kinds, seed, clips, progress), count, workers, progress)
    more = " For more, raise --count or change --seed." if tally.known == count else ""
    finish(tally, f"Made {pairs_in_words(tally.added)} in {dataset}", more)


@synth.command()
def shards(
    folder: Path,
    count: Count,
    clips: Clips = False,
    seed: Seed = 0,
    kinds: Kinds = None,
    workers: Workers = None,
    shard_size: Annotated[int | None, typer.Option(min=1, help="By default, 1,000 stills or 50 clips.")] = None,
    ray: Annotated[str | None, typer.Option(help="A Ray cluster: auto, HOST:PORT, or local to start one.")] = None,
) -> None:
    """Write collage pairs straight to WebDataset shards, here or across a Ray cluster. Run again, it resumes."""
    from synth.making.shards import make_shards

    with progress_bar() as progress:
        tally = make_shards(folder, _recipe(kinds, seed, clips, progress), count, shard_size, workers, ray, progress)
    finish(tally, f"Made {pairs_in_words(tally.added)} in {folder}")


def _recipe(kinds: str | None, seed: int, clips: bool, progress: "Progress") -> "CollageRecipe":
    from synth.making.recipes import CollageRecipe, library_or_starter, mix_of
    from synth.materials.library import Library

    mix = None if kinds is None else mix_of(kinds)
    library = library_or_starter(progress)
    if library.path != Library().path:
        complain("Using the starter materials until the library has a photo or clip: dreamve materials add FOLDER")
    return CollageRecipe.of(library, mix, seed, clips)
