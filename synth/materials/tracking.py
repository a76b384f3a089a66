"""Following cut-out objects through a clip for as long as they stay whole."""

import cv2

from engine.media import Mask
from engine.perception.footage import Footage
from engine.perception.tracker import propagate
from engine.progress import Progress
from synth.materials.shape import is_whole

CRUMBS = 0.1  # thin parts come and go as things move
STEADY_AREA = 0.7  # the least ratio between an object's areas in two frames in a row; less is a slip of the tracker
LEAST_LEFT = 0.6  # of the area where it was found; less is mostly hidden
SHORTEST_SPAN = 17

Run = dict[int, Mask]  # an object's masks in consecutive frames


def whole_runs(footage: Footage, anchor: int, masks: list[Mask], progress: Progress) -> list[Run]:
    """For each mask on frame `anchor`, the frames on either side of it in which the object is whole."""
    shot = footage.shot_of(anchor)
    runs = [{anchor: mask} for mask in masks]
    for path in (range(anchor, shot.stop), range(anchor, shot.start - 1, -1)):
        for index, reached in propagate(footage, masks, path):
            progress.check()
            for run, mask in zip(runs, reached, strict=True):
                if (before := run.get(index - path.step)) is not None and _holds_up(mask, before, run[anchor]):
                    run[index] = mask
            if not any(index in run for run in runs):
                break
    return runs


def best_span(runs: list[Run], shot: range) -> range:
    """The longest run, which every object kept must last through; the whole shot if none is long enough."""
    longest = max(runs, key=len, default={})
    return range(min(longest), max(longest) + 1) if len(longest) >= min(SHORTEST_SPAN, len(shot)) else shot


def _holds_up(mask: Mask, before: Mask, found: Mask) -> bool:
    now, then, first = (cv2.countNonZero(one >> 7) for one in (mask, before, found))
    return min(now, then) >= STEADY_AREA * max(now, then) and now >= LEAST_LEFT * first and is_whole(mask, CRUMBS)
