"""Pictures and captions in CLIP's space, through open_clip."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from engine.media import Frame
from engine.models import hub, loader


class _Unfilled(TorchFunctionMode):
    """Skips drawing 150 million random weights, which the checkpoint would replace. It affects only its own thread."""

    _FILLS = nn.init.normal_, nn.init.uniform_, nn.init.kaiming_uniform_, Tensor.normal_, Tensor.uniform_

    def __torch_function__(self, func: Callable, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in self._FILLS:
            return args[0] if args else kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def _build(folder: Path) -> tuple[Any, Any, Any]:
    if not (folder / hub.OPEN_CLIP_WEIGHTS).is_file():
        raise ValueError(f"it has no {hub.OPEN_CLIP_WEIGHTS}")
    import open_clip

    logging.getLogger("open_clip").setLevel(logging.ERROR)  # it would warn that the weights are random
    name = f"local-dir:{folder}"
    if any(key.startswith("hf_") for key in open_clip.get_model_config(name).get("text_cfg", {})):
        raise ValueError("its text side is a separate download, and only CLIP's own is supported")
    try:
        with _Unfilled():
            model, _, prepare = open_clip.create_model_and_transforms(name, load_weights=False)
        # Assigned, the weights stay mapped from the file. open_clip's own loading would copy them.
        model.load_state_dict(loader.read_weights(folder / hub.OPEN_CLIP_WEIGHTS), assign=True)
    except (RuntimeError, SafetensorError) as error:
        raise ValueError(f"{hub.OPEN_CLIP_WEIGHTS} is damaged, or does not fit open_clip_config.json") from error
    # In fp32 everywhere, as in the papers, whose methods differ in the third decimal.
    return model.to(loader.device(), torch.float32).eval(), prepare, open_clip.get_tokenizer(name)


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
