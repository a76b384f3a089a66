"""Understand the instruction, find the object, lift it into a layer, and apply the operation."""

from dataclasses import replace

from engine.editors.base import Provenance, Request, Result
from engine.editors.layers.drawing import drawn_result, preview
from engine.editors.layers.plans import Plan, Planner
from engine.editors.layers.targets import WITHOUT_OBJECTS, search_for, search_key, selection_for
from engine.editors.steps import chained, refuse_beyond, requested_steps
from engine.errors import Beyond
from engine.geometry import Selection
from engine.language.steps import Kind, Step
from engine.models import loader
from engine.perception.following import follow
from engine.perception.footage import Footage, footage_of
from engine.perception.track import Track
from engine.progress import Progress

KINDS = frozenset(Kind) - {Kind.OTHER, Kind.NOTHING}
ABILITIES = (
    "It can remove, recolour, resize, move, copy, add, replace, mask or box an object, change the background, and "
    "write or erase text. Plain words work best, as in “make his shirt red”. Free-form edits need a published "
    "editor, such as flux2-klein."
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
                selection = selection_for(step, number, selection)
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
    return drawn_result(media, footage, planner.plan(tracks), step, request.seed, progress)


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
    def plan(still: Footage, its_tracks: list[Track], quiet: Progress) -> Plan:
        return replace(planner, footage=still, size=still.size, progress=quiet).plan(its_tracks)

    preview(planner.footage, tracks, plan, planner.request.seed, planner.progress)
