"""`dreamve compare`."""

import os
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from engine.errors import UserError
from engine.text import counted
from studio.cli.console import complain, printable, progress_bar
from studio.cli.scoring import metric_keys

if TYPE_CHECKING:
    from engine.progress import Progress
    from eval.compare.comparison import Comparison
    from eval.compare.methods import Method
    from studio.page.compare.cases import Cases

REPORT, REEL = "report.html", "reel.mp4"
PROBLEMS_SHOWN = 10


def compare(
    cases: Annotated[
        str, typer.Argument(help="A cases file, a stored dataset's name, or Emu Edit, GEdit-Bench or MagicBrush files.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the report and the tables.")],
    editor: Annotated[list[str] | None, typer.Option(help="Repeatable. `dreamve doctor` lists the editors.")] = None,
    results: Annotated[
        list[str] | None, typer.Option(metavar="[NAME=]FOLDER", help="Another tool's results, named by case id.")
    ] = None,
    metric: Annotated[list[str] | None, typer.Option(help="Repeatable. By default, all but the judge's.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Take an even sample of this many cases.")] = None,
    seed: int = 0,
    pictures: Annotated[
        int | None, typer.Option(min=1, help="Cases pictured in the report. By default 100, or 24 with clips.")
    ] = None,
    reel: Annotated[bool, typer.Option("--reel", help="Also write a side-by-side film.")] = False,
) -> None:
    """Compare editors on the same cases. Run again, it makes only the edits and scores that it lacks."""
    if not editor and not results:
        raise UserError("Name what to compare: dreamve compare CASES --editor layers --editor dreamve -o DIR")
    from eval.cases import Case
    from eval.compare import tables
    from eval.compare.running import Plan, run_comparison
    from studio.page.compare.report import write_report
    from synth.exchange.discovery import discover

    metrics, methods = metric_keys(metric), _methods(editor or [], results or [])
    with progress_bar() as progress:
        with _cases(cases, limit, progress) as found:
            inputs = [Path(cases), *(path for case in found if isinstance(case, Case) for path in case.files)]
            if cases and Path(cases).is_dir() and output.resolve().is_relative_to(Path(cases).resolve()):
                inputs += [table.path for table, _ in discover(Path(cases), progress).tables]
            _check_output(output, [REPORT, *tables.WRITERS, *[REEL] * reel], inputs)
            title = Path(cases).resolve().name if Path(cases).exists() else cases
            comparison = run_comparison(Plan(title, found, methods, seed, metrics), progress)
        for name, write in tables.WRITERS.items():
            write(comparison, output / name)
        write_report(comparison, output / REPORT, progress, pictures)
        if reel:
            from eval.compare.reel import write_reel

            write_reel(comparison, output / REEL, progress)
    _tell(comparison)
    print(output / REPORT)


def _methods(editors: list[str], folders: list[str]) -> list["Method"]:
    from eval.compare.methods import EditorMethod, FolderMethod
    from synth.materials.library import Library

    library = Library()
    methods: list[Method] = [EditorMethod(name, library) for name in editors]
    for given in folders:
        name, _, folder = ("", "", given) if "=" not in given or Path(given).is_dir() else given.partition("=")
        path = Path(folder).expanduser()
        methods.append(FolderMethod(name or path.resolve().name, path))
    return methods


def _cases(given: str, limit: int | None, progress: "Progress") -> AbstractContextManager["Cases"]:
    from studio.page.compare.cases import cases_at, cases_of
    from synth.store import Store

    if given and Path(given).exists():
        return cases_at(Path(given), limit, progress)
    datasets = {dataset.name.casefold(): dataset for dataset in Store().datasets()}
    if dataset := datasets.get(given.strip().casefold()):
        return nullcontext(cases_of(dataset, limit))
    raise UserError(f"There is no file, folder or dataset named {given!r}. `dreamve pairs list` lists the datasets.")


def _check_output(folder: Path, names: list[str], inputs: list[Path]) -> None:
    """Before the long work."""
    taken = {os.path.realpath(path) for path in inputs if "\0" not in str(path)}
    for name in names:
        if os.path.realpath(folder / name) in taken:
            raise UserError(f"Writing {folder / name} would overwrite an input. Choose another folder.")
    if folder.exists() and not folder.is_dir():
        raise UserError(f"Cannot write in {folder}: it is a file. Name a folder.")
    folder.mkdir(parents=True, exist_ok=True)


def _tell(comparison: "Comparison") -> None:
    from eval.compare.tables import shown

    summary, group = comparison.summary, comparison.summary["groups"][0]
    failures = dict.fromkeys(
        f"{case.id}{'' if case.fault else f' ({name})'}: {cell.message}".removeprefix(": ")
        for case in comparison.page("setbacks", 0, comparison.count)
        if case.setbacks
        for name, cell in zip(comparison.names, comparison.cells(case.number), strict=True)
        if cell.status == "failed"
    )
    for failure in list(failures)[:PROBLEMS_SHOWN]:
        complain(printable(failure))
    if len(failures) > PROBLEMS_SHOWN:
        complain(f"scores.csv lists {len(failures) - PROBLEMS_SHOWN:,} more failures.")

    table = Table(counted(comparison.count, "case"), box=None, pad_edge=False)
    for name in comparison.names:
        table.add_column(Text(name), justify="right", overflow="fold")
    for metric in summary["metrics"]:
        means = group["scores"][metric["key"]]["means"]
        scale = max(abs(mean[0]) for mean in means)
        cells = (
            shown(value, scale) + ("" if low is None else f" [{shown(low, scale)}, {shown(high, scale)}]")
            for value, low, high in means
        )
        table.add_row(metric["label"], *map(Text, cells))
    table.add_row("Seconds", *("-" if row["seconds"] is None else f"{row['seconds']:.1f}" for row in group["methods"]))
    for status in ("refused", "failed"):
        table.add_row(status.title(), *(str(row[status]) for row in group["methods"]))
    Console().print(table)
    if summary["unavailable"]:
        print(f"Unavailable: {', '.join(metric['label'] for metric in summary['unavailable'])}. The report says why.")
