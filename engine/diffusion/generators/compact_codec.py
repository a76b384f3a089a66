"""The compact generator's codec: a fixed transform one way, and a small network the other."""

import warnings
from functools import cache, reduce

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn.functional import avg_pool3d, interpolate

from engine.diffusion.tensors import FRAME_STRIDE, filled
from engine.models import loader

_CELLS = 4  # along each side of a block, at half size
_AXES = 3, FRAME_STRIDE, _CELLS, _CELLS  # of a block: colour, time, rows, columns
# A clip repeats itself so much that its layout shows through noise many times stronger than it is.
# Latents are this much smaller than pixels, which spreads the decisions over noise levels from 0 to 1.
SCALE = 1 / 5


@cache
def _cosines() -> Tensor:
    """The orthonormal cosine transform of a flattened block, a row for each coefficient."""

    def along(length: int) -> Tensor:
        steps = torch.arange(length)
        return nn.functional.normalize(torch.cos(torch.pi / length * torch.outer(steps, steps + 0.5)))

    return reduce(torch.kron, map(along, _AXES))


def spectrum() -> Tensor:
    """(C, 1, 1, 1): roughly each channel's variance, in units of pixels. Slow changes hold most of it."""
    colour, time, down, across = torch.meshgrid(*map(torch.arange, _AXES), indexing="ij")
    falloff = (1 + colour) * (1 + 40 * time**3) * (1 + 12 * (down**2 + across**2) ** 1.5)
    return (10 / falloff).clamp(min=1e-3).reshape(-1, 1, 1, 1)


def mixed_precision(device: torch.device) -> torch.autocast:
    # Norms keep fp32 weights under autocast, on purpose.
    warnings.filterwarnings("ignore", "Mismatch dtype between input and weight")
    return loader.autocast(device)


class BlockCodec(nn.Module):
    """A latent cell is the cosine transform of 8×8 pixels by four frames, at half size. As in Wan's VAE, the first
    frame has a latent frame to itself.
    """

    channels = 3 * FRAME_STRIDE * _CELLS**2
    stride = 2 * _CELLS

    def __init__(self, width: int) -> None:
        super().__init__()
        layers = [nn.Conv2d(inputs, width, 3, padding=1) for inputs in (3, width, width, width)]
        head = nn.Conv2d(width, 3 * 2**2, 3, padding=1)
        nn.init.zeros_(head.weight)
        self.detail = nn.Sequential(
            *(part for layer in layers for part in (layer, nn.ReLU())), head, nn.PixelShuffle(2)
        )
        for layer in layers:
            nn.init.kaiming_normal_(layer.weight)

    def encode(self, pictures: Tensor) -> Tensor:
        small = avg_pool3d(filled(pictures).to(next(self.parameters()).device), (1, 2, 2)) * 2 - 1
        frames = torch.cat([*[small[:, :, :1]] * (FRAME_STRIDE - 1), small], dim=2)
        blocks = rearrange(frames, "b c (f k) (h p) (w q) -> b f h w (c k p q)", k=FRAME_STRIDE, p=_CELLS, q=_CELLS)
        return rearrange(blocks @ (SCALE * _cosines().T).to(blocks), "b f h w c -> b c f h w")

    @torch.no_grad()
    def decode(self, latent: Tensor) -> Tensor:
        frames = self.enlarge(rearrange(self.half_size(latent), "b c f h w -> (b f) c h w"))
        return rearrange(frames, "(b f) c h w -> b c f h w", b=len(latent))

    def half_size(self, latent: Tensor) -> Tensor:
        """The inverse of the transform: (B, 3, F, H/2, W/2), from −1 to 1."""
        blocks = rearrange(latent, "b c f h w -> b f h w c") @ (_cosines() / SCALE).to(latent)
        frames = rearrange(blocks, "b f h w (c k p q) -> b c (f k) (h p) (w q)", k=FRAME_STRIDE, p=_CELLS, q=_CELLS)
        return torch.cat([frames[:, :, :FRAME_STRIDE].mean(2, keepdim=True), frames[:, :, FRAME_STRIDE:]], dim=2)

    def enlarge(self, frames: Tensor) -> Tensor:
        """Half-size frames (N, 3, h, w) at full size and sharp, from 0 to 1."""
        with mixed_precision(frames.device):
            detail = self.detail(frames.contiguous(memory_format=torch.channels_last))
        return interpolate(frames, scale_factor=2, mode="bilinear") / 2 + 0.5 + detail / 8
