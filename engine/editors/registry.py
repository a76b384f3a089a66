"""Every editor by name. Importing this loads neither torch nor any model."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from engine import workspace
from engine.diffusion.bases import BASES, Base, find_base, is_here
from engine.diffusion.cards import is_adapter
from engine.editors.base import Editor, Preparing, Request, Result
from engine.editors.published.table import PUBLISHED
from engine.editors.unchanged import Unchanged
from engine.errors import UserError
from engine.geometry import Selection
from engine.media import Frame, Media, from_srgb, srgb
from engine.models import pipelines
from engine.models.pipelines import Download
from engine.progress import Progress, announcing
from engine.seeds import check_seed
from engine.text import well_formed

DEFAULT = "auto"
LONGEST_INSTRUCTION = 2000
MOST_POINTS = 64
_BUILT_IN = {
    "auto": "Picks the best editor on this machine for the kind of edit.",
    "layers": "Finds the object and edits it at full resolution.",
    "dreamve": "The compact trained editor: colours, masks, removal and plain backgrounds.",
}
_INVERSION = "The paper's training-free baseline, on {}: inverts the source and redraws it from a new caption."
_INVERTS_ON = "wan"
_INVERTIBLE = ("wan", "hunyuan", "flux")


@dataclass(frozen=True)
class Listing:
    name: str
    summary: str
    ready: bool = True  # if not, `download` makes it so
    gigabytes: float | None = None
    licence: str | None = None


def listings() -> list[Listing]:
    return [
        *(Listing(name, summary) for name, summary in _BUILT_IN.items()),
        *(Listing(f"dreamve:{run}", f"Your training run {run}.") for run in workspace.run_names()),
        *(
            Listing(row.name, row.summary, pipelines.local_folder(row) is not None, row.gigabytes, row.licence)
            for row in PUBLISHED.values()
        ),
        *(
            Listing(name, _INVERSION.format(base.name), is_here(base), base.gigabytes, base.licence)
            for name, base in _inversions().items()
        ),
        Listing("unchanged", "Returns the source: the baseline of every comparison."),
    ]


def _inversions() -> dict[str, Base]:
    """On the default generator, and on the other photographic ones that are here."""
    others = [base for name, base in BASES.items() if name != _INVERTS_ON and base.family in _INVERTIBLE]
    return {"inversion": BASES[_INVERTS_ON], **{f"inversion:{base.name}": base for base in others if is_here(base)}}


def download(name: str, progress: Progress) -> None:
    """An editor or a generator."""
    rows: dict[str, Download] = {**PUBLISHED, **{base.name: base for base in BASES.values() if base.hub_id}}
    if not (row := (rows | _inversions()).get(name.strip().lower())):
        raise UserError(f"{name!r} is not an editor or a generator to download. Those are: {', '.join(rows)}.")
    pipelines.download(row, progress)


def trained_editor(run: str, checkpoint: Path) -> Editor:
    if is_adapter(checkpoint):
        from engine.editors.dreamve.full_size import FullSize
        from engine.editors.latents import CROP_CONTEXT
        from engine.editors.selective import Selective

        return Selective(FullSize(f"dreamve:{run}", checkpoint), CROP_CONTEXT)
    from engine.editors.dreamve.editor import DreamVE

    return DreamVE(run, checkpoint)


def inverted_generator(name: str) -> Base | None:
    """The generator that the editor `name` inverts on, if it is such an editor."""
    family, _, generator = name.strip().partition(":")
    return find_base(generator or _INVERTS_ON) if family.lower() == "inversion" else None


def _inversion(name: str, base: Base) -> Editor:
    if base.family not in _INVERTIBLE:
        raise UserError(f"inversion does not run on {base.name}. It runs on Wan, HunyuanVideo and FLUX.")
    pipelines.require_folder(base)
    from engine.diffusion.generators.base import open_generator
    from engine.editors.inversion import Inversion
    from engine.editors.latents import CROP_CONTEXT
    from engine.editors.selective import Selective

    return Selective(Inversion(name.strip(), open_generator(base.name)), CROP_CONTEXT)


def find_editor(name: str) -> Editor:
    family, _, run = name.strip().partition(":")
    match family.lower(), run:
        case "unchanged", "":
            return Unchanged()
        case "auto", "":
            from engine.editors.auto import Auto

            return Auto(find_editor)
        case "layers", "":
            from engine.editors.layers.editor import LayersEditor

            return LayersEditor()
        case "dreamve", "":
            from engine.editors.dreamve.editor import DreamVE

            return DreamVE()
        case "dreamve", _ if run in workspace.run_names():
            return trained_editor(run, workspace.run_checkpoint(run))
        case "inversion", _:
            return _inversion(name, find_base(run or _INVERTS_ON))
        case published, "" if published in PUBLISHED:
            pipelines.require_folder(PUBLISHED[published])
            from engine.editors.published.editor import PublishedEditor
            from engine.editors.selective import Selective

            return Selective(PublishedEditor(PUBLISHED[published]))
    raise UserError(f"There is no editor {name!r}. Choose one of: {', '.join(row.name for row in listings())}.")


def run_editor(editor: Editor, request: Request, progress: Progress) -> Result:
    """The one way in to any editor: checks the request, gives the editor sRGB, and times it."""
    start = time.monotonic()
    source, request = request.media, _as_editors_take_it(request)
    with announcing(progress):
        result = editor.edit(request, progress)
    media = result.media if source.profile is None else _in_profile_of(source, result)
    provenance = replace(result.provenance, seed=request.seed, seconds=time.monotonic() - start)
    return replace(result, media=media, provenance=provenance)


def prepare_editor(editor: Editor, request: Request, progress: Progress) -> Editor:
    """The editor to run on this request later, with what it can do ahead done."""
    if not isinstance(editor, Preparing):
        return editor
    with announcing(progress):
        return editor.prepared(_as_editors_take_it(request), progress)


def _as_editors_take_it(request: Request) -> Request:
    _check(request)
    reference = None if request.reference is None else srgb(request.reference)
    return replace(
        request,
        media=srgb(request.media),
        reference=reference,
        instruction=well_formed(request.instruction),
        source_caption=well_formed(request.source_caption),
        target_caption=well_formed(request.target_caption),
    )


def _check(request: Request) -> None:
    if not request.instruction.strip():
        raise UserError('Type what to change, such as "make the dog blue".')
    if len(request.instruction) > LONGEST_INSTRUCTION:
        raise UserError(f"The instruction is longer than {LONGEST_INSTRUCTION:,} characters.")
    if max(len(request.source_caption), len(request.target_caption)) > LONGEST_INSTRUCTION:
        raise UserError(f"A caption is longer than {LONGEST_INSTRUCTION:,} characters.")
    check_seed(request.seed)
    if request.selection:
        _check_selection(request.selection, request.media)


def _check_selection(selection: Selection, media: Media) -> None:
    width, height = media.size
    if not 0 <= selection.frame < len(media):
        raise UserError(f"The selection is on frame {selection.frame}, but the frames go from 0 to {len(media) - 1}.")
    if len(selection.points) > MOST_POINTS:
        raise UserError(f"A selection holds at most {MOST_POINTS} clicks.")
    if not (selection.box or any(point.inside for point in selection.points)):
        raise UserError("The selection needs a box, or a click on the object.")
    on_picture = all(0 <= point.x <= width and 0 <= point.y <= height for point in selection.points)
    if not on_picture or (selection.box and not selection.box.within(media.size).area >= 1):
        raise UserError(f"The selection is empty or lies outside the picture, which is {width}×{height}.")


def _in_profile_of(source: Media, result: Result) -> Media:
    """The result in the source's own colours, with what was not edited taken straight from it."""

    def frames() -> Iterator[Frame]:
        for own, edited, region in zip(source.frames(), result.media.frames(), result.region.frames(), strict=True):
            frame = from_srgb(edited, source.profile).copy()
            np.copyto(frame[..., :3], own[..., :3], where=region[..., None] == 0)
            yield frame

    return source.with_frames(frames, result.media.has_alpha)
