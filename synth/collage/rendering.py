"""Drawing an edit, with the exact mask of what it changes."""

from typing import NamedTuple

import cv2
import numpy as np

from engine.geometry import Box
from engine.layers.scene import Layer, Scene
from engine.media import Frame, Mask
from synth.collage.edits import Edit
from synth.collage.props import Prop, Sort
from synth.collage.staging import Staging

PLAIN_TO_SEE = 24  # levels, in any channel
LEAST_OF_PICTURE = 0.0015  # must change that much
LEAST_OF_REGION = 0.6
LEAST_OF_RESIZED = 0.35  # a plain object looks the same where its two sizes overlap
_ROW_STEP = 3  # pixels are counted on some rows only


class Drawn(NamedTuple):
    targets: list[Frame]
    masks: list[Mask]  # how much of each pixel the edit touched


def draw(staging: Staging, edit: Edit) -> Drawn | None:
    """None if the change is hard to see in any frame."""
    chosen = edit.subject.props if edit.subject and edit.operation else ()
    # The photo's own objects become layers only here, when they are acted on.
    lifted = [prop for prop in chosen if prop not in staging.props]
    first, second = (staging.adding(*lifted), edit.after.adding(*lifted)) if lifted else (staging, edit.after)
    guests = [prop for prop in edit.subject.props if prop.sort == Sort.GUEST] if edit.subject else []
    # A removal that can be seen is proof enough.
    if edit.form != "remove" and not all(_stands_out(staging, prop) for prop in guests):
        return None
    drawn, least = Drawn([], []), LEAST_OF_RESIZED if "percent" in edit.facts else LEAST_OF_REGION
    for frame in range(staging.setting.frames):
        before = first.scene(frame)
        after = before if edit.after is staging else second.scene(frame)
        if edit.operation:
            after = edit.operation(after, [after.layers.index(prop.layers[frame]) for prop in chosen])
        region, bounds = _region(before, after)
        if not bounds.area:
            return None
        source, window = staging.pictures[frame], bounds.window
        target = source.copy()
        cv2.copyTo(after.render(bounds), region[window], target[window])
        needed = max(LEAST_OF_PICTURE * region.size, least * _solid(region[window]))
        if _differing(source[window], target[window]) < needed:
            return None
        drawn.targets.append(target)
        drawn.masks.append(region)
    return drawn


def _region(before: Scene, after: Scene) -> tuple[Mask, Box]:
    """What shows, in either scene, of all that only one of them has; and a box that holds it."""
    touched = set(before.layers) ^ set(after.layers)
    whole = after.background is not before.background
    bounds = Box(0, 0, *before.size) if whole else Box.join(*(layer.box for layer in touched)).within(before.size)
    region = np.zeros(before.size[::-1], np.uint8)
    for scene in (before, after):
        if whole or not touched.isdisjoint(scene.layers):
            region[bounds.window] = cv2.max(region[bounds.window], _showing(scene.layers, touched, whole, bounds))
    return region, bounds


def _showing(layers: tuple[Layer, ...], touched: set[Layer], whole: bool, bounds: Box) -> Mask:
    size, corner = (int(bounds.width), int(bounds.height)), (int(bounds.left), int(bounds.top))
    showing, started = np.full(size[::-1], 255 * whole, np.uint8), whole
    for layer in layers:
        started |= layer in touched
        window, _, alpha = layer.visible_in(size, corner)
        if started and alpha.size:
            if layer in touched:
                showing[window] = cv2.max(showing[window], alpha)
            else:
                showing[window] = cv2.multiply(showing[window], cv2.bitwise_not(alpha), scale=1 / 255)
    return showing


def _stands_out(staging: Staging, prop: Prop) -> bool:
    """A dark thing pasted on a dark place cannot be asked about."""
    frame = staging.setting.frames // 2
    window, _, alpha = prop.layers[frame].visible_in(staging.setting.size)
    shown, behind = staging.pictures[frame][window], staging.setting.backgrounds[frame][window]
    return _differing(shown, behind) >= LEAST_OF_REGION * _solid(alpha)


def _differing(one: Frame, other: Frame) -> int:
    """About how many pixels plainly differ."""
    alike = cv2.inRange(cv2.absdiff(one[::_ROW_STEP], other[::_ROW_STEP]), (0, 0, 0), (PLAIN_TO_SEE,) * 3)
    return _ROW_STEP * (alike.size - cv2.countNonZero(alike))


def _solid(mask: Mask) -> int:
    return _ROW_STEP * cv2.countNonZero(mask[::_ROW_STEP] >> 7)
