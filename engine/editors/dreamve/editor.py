"""The trained editor. The detector says where to look; the model says what changes there, and to what."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from assets import ASSETS
from engine import workspace
from engine.diffusion.checkpoint import Card, load_checkpoint
from engine.diffusion.model import EditingModel
from engine.editors.base import Provenance, Request, Result
from engine.editors.dreamve import carry
from engine.editors.dreamve.painter import Painter, Painting
from engine.editors.dreamve.prompt import prompts_for
from engine.editors.layers.drawing import drawn_result, preview
from engine.editors.layers.plans import Plan
from engine.editors.layers.targets import search_for, selection_for
from engine.editors.steps import chained, requested_steps
from engine.geometry import Selection
from engine.language.steps import Kind, Step
from engine.layers.backdrops import plain
from engine.layers.operations import Remove, SetBackground
from engine.media import Mask, Media, evenly_spaced
from engine.models import loader
from engine.perception.finder import NotFound
from engine.perception.following import follow
from engine.perception.footage import Footage, footage_of
from engine.perception.look import Sighting
from engine.perception.outline import as_meant
from engine.perception.segmenter import CloseUp
from engine.perception.track import Track
from engine.progress import Progress

SHIPPED = ASSETS / "compact" / "editor.safetensors"
SECONDS_BETWEEN_PAINTINGS = 2.0


class DreamVE:
    def __init__(self, run: str | None = None, checkpoint: Path | None = None) -> None:
        self._name = f"dreamve:{run}" if run else "dreamve"
        self._path = checkpoint or (workspace.run_checkpoint(run) if run else SHIPPED)

    def loaded(self) -> tuple[EditingModel, Card]:
        return _loaded(self._path)

    def edit(self, request: Request, progress: Progress) -> Result:
        steps = requested_steps(request.instruction)
        progress.report("Loading the model")
        model, card = self.loaded()
        prompts = [prompts_for(step, card, self._name) for step in steps]
        footage, result = footage_of(request.media, progress), None
        selection = request.selection and request.selection.rescaled(request.media.size, footage.size)
        with loader.recording() as used:
            for number, (step, wordings) in enumerate(zip(steps, prompts, strict=True)):
                selection = selection_for(step, number, selection)
                painter, masker = Painter(model, card.frames, wordings, request.seed, progress), None
                if step.kind == Kind.BACKGROUND and Kind.MASK in card.kinds:
                    masking = prompts_for(replace(step, kind=Kind.MASK), card, self._name)
                    masker = Painter(model, card.frames, masking, request.seed, progress)
                work = _Edit(step, painter, masker, footage, request.seed, progress)
                result = chained(result, work.result(result.media if result else request.media, selection))
        assert result
        settings = {"prompts": prompts, "sampling_steps": card.architecture.sampling_steps, "trained_steps": card.steps}
        return replace(result, provenance=Provenance(self._name, (self._name, *used), settings=settings))


def _loaded(path: Path) -> tuple[EditingModel, Card]:
    # A run that is still training rewrites its file.
    return loader.cached(path, lambda: load_checkpoint(path), version=path.stat().st_mtime_ns)


@dataclass(frozen=True)
class _Edit:
    """One step."""

    step: Step
    painter: Painter
    masker: Painter | None  # for a new background, since the model finds what stays better when asked to mask it
    footage: Footage
    seed: int
    progress: Progress

    def result(self, media: Media, selection: Selection | None) -> Result:
        search = search_for(self.step, self.footage, selection, self._outlines)
        tracks = follow(self.footage, search, self.progress, self._preview)
        return drawn_result(media, self.footage, self._plan(tracks), self.step, self.seed, self.progress)

    def _outlines(self, index: int, sightings: list[Sighting]) -> list[tuple[str, Mask]]:
        found, look = [], self.footage.look(index)
        for sighting in sightings:
            box, view = sighting.box, CloseUp.of(look.frame, sighting.box)
            painting = (self.masker or self.painter).paint(self.footage, index, box)
            gate = 1 - painting.gate if self.step.kind == Kind.BACKGROUND and not self.masker else painting.gate
            mask = carry.snapped(view, carry.opening(gate, painting.window, box, look.size), box)
            if mask is not None:
                found.append((sighting.label, as_meant(look, view, sighting, mask, self.step.kind != Kind.RECOLOUR)))
            elif sighting.label == sightings[0].label:  # others are only what that one holds
                raise NotFound(f"The dreamve model could not make out the {sighting.label}. Try the layers editor.")
        return found

    def _plan(self, tracks: list[Track]) -> Plan:
        if self.step.kind == Kind.BACKGROUND:
            backdrop = SetBackground(plain(carry.plain_colour(self._painting(tracks[0], tracks[0].anchor))))
            return Plan(lambda _: backdrop, tracks)
        if self.step.kind == Kind.REMOVE:

            def sketch(index: int) -> np.ndarray:
                paintings = [(self._painting(track, index), track[index]) for track in tracks if index in track]
                return carry.sketch(paintings, self.footage.size)

            return Plan(lambda _: Remove(), tracks, vacates=True, sketch=sketch)
        ramps = {track: self._ramps(track) for track in tracks}
        return Plan(
            lambda index: carry.Paint([_at(ramps[track], index) for track in tracks if index in track]),
            tracks,
            keeps_alpha=self.step.kind == Kind.RECOLOUR,
        )

    def _painting(self, track: Track, index: int) -> Painting:
        return self.painter.paint(self.footage, index, track.boxes[index])

    def _ramps(self, track: Track) -> dict[int, np.ndarray]:
        """From a frame every few seconds. Fading between them keeps the colour from flickering."""
        shown = sorted(track.boxes)
        count = 1 + int(len(shown) / self.footage.rate / SECONDS_BETWEEN_PAINTINGS)
        keys = sorted({track.anchor} | {shown[i] for i in evenly_spaced(len(shown), count) if count > 1})
        return {
            key: carry.ramp_over(self._painting(track, key), track.boxes[key])
            for key in self.progress.over(keys, "Painting", len(keys))
        }

    def _preview(self, tracks: list[Track]) -> None:
        def plan(still: Footage, its_tracks: list[Track], quiet: Progress) -> Plan:
            return replace(self, footage=still, progress=quiet)._plan(its_tracks)

        preview(self.footage, tracks, plan, self.seed, self.progress)


def _at(ramps: dict[int, np.ndarray], index: int) -> np.ndarray:
    before = max((key for key in ramps if key <= index), default=min(ramps))
    after = min((key for key in ramps if key >= index), default=before)
    share = (index - before) / (after - before) if after > before else 0
    return (1 - share) * ramps[before] + share * ramps[after]
