"""Outlining an object that a box or clicks point at, with SAM 2."""

from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from transformers import Sam2Config, Sam2Model

from engine.geometry import Box, Point
from engine.layers.spread import tidied
from engine.media import Frame, Mask, Size
from engine.models import loader
from engine.perception.pixels import model_input

SIDE = 512  # half of SAM 2's own: a sixth of the time. Looking closely at the object makes up the detail.
Logits = NDArray[np.float32]


def at_working_size(config: Any) -> Any:
    """These fields must change together."""
    config.image_size = config.prompt_encoder_config.image_size = SIDE
    config.vision_config.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in (4, 8, 16)]
    config.memory_attention_rope_feat_sizes = [SIDE // 16] * 2
    return config


def _build(folder: Path) -> Any:
    return loader.frozen(Sam2Model, folder, config=at_working_size(Sam2Config.from_pretrained(folder)))


def segmenter() -> Any:
    return loader.load_role("segmenter", _build)


def as_mask(logits: Logits, size: Size) -> Mask:
    """Enlarged smoothly, with an edge about a pixel wide."""
    # SAM 2 shies away from the outermost cells, which would leave a line where the picture cuts an object off.
    logits = np.maximum(logits, np.pad(logits[1:-1, 1:-1], 1, mode="edge"))
    enlarged = cv2.resize(logits.clip(-8, 8), size, interpolation=cv2.INTER_CUBIC)
    steepness = 32 * max(1.0, size[0] / logits.shape[1], size[1] / logits.shape[0])
    return (enlarged * steepness + 127.5).clip(0, 255).astype(np.uint8)


class Reading(NamedTuple):
    mask: Mask
    rating: float  # SAM 2's guess at its own IoU
    sharpness: float  # how little the mask depends on the threshold, from 0 to 1


def _sharpness(logits: Logits) -> float:
    return float((logits > 1).sum() / max(1, (logits > -1).sum()))


class CloseUp:
    """SAM 2's view of one window of a frame. The view is the costly part; each prompt after it is cheap."""

    @torch.inference_mode()
    def __init__(self, frame: Frame, window: Box | None = None) -> None:
        self._size = frame.shape[1], frame.shape[0]
        self.window = Box(*map(round, (window or Box(0, 0, *self._size)).within(self._size)))
        self._model = segmenter()
        picture = model_input(self._model, [frame[self.window.window]], (SIDE, SIDE))
        self._embeddings = self._model.get_image_embeddings(picture)

    @classmethod
    def of(cls, frame: Frame, box: Box) -> "CloseUp":
        """A view of `box` with enough around it to tell the object from its surroundings."""
        return cls(frame, box.grown(max(0.2 * max(box.width, box.height), 0.04 * max(frame.shape), 2)))

    @torch.inference_mode()
    def outlines(self, box: Box | None = None, points: tuple[Point, ...] = ()) -> list[Reading]:
        """Three readings of the prompt, from part to whole, as masks of the frame."""
        corners = [(box.left, box.top, 2), (box.right, box.bottom, 3)] if box else []  # SAM 2's labels for a box
        prompt = torch.tensor([*corners, *points], dtype=torch.float32, device=self._model.device)
        origin, extent = prompt.new_tensor([self.window[:2], (self.window.width, self.window.height)])
        output = self._model(
            image_embeddings=self._embeddings,
            input_points=((prompt[:, :2] - origin) / extent * SIDE)[None, None],
            input_labels=prompt[None, None, :, 2].long(),
            multimask_output=True,
        )
        logits, ratings = output.pred_masks[0, 0].float().cpu().numpy(), output.iou_scores[0, 0].tolist()
        return [
            Reading(self._placed(one), rating, _sharpness(one)) for one, rating in zip(logits, ratings, strict=True)
        ]

    def _placed(self, logits: Logits) -> Mask:
        mask = np.zeros(self._size[::-1], np.uint8)
        mask[self.window.window] = as_mask(logits, (int(self.window.width), int(self.window.height)))
        return tidied(mask)
