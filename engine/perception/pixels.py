"""Frames as the vision models take them."""

from typing import Any

import torch
from torch import Tensor

from engine.media import Frame, Size, resize

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
Statistics = tuple[tuple[float, ...], tuple[float, ...]]  # mean and deviation of each channel


def normalised(pictures: Tensor, statistics: Statistics = IMAGENET) -> Tensor:
    """`pictures` are (B, 3, H, W), from 0 to 1."""
    mean, deviation = pictures.new_tensor(statistics)[..., None, None]
    return (pictures - mean) / deviation


def model_input(model: Any, frames: list[Frame], size: Size, statistics: Statistics = IMAGENET) -> Tensor:
    """RGB frames stretched to `size`, on the model's device and in its precision."""
    pictures = torch.stack([torch.tensor(resize(frame, size)) for frame in frames]).to(model.device)
    return normalised(pictures.permute(0, 3, 1, 2) / 255, statistics).to(model.dtype)
