"""Understand the instruction, find the object, lift it into a layer, and apply the operation."""

from dataclasses import replace

from engine.editors.base import Chosen, Provenance, Request, Result, lazily
from engine.editors.layers.drawing import Drawing
from engine.editors.layers.plans import Planner
from engine.editors.layers.targets import WITHOUT_OBJECTS, search_for, search_key
from engine.editors.steps import chained, refuse_beyond, requested_steps
from engine.errors import Beyond
from engine.geometry import Selection
from engine.language.describe import describe
from engine.language.steps import Kind, Step
from engine.media import Media
from engine.models import loader
from engine.perception.following import follow
from engine.perception.footage import Footage, footage_of
from engine.perception.track import Track
from engine.progress import Progress

KINDS = frozenset(Kind) - {Kind.OTHER, Kind.NOTHING}
ABILITIES = (
    "It can remove, recolour, resize, move, copy, add, replace, mask or box an object, change the background, and "
    "write or erase text. Free-form edits need a published editor, such as flux2-klein."
)
# After these, all that is left is where it was, so what was learned about the source still holds.
_IN_PLACE = {Kind.RECOLOUR, Kind.MASK, Kind.BOX, Kind.REMOVE, Kind.REMOVE_TEXT, Kind.REPLACE_TEXT, Kind.ADD_TEXT}
SECONDS_A_MEGAPIXEL = 0.04  # a first guess at drawing and writing, for the time left


class LayersEditor:
    def edit(self, request: Request, progress: Progress) -> Result:
        steps = requested_steps(request.instruction)
        refuse_beyond(steps, KINDS, "layers", ABILITIES)
        footage = footage_of(request.media, progress)
        selection = request.selection and request.selection.rescaled(request.media.size, footage.size)
        result, displaced = None, False
        with loader.recording() as used:
            for number, step in enumerate(steps):
                if result and steps[number - 1].kind not in _IN_PLACE:
                    footage, displaced = footage_of(result.media, progress), True
                # The selection stands for the first thing named, and for a later "it".
                if number and not (step.follows or (step.subject is None and step.kind not in WITHOUT_OBJECTS)):
                    selection = None
                if selection and displaced:
                    raise Beyond("With a selection, move or resize in an edit of its own, and then select again.")
                source = replace(request, media=result.media) if result else request
                result = chained(result, _do(step, source, footage, selection, progress))
        assert result
        return replace(result, provenance=Provenance("layers", tuple(used)))


def _do(step: Step, request: Request, footage: Footage, selection: Selection | None, progress: Progress) -> Result:
    media = request.media
    planner = Planner(step, request, footage, selection, media.size, progress)
    tracks = [] if step.kind in WITHOUT_OBJECTS else _tracks(planner)
    plan = planner.plan(tracks)
    progress.report("Drawing")
    draw = Drawing(media, footage, plan, request.seed, progress)
    edited, region = lazily(media, lambda: map(draw, range(len(media)), media.frames()), draw.has_alpha)
    chosen = tuple(Chosen.of(track, media.size) for track in plan.tracks)
    return Result(edited, region, Provenance("layers"), (describe(step),), chosen, plan.transparent)


def _tracks(planner: Planner) -> list[Track]:
    step, footage, selection = planner.step, planner.footage, planner.selection
    key = search_key(step, selection)
    if key not in footage.tracks:
        width, height = planner.size
        footage.tracks[key] = follow(
            footage,
            search_for(step, footage, selection),
            planner.progress,
            on_first=lambda tracks: _preview(planner, tracks),
            seconds_after=len(footage) * width * height / 1e6 * SECONDS_A_MEGAPIXEL,
        )
    return footage.tracks[key]


def _preview(planner: Planner, tracks: list[Track]) -> None:
    """The edit of one small frame, before the long work on a clip. What cannot be done is refused this early too."""
    if len(planner.footage) == 1:
        return
    anchor = tracks[0].anchor
    still = Media.of([planner.footage[anchor]])
    footage, quiet = Footage(still, Progress()), Progress()
    plan = replace(planner, footage=footage, size=still.size, progress=quiet).plan(
        [Track(track.label, 0, track[anchor]) for track in tracks]
    )
    frame, _ = Drawing(still, footage, plan, planner.request.seed, quiet)(0, still.first())
    planner.progress.report("Following the object", preview=frame)
