"""`dreamve pairs`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.filesize import decimal

from engine.errors import UserError
from engine.files import atomic
from engine.text import counted
from studio.cli.console import complain, printable, progress_bar

if TYPE_CHECKING:
    from synth.batches import Tally

pairs = typer.Typer(help="The datasets of pairs in the workspace.", no_args_is_help=True, rich_markup_mode=None)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def pairs_in_words(count: int) -> str:
    return counted(count, "pair")


def finish(tally: "Tally", done: str, advice: str = "") -> None:
    for problem in tally.problems:
        complain(problem)
    print(f"{done}; {tally.known:,} already there, {tally.failed:,} failed.{advice}")
    if tally.failed:
        raise typer.Exit(1)


@pairs.command("import")
def import_(dataset: str, path: Path) -> None:
    """Add the pairs of a folder, manifest or shard. The layout is detected. Run again, it adds what is missing."""
    from synth.exchange.importing import import_pairs
    from synth.store import Store

    with progress_bar() as progress:
        tally = import_pairs(Store(), dataset, path, progress)
    for line in tally.passed_over:
        complain(line)
    cases = f" {tally.without_target:,} have no target: they are cases to edit." if tally.without_target else ""
    layouts = f" ({', '.join(sorted(tally.layouts))})" if tally.layouts else ""
    finish(tally, f"Imported {pairs_in_words(tally.added)}{layouts} into {dataset}", cases)


@pairs.command()
def export(
    dataset: str,
    folder: Path,
    layout: Annotated[
        str | None,
        typer.Option(
            help="imagefolder (the default; for clips, videofolder), webdataset, musubi, ai-toolkit, musubi-jsonl, "
            "diffsynth, magicbrush or ditto."
        ),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Unreviewed and rejected pairs too.")] = False,
) -> None:
    """Write the accepted pairs into a new folder, for a trainer."""
    from synth.exchange.exporting import export_pairs
    from synth.store import Store

    with progress_bar() as progress:
        exported = export_pairs(Store().dataset(dataset), folder, layout, everything, progress)
    for part in exported.parts:
        print(f"Exported {pairs_in_words(part.pairs)} ({part.layout}) to {part.folder}.")
    for reason, count in exported.left_out.items():
        print(f"Left out {pairs_in_words(count)} {reason}.")


@pairs.command()
def log(
    dataset: str,
    file: Annotated[Path | None, typer.Argument(help="A .csv or .jsonl file. Without it, prints JSON Lines.")] = None,
) -> None:
    """Write every verdict on a dataset, oldest first, with who gave it, when, and how long it took."""
    from synth.review.log import FORMATS, as_jsonl
    from synth.store import Store

    found = Store().dataset(dataset)
    if file is None:
        sys.stdout.buffer.writelines(as_jsonl(found))
        return
    if not (pieces := FORMATS.get(file.suffix.lower().removeprefix("."))) or file.is_dir():
        raise UserError(f"Cannot write {file}: name a .csv or .jsonl file.")
    with atomic(file) as scratch, scratch.open("wb") as output:
        output.writelines(pieces(found))
    print(f"Wrote the verdicts on {found.name} to {file}.")


@pairs.command()
def stats(dataset: str, as_json: AsJson = False) -> None:
    """Count a dataset's pairs by status, kind and reason for rejection, and average its scores."""
    from synth.store import Store

    found = Store().dataset(dataset)
    counts = found.stats()
    if as_json:
        print(json.dumps({"dataset": found.name, **asdict(counts)}))
        return
    size = decimal(counts.bytes)
    print(f"{found.name}: {pairs_in_words(counts.pairs)} ({counts.stills:,} still, {counts.clips:,} moving), {size}")
    if counts.without_target:
        print(f"{counts.without_target:,} have no target.")
    for title, groups in {"Status": counts.statuses, "Kind": counts.kinds, "Rejected for": counts.reasons}.items():
        if groups:
            print(title, *(f"  {count:>9,}  {printable(name) or '(none)'}" for name, count in groups.items()), sep="\n")
    for score in counts.scores:
        model = f" ({score['model']})" if score["model"] else ""
        print(printable(f"{score['metric']}{model}: mean {score['mean']:.4f} over {pairs_in_words(score['count'])}"))


@pairs.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the datasets."""
    from synth.store import Query, Status, Store

    rows: list[dict] = [
        {"dataset": found.name, "pairs": found.count(), "accepted": found.count(Query(Status.ACCEPTED))}
        for found in Store().datasets()
    ]
    lines = [f"{row['dataset']}: {pairs_in_words(row['pairs'])}, {row['accepted']:,} accepted" for row in rows]
    empty = "There are no datasets yet. Make one: dreamve synth collage NAME --count 100"
    print(json.dumps(rows) if as_json else "\n".join(lines) or empty)


@pairs.command()
def delete(dataset: str, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False) -> None:
    """Delete a dataset with its files, scores and verdicts."""
    from synth.store import Store

    store = Store()
    found = store.dataset(dataset)
    if not yes:
        typer.confirm(
            f"Delete {found.name}, with {pairs_in_words(found.count())} and all verdicts, for good?", abort=True
        )
    store.delete(found.name)
    print(f"Deleted {found.name}.")
