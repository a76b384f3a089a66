"""Text as vectors, from the text embedder."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer

from engine.models import loader


def _build(folder: Path) -> tuple[Any, Any]:
    # Small enough for fp32 everywhere, so that a sentence reads the same on every machine.
    return AutoTokenizer.from_pretrained(folder), loader.frozen(AutoModel, folder, dtype=torch.float32)


def text_model() -> tuple[Any, Any]:
    """The tokenizer and the model."""
    return loader.load_role("text_embedder", _build)


@torch.no_grad()
def embed_tokens(texts: list[str]) -> tuple[Tensor, Tensor]:
    """Token states (B, L, D), padded on the right, and the mask (B, L) of real tokens."""
    tokenizer, model = text_model()
    batch = tokenizer(texts, padding=True, truncation=True, max_length=128, return_tensors="pt").to(model.device)
    return model(**batch).last_hidden_state, batch.attention_mask


def mean_over_tokens(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def embed_phrases(texts: list[str]) -> Tensor:
    """Unit vectors (B, D)."""
    return normalize(mean_over_tokens(*embed_tokens(texts)), dim=-1)
