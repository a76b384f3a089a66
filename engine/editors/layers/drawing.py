"""Carrying out a plan at full size, frame by frame."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from engine.editors.base import Chosen, Provenance, Result, lazily
from engine.editors.layers.plans import Plan
from engine.language.describe import describe
from engine.language.steps import Step
from engine.layers.fill import fill
from engine.layers.matte import lift
from engine.layers.operations import Remove, SetBackground
from engine.layers.plates import Plates
from engine.layers.scene import Layer, Scene, Tone, blend, changed_region
from engine.layers.shadows import cast_shadow
from engine.layers.spread import grow, spread
from engine.media import Frame, Mask, Media, evenly_spaced, resize, with_alpha
from engine.perception.footage import Footage
from engine.perception.motion import box_mask
from engine.perception.outline import outline_neighbours
from engine.perception.track import Track
from engine.progress import Progress
from engine.spool import Spool

SHADOW_FRAMES = 2  # on either side of a frame, whose shadows are filled in it too


def drawn_result(media: Media, footage: Footage, plan: Plan, step: Step, seed: int, progress: Progress) -> Result:
    """Its frames are drawn as they are read. The caller gives it its provenance."""
    progress.report("Drawing")
    draw = _Drawing(media, footage, plan, seed, progress)
    edited, region = lazily(media, lambda: map(draw, range(len(media)), media.frames()), draw.has_alpha)
    chosen = tuple(Chosen.of(track, media.size) for track in plan.tracks)
    return Result(edited, region, Provenance(""), (describe(step),), chosen, plan.transparent)


def preview(
    footage: Footage,
    tracks: list[Track],
    plan: Callable[[Footage, list[Track], Progress], Plan],
    seed: int,
    progress: Progress,
) -> None:
    """The edit of one small frame, before the long work on a clip. What cannot be done is refused this early too."""
    if len(footage) > 1:
        anchor, quiet = tracks[0].anchor, Progress()
        still = Media.of([footage[anchor]])
        alone = Footage(still, quiet)
        planned = plan(alone, [Track(track.label, 0, track[anchor]) for track in tracks], quiet)
        frame, _ = _Drawing(still, alone, planned, seed, quiet)(0, still.first())
        progress.report("Following the object", preview=frame)


class _Drawing:
    def __init__(self, media: Media, footage: Footage, plan: Plan, seed: int, progress: Progress) -> None:
        self._plan, self._size, self._is_still = plan, media.size, media.is_still
        self.has_alpha = media.has_alpha or plan.transparent
        self._tones = {track: None if media.is_still else _steady_tone(footage, track) for track in plan.tracks}
        others = apart = None
        if media.is_still and plan.vacates and plan.tracks:
            others, apart = outline_neighbours(footage.look(0), np.max([track[0] for track in plan.tracks], axis=0))
        self._holes = holes = _holes(footage, plan, others, progress)

        def invent(index: int, frame: Frame, hole: Mask) -> Frame:
            return fill(frame, hole, seed, apart, plan.sketch(index))

        self._behind: Callable[[int, Frame], Frame] = lambda index, frame: invent(index, frame, holes[index])
        if len(holes) and not media.is_still:
            self._behind = Plates(media, footage, holes, invent, progress).behind

    def __call__(self, index: int, frame: Frame) -> tuple[Frame, Mask]:
        """The edited frame, and the region outside which it equals `frame`."""
        operation = self._plan.operation(index)
        if frame.shape[2] == 4 and self._plan.keeps_alpha:
            edited, region = self(index, cv2.cvtColor(frame, cv2.COLOR_RGBA2RGB))
            return np.dstack([edited[..., :3], frame[..., 3]]), region
        present = [] if isinstance(operation, Remove) else [track for track in self._plan.tracks if index in track]
        if isinstance(operation, SetBackground) and len(present) > 1:
            before = Scene(frame, (lift(frame, _seamless([track[index] for track in present])),))
        else:
            before = Scene(frame, tuple(self._layer(track, index, frame) for track in present))
        vacated = resize(self._holes[index], self._size) if index in self._holes else None
        if vacated is not None:
            before = replace(before, background=self._filled(index, frame, vacated))
        after = operation(before, range(len(before.layers))) if operation else before
        region = changed_region(before, after)
        region = region if vacated is None else cv2.max(region, vacated)
        edited, original = after.render(), frame
        if self.has_alpha:
            edited, original = with_alpha(edited), with_alpha(frame)
        return cv2.copyTo(original, cv2.compare(region, 0, cv2.CMP_EQ), edited), region

    def _layer(self, track: Track, index: int, frame: Frame) -> Layer:
        layer = lift(frame, track[index])
        if self._is_still:
            return layer
        return replace(
            layer, steady_tone=self._tones[track], steady_box=track.steady_box(index).rescaled(track.size, self._size)
        )

    def _filled(self, index: int, frame: Frame, vacated: Mask) -> Frame:
        if frame.shape[2] == 3:
            return self._behind(index, frame)
        # What was cut out of nothing leaves nothing behind.
        hole, opacity = self._holes[index], np.ascontiguousarray(frame[..., 3])
        around = spread(resize(opacity, hole.shape[1::-1]), hole == 0)
        opacity = blend(opacity, resize(cv2.convertScaleAbs(around), self._size), vacated)
        return np.dstack([self._behind(index, cv2.cvtColor(frame, cv2.COLOR_RGBA2RGB)), opacity])


def _seamless(masks: list[Mask]) -> Mask:
    """As one, or the new background would show along the line where two objects meet."""
    return cv2.morphologyEx(np.max(masks, axis=0), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))


def _steady_tone(footage: Footage, track: Track) -> Tone:
    frames = sorted(track.boxes)
    tones = [Layer.lift(footage[frames[i]], track[frames[i]]).tone for i in evenly_spaced(len(frames), 7)]
    return Tone(*np.median(tones, axis=0).tolist())


def _holes(footage: Footage, plan: Plan, others: Mask | None, progress: Progress) -> Spool:
    """What must be filled in each frame: the vacated objects with a margin and their shadows, and erased boxes."""
    holes = Spool()
    leaving = plan.tracks if plan.vacates else []
    indices = sorted({*plan.erased, *(index for track in leaving for index in track.boxes)})

    @lru_cache(2 * SHADOW_FRAMES + 1)
    def shadows(index: int) -> Mask:
        frame = footage[index]
        return np.max([cast_shadow(frame, track[index]) for track in leaving], axis=0)

    for index in progress.over(indices, "Measuring what to fill", len(indices)) if indices else ():
        parts = [grow(box_mask(plan.erased[index], footage.size), 0, feather=2)] if index in plan.erased else []
        present = [track for track in leaving if index in track]
        if present:
            # A piece of shadow that one frame misses would flicker.
            near = range(index - SHADOW_FRAMES, index + SHADOW_FRAMES + 1)
            shade = np.max([shadows(i) for i in near if i in footage.shot_of(index)], axis=0)
            shade = shade if others is None else cv2.subtract(shade, grow(others, 0.01 * max(footage.size)))
        for track in present:
            mask = track[index]
            margin = 0.006 * max(footage.size) + 0.015 * track.boxes[index].area ** 0.5
            parts.append(grow(cv2.max(mask, shade), margin, feather=1 + 0.6 * margin))
        holes[index] = np.max(parts, axis=0)
    return holes
