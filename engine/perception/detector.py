"""Boxes for the detector's own classes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import DetrForObjectDetection

from engine.geometry import Box
from engine.media import Frame, Size
from engine.models import loader
from engine.perception.pixels import model_input

AREA = 800 * 600  # pixels that the detector is shown


def _build(folder: Path) -> Any:
    return loader.frozen(DetrForObjectDetection, folder).to(memory_format=torch.channels_last)


def detector() -> Any:
    return loader.load_role("detector", _build)


def labels() -> dict[str, int]:
    return {label.lower(): index for index, label in detector().config.id2label.items() if label != "N/A"}


def as_boxes(centres_and_sizes: Tensor, size: Size) -> list[Box]:
    """Boxes in pixels, from rows of (x, y, width, height) as shares of the picture."""
    centre, extent = centres_and_sizes.float().cpu().chunk(2, dim=-1)
    corners = torch.cat([centre - extent / 2, centre + extent / 2], dim=-1).clamp(0, 1) * torch.tensor(size * 2)
    return [Box(*row) for row in corners.tolist()]


@dataclass(frozen=True)
class Detections:
    boxes: list[Box]
    chances: np.ndarray  # (boxes, classes)


@torch.inference_mode()
def detect(frame: Frame) -> Detections:
    model = detector()
    height, width = frame.shape[:2]
    aspect = min(max(width / height, 1 / 4), 4)
    shown = round((AREA * aspect) ** 0.5), round((AREA / aspect) ** 0.5)
    output = model(model_input(model, [frame], shown))
    chances = output.logits[0].float().softmax(-1)[:, :-1]  # the last class is "nothing"
    return Detections(as_boxes(output.pred_boxes[0], (width, height)), chances.cpu().numpy())
