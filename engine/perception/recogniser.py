"""How well words describe a piece of a picture."""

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


def _build(folder: Path) -> tuple[Any, Any]:
    return AutoTokenizer.from_pretrained(folder), loader.frozen(SiglipModel, folder)


def recogniser() -> tuple[Any, Any]:
    return loader.load_role("recogniser", _build)


@lru_cache(maxsize=1024)
def _phrase(tokenizer: Any, model: Any, phrase: str) -> Tensor:
    # The model reads its summary from the last position, so the padding must be as long as in training.
    tokens = tokenizer(f"a photo of a {phrase}.", padding="max_length", truncation=True, max_length=64)
    ids = torch.tensor([tokens.input_ids], device=model.device)
    return normalize(model.get_text_features(ids).pooler_output[0].float(), dim=0)


@torch.inference_mode()
def embed_boxes(frame: Frame, boxes: list[Box]) -> Tensor:
    _, model = recogniser()
    side = model.config.vision_config.image_size
    size = frame.shape[1], frame.shape[0]
    crops = [frame[box.grown(2 + 0.08 * box.area**0.5).within(size).window] for box in boxes]
    pictures = model_input(model, crops, (side, side), _STATISTICS)
    return normalize(model.get_image_features(pictures).pooler_output.float(), dim=-1)


@torch.inference_mode()
def likeness(embeddings: Tensor, phrases: list[str]) -> np.ndarray:
    """Logits, (boxes, phrases)."""
    tokenizer, model = recogniser()
    texts = torch.stack([_phrase(tokenizer, model, phrase) for phrase in phrases])
    return (embeddings @ texts.T * model.logit_scale.float().exp() + model.logit_bias.float()).cpu().numpy()
