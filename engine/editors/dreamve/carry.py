"""Carrying the model's small result to the source's full size."""

from typing import NamedTuple

import cv2
import numpy as np

from engine.diffusion.objective import Estimate
from engine.geometry import Box, mask_iou
from engine.layers.scene import Layer
from engine.layers.spread import spread
from engine.media import Frame, Mask, resize
from engine.perception.look import Look
from engine.perception.segmenter import CloseUp

SNAPS = 0.45  # the least IoU with the gate at which SAM 2's outline takes its place


class Painting(NamedTuple):
    """One frame of an `Estimate`."""

    gate: np.ndarray  # (h, w), from 0 to 1
    colours: np.ndarray  # (h, w, 6): the content's RGB where the source is black, and where it is white

    @classmethod
    def of(cls, estimate: Estimate, frame: int) -> "Painting":
        gate = estimate.gate_logits[0, 0, frame].sigmoid().cpu().numpy()
        base, gain = (part[0, :, frame].permute(1, 2, 0).cpu().numpy() for part in (estimate.base, estimate.gain))
        # The model was taught colours only inside the gate, and the snapped outline may reach past that.
        colours = spread(127.5 * (np.dstack([base - gain, base + gain]) + 1), (gate / (gate.max() + 1e-6)) ** 4)
        return cls(gate, cv2.GaussianBlur(colours, (0, 0), 3))


def painted(frame: Frame, colours: np.ndarray, box: Box) -> Frame:
    """The model's content for `box` of the frame, with the frame's own detail where the model keeps detail."""
    pixels = frame[box.window][..., :3]
    size = pixels.shape[1], pixels.shape[0]
    small = box.rescaled((frame.shape[1], frame.shape[0]), colours.shape[1::-1])
    part = colours[int(small.top) : int(small.bottom) + 1, int(small.left) : int(small.right) + 1]
    black, white = (resize(np.ascontiguousarray(half), size) for half in np.split(part, 2, axis=2))
    brightness = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32) / 255
    return cv2.convertScaleAbs(cv2.max(cv2.blendLinear(black, white, 1 - brightness, brightness), 0))


def recoloured(layer: Layer, frame: Frame, colours: np.ndarray) -> Layer:
    return Layer(painted(frame, colours, layer.box), layer.alpha, layer.left, layer.top)


def blobs(gate: np.ndarray, look: Look) -> list[Mask]:
    """The separate patches where the gate is open, the strongest first, at the size of the look."""
    gate = resize(cv2.GaussianBlur(gate, (0, 0), 1.2), look.size)
    count, labels = cv2.connectedComponents((gate > max(0.5 * gate.max(), 0.15)).view(np.uint8))
    strength = np.bincount(labels.ravel(), gate.ravel() ** 3, count)[1:]
    return [
        (labels == 1 + i).view(np.uint8) * 255 for i in np.argsort(-strength) if strength[i] > 0.05 * strength.max()
    ]


def snapped(look: Look, gate: Mask) -> Mask:
    """SAM 2's outline that agrees best with the gate; or the gate itself, if none does."""
    box = Box.around(gate)
    view = CloseUp.of(look.frame, box)
    readings = [*view.outlines(box), *view.outlines(box.grown(0.06 * box.area**0.5))]
    best = max(readings, key=lambda one: mask_iou(one.mask, gate) + 0.7 * one.sharpness).mask
    return best if mask_iou(best, gate) >= SNAPS else cv2.GaussianBlur(gate, (0, 0), 1)
