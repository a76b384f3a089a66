"""`dreamve animate` and `dreamve compare-modes`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer
from rich.console import Console
from rich.table import Table

from engine.animation.modes import MODES, PARTIAL, find_mode
from engine.errors import ModelUnavailable, UserError
from engine.files import same_file
from engine.text import counted
from studio.cli.console import complain, printable, progress_bar

if TYPE_CHECKING:
    from eval.animation.summary import Summary

DRAWN = "drawn"
ROUTES = "attention", "region", "difference"
PROBLEMS_SHOWN = 10

_MODES = f"{', '.join(MODES)}, or soft:WEIGHT."
Generator = Annotated[str, typer.Option(help="compact, wan-5b, hunyuan-1.5 or a folder. auto is one that suits.")]
Editor = Annotated[str, typer.Option(help="Makes the endpoint. `dreamve doctor` lists the editors.")]
Steps = Annotated[int | None, typer.Option(help="Denoising steps. By default, the generator's own.")]
Guidance = Annotated[float | None, typer.Option(help="By default, the generator's own.")]
Frames = Annotated[int | None, typer.Option(help="In a clip. By default, the generator's own.")]
Side = Annotated[int | None, typer.Option(help="Generate about SIDE×SIDE pixels a frame, in the picture's shape.")]


def animate(
    image: Annotated[Path, typer.Argument(help="The first frame.")],
    prompt: Annotated[str, typer.Argument(help='What should happen, such as "the bus turns purple".')],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The clip to write.")] = None,
    mode: Annotated[str, typer.Option(help=_MODES)] = PARTIAL.name,
    generator: Generator = "auto",
    endpoint: Annotated[Path | None, typer.Option(help="Your own last frame, in place of an editor's.")] = None,
    editor: Editor = "auto",
    thing: Annotated[str, typer.Option("--object", help="Corrects the phrase for what changes.")] = "",
    edit: Annotated[str, typer.Option(help="Corrects the phrase for how it changes.")] = "",
    support: Annotated[
        str | None, typer.Option(help=f"A mask, white where to force; or how to find one: {', '.join(ROUTES)}.")
    ] = None,
    save_endpoint: Annotated[Path | None, typer.Option(help="Write the endpoint. Needs no generator.")] = None,
    save_support: Annotated[Path | None, typer.Option(help="Write the support as a mask, to repaint.")] = None,
    seed: int = 0,
    steps: Steps = None,
    guidance: Guidance = None,
    frames: Frames = None,
    side: Side = None,
) -> None:
    """Make a clip from a picture, steered toward an edited last frame."""
    if not (output or save_endpoint or save_support):
        raise UserError("Name what to write: -o for the clip, --save-endpoint or --save-support.")
    from engine import workspace
    from engine.animation.phrases import tidy_prompt
    from engine.media import Media, read, write
    from studio import animation

    chosen, sampling = find_mode(mode), animation.Sampling(steps, guidance, frames, side)
    route = support.strip().lower() if support and support.strip().lower() in ROUTES else None
    mask = Path(support) if support and not route else None
    _check_destinations(output, [save_endpoint, save_support], [image, endpoint, mask])
    picture, painted = Media.of([animation.load_picture(image)]), read(mask).first() if mask else None
    prompt, saves_goal = tidy_prompt(prompt), bool(save_endpoint or save_support)
    if not saves_goal:  # before the editor's work, which would be of no use
        try:
            animation.choose_generator(picture.first(), prompt, generator)
        except ModelUnavailable as error:
            raise ModelUnavailable(f"{error} --save-endpoint and --save-support work without it.") from None
    needs_goal = saves_goal or bool(chosen.inside)

    with progress_bar() as progress:
        goal = animation.make_goal(
            picture,
            prompt,
            editor,
            endpoint=endpoint if needs_goal else picture,
            phrases=animation.Phrases(thing, edit),
            route=cast(Any, route) if needs_goal else None,
            seed=seed,
            keep=workspace.latest_goal_file(),
            progress=progress,
        )
        goal = goal if painted is None else goal.repainted(painted)
        if needs_goal:
            print(f"Object {goal.phrases.object!r}, edit {goal.phrases.edit!r}. Endpoint: {goal.editor}. ", end="")
            print(f"Support: {goal.support.share:.0%} of the frame ({goal.support.route}).")
        if goal.support.warning and (saves_goal or chosen.donor or chosen == PARTIAL):
            complain(goal.support.warning)
        for path, pixels in ((save_endpoint, goal.endpoint), (save_support, goal.support.mask)):
            if path:
                print(write(Media.of([pixels]), path))
        if output:
            clip = animation.animate(goal, mode, generator, seed=seed, sampling=sampling, progress=progress)
            print(f"{clip.mode.name} ({clip.generator}): {clip.save(output, progress)}")


def _check_destinations(clip: Path | None, stills: list[Path | None], inputs: list[Path | None]) -> None:
    """Before the long work."""
    import numpy as np

    from engine.media import Media, check_destination

    taken = [path for path in inputs if path]
    for path, frames in [(clip, 2), *((still, 1) for still in stills)]:
        if path:
            check_destination(Media.of([np.zeros((2, 2, 3), np.uint8)] * frames), path)
            if any(same_file(path, other) for other in taken):
                raise UserError(f"Cannot write {path}: that would overwrite another file that you named.")
            taken.append(path)


def compare_modes(
    prompts: Annotated[str, typer.Argument(help=f"TC-Bench's prompts file, or `{DRAWN}` for the drawn world's.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the report, tables and clips.")],
    first_frames: Annotated[Path | None, typer.Option(help="A folder of pictures, named by prompt id.")] = None,
    assertions: Annotated[Path | None, typer.Option(help="TC-Bench's assertions, for the judge.")] = None,
    mode: Annotated[list[str] | None, typer.Option(help=f"Repeatable; by default all. {_MODES}")] = None,
    seeds: Annotated[int, typer.Option(help="Clips for each prompt and mode.")] = 1,
    clip_seeds: Annotated[
        int | None, typer.Option(min=0, help="Score HC and TC-Score, which need CLIP, on only this many seeds.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Prompts to take. By default all, or 10 drawn ones.")] = None,
    generator: Generator = "auto",
    editor: Editor = "auto",
    steps: Steps = None,
    guidance: Guidance = None,
    frames: Frames = None,
    side: Side = None,
) -> None:
    """Compare the modes of animation on the same prompts and noise. Run again, it makes only what it lacks."""
    modes, is_drawn = [find_mode(name).name for name in mode or MODES], prompts.strip().lower() == DRAWN
    if is_drawn and (first_frames or assertions or editor != "auto" or generator not in ("auto", "compact")):
        raise UserError("The drawn world has its own first frames, endpoints, assertions and generator.")
    if not is_drawn and first_frames is None:
        raise UserError("Give --first-frames: a folder with a picture for each prompt, named by its id, such as 0.png.")
    from engine.animation.sampling import Sampling
    from eval.animation.report import REPORT
    from studio.mode_studies import drawn_prompts, file_prompts, study_modes

    sampling = Sampling(steps, guidance, frames, side)
    if first_frames:
        found = file_prompts(Path(prompts), first_frames, assertions, generator, editor, limit)
    else:
        found = drawn_prompts(limit or 10)
    with progress_bar() as progress:
        summary = study_modes(found, output, modes, seeds, clip_seeds, sampling, progress)
    _tell(summary)
    print(output / REPORT)


def _tell(summary: "Summary") -> None:
    notes = [
        f"{each.case.id}: {each.problem or each.warning}" for each in summary.outcomes if each.problem or each.warning
    ]
    for note in notes[:PROBLEMS_SHOWN]:
        complain(printable(note))
    if len(notes) > PROBLEMS_SHOWN:
        complain(f"scores.csv has {len(notes) - PROBLEMS_SHOWN:,} more such messages.")
    count = sum(not outcome.problem for outcome in summary.outcomes)
    table = Table(counted(count, "prompt"), box=None, pad_edge=False)
    for column in summary.columns:
        table.add_column(column.metric.label, justify="right")
    for index, mode in enumerate(summary.plan.modes):
        table.add_row(mode.name, *(f"{each.means[index].value:.{each.metric.decimals}f}" for each in summary.columns))
    Console(markup=False).print(table)
    for column in summary.columns:
        print(f"{column.metric.label}: {column.model}")
    for label, reason in summary.unavailable.items():
        print(f"{label} is unavailable: {reason}.")
