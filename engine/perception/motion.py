"""How a part of the picture moves from frame to frame, as affine maps."""

from collections.abc import Callable

import cv2
import numpy as np

from engine.geometry import Box
from engine.media import Frame, Mask, Size
from engine.perception.footage import Footage
from engine.progress import Progress

Affine = np.ndarray  # (3, 3)
ENOUGH_POINTS = 8
STILL_PIXELS = 0.08  # less motion than this is noise, which would add up to drift


def step(before: Frame, after: Frame, where: Mask) -> Affine:
    """The map from `before` to `after` that most of `where` follows. Without texture to go by, it stands still."""
    first, second = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in (before, after))
    points = cv2.goodFeaturesToTrack(first, 300, 0.005, 5, mask=where)
    if points is None:
        return np.eye(3)
    moved, tracked, _ = cv2.calcOpticalFlowPyrLK(first, second, points, None, winSize=(15, 15), maxLevel=4)
    points, moved = (found.reshape(-1, 2)[tracked.ravel() == 1] for found in (points, moved))
    if len(points) < ENOUGH_POINTS or np.median(np.linalg.norm(moved - points, axis=1)) < STILL_PIXELS:
        return np.eye(3)
    fitted, _ = cv2.estimateAffinePartial2D(points, moved, ransacReprojThreshold=1.5)
    return np.eye(3) if fitted is None else np.vstack([fitted, [0, 0, 1]])


def chain(footage: Footage, path: range, where: Callable[[int, Affine], Mask], progress: Progress) -> dict[int, Affine]:
    """Maps from frame `path[0]` to each frame of `path`. `where` gets a frame and its map, and says what to watch."""
    maps, before = {path[0]: np.eye(3)}, footage[path[0]]
    for previous, index in zip(progress.over(path, "Measuring motion", len(path)), path[1:], strict=False):
        after = footage[index]
        maps[index] = step(before, after, where(previous, maps[previous])) @ maps[previous]
        before = after
    return maps


def carried(box: Box, affine: Affine) -> Box:
    """Moved and scaled by the map, but not turned."""
    x, y, _ = affine @ (*box.centre, 1)
    scale = abs(np.linalg.det(affine)) ** 0.5
    return Box.standing_at(x, y + scale * box.height / 2, scale * box.width, scale * box.height)


def follow_box(footage: Footage, box: Box, start: int, context: float, progress: Progress) -> dict[int, Box]:
    """Where `box` is on each frame of its shot, going by what lies in it and `context` times its size around it."""

    def where(_: int, affine: Affine) -> Mask:
        there = carried(box, affine)
        return box_mask(there.grown(context * there.area**0.5), footage.size)

    shot = footage.shot_of(start)
    paths = range(start, shot.stop), range(start, shot.start - 1, -1)
    return {i: carried(box, affine) for path in paths for i, affine in chain(footage, path, where, progress).items()}


def box_mask(box: Box, size: Size) -> Mask:
    mask = np.zeros(size[::-1], np.uint8)
    mask[box.within(size).window] = 255
    return mask
