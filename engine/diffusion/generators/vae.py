"""A pretrained VAE as a codec. VAEs take pixels from −1 to 1, and leave their latents for others to normalise."""

from pathlib import Path
from typing import Any

import diffusers
import torch
from torch import Tensor

from engine.diffusion.tensors import filled
from engine.models import loader

_LARGEST_WHOLE = 512 * 512  # pixels in a frame, above which it is coded in tiles


class VaeCodec:
    def __init__(self, folder: Path, class_name: str) -> None:
        self._wan = class_name == "AutoencoderKLWan"
        self._still = class_name == "AutoencoderKL"
        self._holds_every_frame = class_name == "AutoencoderKLHunyuanVideo15"
        dtype = torch.float32 if self._wan else loader.dtype()  # Wan's loses detail in bf16
        vae = getattr(diffusers, class_name).from_pretrained(folder, dtype=dtype, use_safetensors=True)
        self.vae: Any = vae.to(loader.device()).eval().requires_grad_(False)
        config = vae.config
        if self._wan:
            self.channels, self.stride = config.z_dim, config.scale_factor_spatial
            mean, deviation = config.latents_mean, config.latents_std
        else:
            self.channels = config.latent_channels
            self.stride = config.get("spatial_compression_ratio") or 2 ** (len(config.block_out_channels) - 1)
            mean, deviation = [config.get("shift_factor") or 0.0], [1 / config.scaling_factor]
        self._mean, self._deviation = (
            torch.tensor(values, device=loader.device())[:, None, None, None] for values in (mean, deviation)
        )

    @torch.no_grad()
    def encode(self, pictures: Tensor) -> Tensor:
        pictures = filled(pictures.to(self.vae.device, self.vae.dtype) * 2 - 1)
        self._choose_tiling(pictures[0, 0, 0].numel())
        latent = self.vae.encode(pictures[:, :, 0] if self._still else pictures).latent_dist.mode().float()
        return ((latent[:, :, None] if self._still else latent) - self._mean) / self._deviation

    @torch.no_grad()
    def decode(self, latent: Tensor) -> Tensor:
        self._choose_tiling(latent[0, 0, 0].numel() * self.stride**2)
        latent = (latent * self._deviation + self._mean).to(self.vae.dtype)
        pictures = self.vae.decode(latent[:, :, 0])[0][:, :, None] if self._still else self.vae.decode(latent)[0]
        return pictures.float() / 2 + 0.5

    def _choose_tiling(self, area: int) -> None:
        """By size alone, so that latents encoded for training match those of an edit on any machine."""
        self.vae.use_tiling = self._holds_every_frame or (area > _LARGEST_WHOLE and not self._still)
