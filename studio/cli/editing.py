"""`dreamve edit`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import UserError
from engine.files import same_file
from studio.cli.console import complain, progress_bar

if TYPE_CHECKING:
    from engine.geometry import Selection


def edit(
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write; with --cases, the folder.")],
    source: Annotated[Path | None, typer.Argument(help="A photo or a clip.")] = None,
    instruction: Annotated[str | None, typer.Argument(help='Such as "make the dog blue".')] = None,
    editor: Annotated[str, typer.Option(help="`dreamve doctor` lists the editors.")] = "auto",
    seed: int = 0,
    reference: Annotated[Path | None, typer.Option(help="A picture of the object or background to use.")] = None,
    click: Annotated[list[str] | None, typer.Option(metavar="X,Y", help="A pixel of the object; repeatable.")] = None,
    box: Annotated[str | None, typer.Option(metavar="LEFT,TOP,RIGHT,BOTTOM", help="A box around it.")] = None,
    frame: Annotated[int, typer.Option(help="The frame that --click and --box are on.")] = 0,
    cases: Annotated[Path | None, typer.Option(help="JSON Lines of {id, source, instruction}.")] = None,
) -> None:
    """Edit a photo or a clip by instruction, or a file of cases."""
    if cases is not None and (source or click or box):
        raise UserError("With --cases, give no source, instruction, --click or --box.")
    if cases is not None:
        _edit_cases(cases, output, editor, seed, reference)
    elif source is None or instruction is None:
        raise UserError('Give a source and an instruction: dreamve edit dog.jpg "make the dog blue" -o blue.png')
    else:
        _edit_one(source, instruction, output, editor, seed, reference, _selection(click or [], box, frame))


def _edit_one(
    source: Path,
    instruction: str,
    output: Path,
    editor: str,
    seed: int,
    reference: Path | None,
    selection: "Selection | None",
) -> None:
    from engine.media import check_destination, read
    from studio import api

    media = read(source)
    check_destination(media, output)
    if reference and same_file(reference, output):
        raise UserError(f"Cannot write {output}: that would overwrite the reference. Choose another name.")
    with progress_bar() as progress:
        result = api.edit(
            media, instruction, editor, seed=seed, selection=selection, reference=reference, progress=progress
        )
        result.save(output, progress)
    print(f"{'; '.join(result.understood) or instruction} ({result.provenance.editor}): {output}")


def _edit_cases(cases: Path, folder: Path, editor: str, seed: int, reference: Path | None) -> None:
    from engine.editors.base import Result
    from engine.media import read
    from eval.cases import Case
    from eval.journal import stamp
    from eval.runner import RESULTS, run_cases
    from studio import api

    picture = None if reference is None else read(reference)
    setting = _fingerprint(editor), seed, reference and (str(reference.absolute()), stamp(reference))

    def edit_case(case: Case) -> Result:
        return api.edit(
            case.source,
            case.instruction,
            editor,
            seed=seed,
            reference=picture,
            source_caption=case.source_caption,
            target_caption=case.target_caption,
        )

    statuses: Counter[str] = Counter()
    with progress_bar() as progress:
        for outcome in run_cases(cases, folder, edit_case, setting, progress, [reference] if reference else []):
            statuses[outcome.status] += 1
            if outcome.status == "failed":
                complain(f"{outcome.id}: {outcome.message}")
    print(", ".join(f"{count} {status}" for status, count in sorted(statuses.items())) + f": {folder / RESULTS}")
    if set(statuses) != {"edited"}:
        raise typer.Exit(1)


def _fingerprint(editor: str) -> str:
    """Of all that the editor's results depend on. A wrong name fails here, and not once a case."""
    from engine.editors.registry import find_editor
    from engine.editors.unchanged import Unchanged

    if isinstance(find_editor(editor), Unchanged):  # it needs no torch
        return ""
    from engine.editors import pinning

    with pinning.pinned(editor) as pinned:
        return pinned.fingerprint() + pinning.library_fingerprint()


def _selection(clicks: list[str], box: str | None, frame: int) -> "Selection | None":
    from engine.geometry import Box, Point, Selection

    if not clicks and box is None:
        return None
    try:
        points = tuple(Point(float(x), float(y)) for x, y in (click.split(",") for click in clicks))
        return Selection(points, None if box is None else Box(*map(float, box.split(","))), frame)
    except (ValueError, TypeError):
        raise UserError("Give --click as X,Y and --box as LEFT,TOP,RIGHT,BOTTOM, in pixels.") from None
