"""How well words describe a piece of a picture."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize
from transformers import AutoTokenizer, SiglipModel

from engine.geometry import Box
from engine.media import Frame
from engine.models import loader
from engine.perception.pixels import model_input

_STATISTICS = (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)


def _build(folder: Path) -> tuple[Any, Callable[[str], Tensor]]:
    tokenizer, model = AutoTokenizer.from_pretrained(folder), loader.frozen(SiglipModel, folder)

    @lru_cache(maxsize=1024)  # it goes with the model, so that freeing the role frees both
    def embed(text: str) -> Tensor:
        # The model reads its summary from the last position, so the padding must be as long as in training.
        tokens = tokenizer(text, padding="max_length", truncation=True, max_length=64)
        ids = torch.tensor([tokens.input_ids], device=model.device)
        return normalize(model.get_text_features(ids).pooler_output[0].float(), dim=0)

    return model, embed


@torch.inference_mode()
def embed_caption(caption: str) -> Tensor:
    """A unit vector (D)."""
    _, embed = loader.load_role("recogniser", _build)
    return embed(caption)


@torch.inference_mode()
def embed_boxes(frame: Frame, boxes: list[Box]) -> Tensor:
    model, _ = loader.load_role("recogniser", _build)
    side = model.config.vision_config.image_size
    size = frame.shape[1], frame.shape[0]
    crops = [frame[box.grown(2 + 0.08 * box.area**0.5).within(size).window] for box in boxes]
    pictures = model_input(model, crops, (side, side), _STATISTICS)
    return normalize(model.get_image_features(pictures).pooler_output.float(), dim=-1)


@torch.inference_mode()
def likeness(embeddings: Tensor, phrases: list[str]) -> np.ndarray:
    """Logits, (boxes, phrases)."""
    model, embed = loader.load_role("recogniser", _build)
    texts = torch.stack([embed(f"a photo of a {phrase}.") for phrase in phrases])
    return (embeddings @ texts.T * model.logit_scale.float().exp() + model.logit_bias.float()).cpu().numpy()
