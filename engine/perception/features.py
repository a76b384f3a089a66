"""Patch features of pictures, from the image embedder."""

from pathlib import Path
from typing import Any

import torch
from einops import rearrange
from torch import Tensor
from transformers import AutoModel

from engine.models import loader
from engine.perception.pixels import normalised

PATCH = 14


def _build(folder: Path) -> Any:
    return loader.frozen(AutoModel, folder)


def image_model() -> Any:
    return loader.load_role("image_embedder", _build)


@torch.no_grad()
def patch_features(pictures: Tensor) -> Tensor:
    """(B, 3, H, W) from 0 to 1, with sides that are multiples of `PATCH`, to (B, D, H / PATCH, W / PATCH)."""
    model = image_model()
    states = model(normalised(pictures).to(model.device, model.dtype)).last_hidden_state
    rows, columns = pictures.shape[2] // PATCH, pictures.shape[3] // PATCH
    return rearrange(states[:, -rows * columns :].float(), "b (h w) d -> b d h w", h=rows)
