"""Boxes for any name, from the open-vocabulary detector."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AutoTokenizer, OwlViTForObjectDetection

from engine.media import Frame
from engine.models import loader
from engine.perception.detector import as_boxes
from engine.perception.pixels import model_input

_CLIP_STATISTICS = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)


def _build(folder: Path) -> tuple[Any, Any]:
    return AutoTokenizer.from_pretrained(folder), loader.frozen(OwlViTForObjectDetection, folder)


def open_detector() -> tuple[Any, Any]:
    return loader.load_role("open_detector", _build)


@lru_cache(maxsize=64)
def _queries(tokenizer: Any, model: Any, names: tuple[str, ...]) -> Tensor:
    texts = [f"a photo of a {name}" for name in names]
    tokens = tokenizer(texts, padding=True, truncation=True, max_length=16, return_tensors="pt").to(model.device)
    return model.owlvit.text_projection(model.owlvit.text_model(**tokens).pooler_output)


class Proposals:
    """A picture's candidate boxes, found once. Scoring them against a name then costs little."""

    @torch.inference_mode()
    def __init__(self, frame: Frame) -> None:
        self._tokenizer, self._model = open_detector()
        side = self._model.config.vision_config.image_size
        grid, _ = self._model.image_embedder(model_input(self._model, [frame], (side, side), _CLIP_STATISTICS))
        self._features = grid.flatten(1, 2)
        self.boxes = as_boxes(self._model.box_predictor(self._features, grid)[0], (frame.shape[1], frame.shape[0]))

    @torch.inference_mode()
    def logits(self, names: tuple[str, ...]) -> np.ndarray:
        """(boxes, names)"""
        queries = _queries(self._tokenizer, self._model, names)
        return self._model.class_predictor(self._features, queries[None])[0][0].float().cpu().numpy()
