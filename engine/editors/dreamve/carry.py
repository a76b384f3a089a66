"""Carrying the model's small result to the source's full size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from engine.editors.dreamve.painter import Painting
from engine.geometry import Box, mask_iou
from engine.layers.operations import Chosen
from engine.layers.scene import Layer, Scene
from engine.layers.spread import spread, tidied
from engine.media import Frame, Mask, Size, resize
from engine.perception.motion import box_mask
from engine.perception.segmenter import CloseUp

LEAST_OPEN = 0.15  # a gate that stays under this is shut
LEAST_FIT = 0.6  # the IoU of an outline's box with the detector's; less is a part, or another thing
SNAPS = 0.4  # the least IoU with the gate at which SAM 2's outline takes its place
BLOTCHY = 0.5  # an outline that is less sharp is full of holes
RAMP_SIZE = 8, 8


def opening(gate: np.ndarray, window: Box, box: Box, size: Size) -> Mask:
    """Where the gate is open near `box`, as a mask of the frame."""
    placed = np.zeros(size[::-1], np.float32)
    placed[window.window] = resize(cv2.GaussianBlur(gate, (0, 0), 1), (int(window.width), int(window.height)))
    placed *= box_mask(box.grown(0.06 * box.area**0.5), size) > 0
    return tidied((placed > max(0.45 * placed.max(), LEAST_OPEN)).view(np.uint8) * 255)


def snapped(view: CloseUp, gate: Mask, box: Box) -> Mask | None:
    """SAM 2's outline that agrees best with the gate, or else the gate itself. None if neither fills `box`."""
    if not gate.any():
        return None
    readings = [*view.outlines(Box.around(gate)), *view.outlines(box)]
    # The gate is too coarse for a tail or a handle, so reaching the box's sides counts too.
    readings.sort(key=lambda one: -mask_iou(one.mask, gate) - 0.7 * one.sharpness - 0.3 * Box.around(one.mask).iou(box))
    masks = [one.mask for one in readings if one.sharpness >= BLOTCHY and mask_iou(one.mask, gate) >= SNAPS]
    masks.append(cv2.GaussianBlur(gate, (0, 0), 1))
    return next((mask for mask in masks if Box.around(mask >> 7).iou(box) >= LEAST_FIT), None)


def ramp_over(painting: Painting, box: Box) -> np.ndarray:
    """The painting's ramp on a coarse grid over `box`, so that it can go wherever the object goes."""
    ramp = cv2.GaussianBlur(spread(painting.ramp, _trust(painting)), (0, 0), 3)
    inside = box.moved(-painting.window.left, -painting.window.top)
    inside = inside.rescaled((int(painting.window.width), int(painting.window.height)), ramp.shape[1::-1])
    part = ramp[int(inside.top) : int(inside.bottom) + 1, int(inside.left) : int(inside.right) + 1]
    return np.dstack([resize(np.ascontiguousarray(half), RAMP_SIZE) for half in np.split(part, 2, axis=2)])


@dataclass(frozen=True, eq=False)
class Paint:
    """An operation: each layer's brightness, through the model's ramp for it."""

    ramps: Sequence[np.ndarray]

    def __call__(self, scene: Scene, chosen: Chosen) -> Scene:
        return replace(scene, layers=tuple(map(_painted, scene.layers, self.ramps)))


def _painted(layer: Layer, ramp: np.ndarray) -> Layer:
    black, white = (resize(np.ascontiguousarray(half), layer.size) for half in np.split(ramp, 2, axis=2))
    brightness = cv2.cvtColor(layer.pixels, cv2.COLOR_RGB2GRAY).astype(np.float32) / 255
    pixels = cv2.max(cv2.blendLinear(black, white, 1 - brightness, brightness), 0)
    return replace(layer, pixels=cv2.convertScaleAbs(pixels))


def plain_colour(painting: Painting) -> tuple[int, ...]:
    """Of a new background, which reaches far beyond the window."""
    content = painting.content[painting.gate >= 0.8 * painting.gate.max()]
    return tuple(np.median(content, axis=0).clip(0, 255).round().astype(int).tolist())


def sketch(paintings: Sequence[tuple[Painting, Mask]], size: Size) -> Frame:
    """What the model puts in the place of objects with these masks: RGBA, clear wherever it says nothing."""
    sketched = np.zeros((*size[::-1], 4), np.uint8)
    for painting, mask in paintings:
        window = painting.window
        content = spread(painting.content, _trust(painting)).clip(0, 255).astype(np.uint8)
        inside = mask[window.window] > 127
        sketched[window.window][inside] = cv2.cvtColor(resize(content, inside.shape[::-1]), cv2.COLOR_RGB2RGBA)[inside]
    return sketched


def _trust(painting: Painting) -> np.ndarray:
    """The model was taught colours only inside the gate, and the snapped outline may reach past that."""
    return (painting.gate / (painting.gate.max() + 1e-6)) ** 4
