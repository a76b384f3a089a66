"""Pictures and captions in CLIP's space, through open_clip."""

from pathlib import Path
from typing import Any

import torch
from PIL import Image
from safetensors import SafetensorError
from torch import Tensor

from engine.media import Frame
from engine.models import hub, loader


def _build(folder: Path) -> tuple[Any, Any, Any]:
    # Without this file, open_clip would take a pickle, or keep its random weights.
    if not (folder / hub.OPEN_CLIP_WEIGHTS).is_file():
        raise ValueError(f"it has no {hub.OPEN_CLIP_WEIGHTS}")
    import open_clip

    name = f"local-dir:{folder}"
    if any(key.startswith("hf_") for key in open_clip.get_model_config(name).get("text_cfg", {})):
        raise ValueError("its text side is a separate download, and only CLIP's own is supported")
    try:
        # In fp32 everywhere, as in the papers, whose methods differ in the third decimal.
        model, _, prepare = open_clip.create_model_and_transforms(name, device=loader.device(), require_pretrained=True)
    except (RuntimeError, SafetensorError) as error:
        raise ValueError(f"{hub.OPEN_CLIP_WEIGHTS} is damaged, or does not fit open_clip_config.json") from error
    return model.eval(), prepare, open_clip.get_tokenizer(name)


@torch.inference_mode()
def embed_pictures(frames: list[Frame]) -> Tensor:
    """Unit vectors (B, D)."""
    model, prepare, _ = loader.load_role("clip", _build)
    pictures = torch.stack([prepare(Image.fromarray(frame)) for frame in frames])
    return model.encode_image(pictures.to(loader.device()), normalize=True)


@torch.inference_mode()
def embed_caption(caption: str) -> Tensor:
    """A unit vector (D)."""
    model, _, tokenizer = loader.load_role("clip", _build)
    return model.encode_text(tokenizer([caption]).to(loader.device()), normalize=True)[0]
