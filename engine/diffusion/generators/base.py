"""A text-to-video model in parts, each loaded on first use, so that only one large part need be in memory."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol

import torch
from torch import Tensor

from engine.diffusion import sampler
from engine.diffusion.backbones.base import Backbone, Text
from engine.diffusion.bases import Base, find_base
from engine.diffusion.objective import Objective
from engine.diffusion.sampler import Denoiser
from engine.diffusion.tensors import FRAME_STRIDE, as_media
from engine.media import Media, Size
from engine.models import loader


class Codec(Protocol):
    """Causal in time: the first latent frame holds the first picture, and each later one the next four."""

    @property
    def channels(self) -> int: ...

    @property
    def stride(self) -> int:
        """Pixels to a latent cell's side."""

    def encode(self, pictures: Tensor) -> Tensor:
        """From (B, 3, F, H, W), from 0 to 1. The last picture is repeated to fill its latent frame."""

    def decode(self, latent: Tensor) -> Tensor: ...


class Generator(ABC):
    base: Base
    objective: Objective
    patch: int  # latent cells to a token's side

    @property
    @abstractmethod
    def backbone(self) -> Backbone:
        """Asking for it may unload the text encoder, so embed first. Keeping it keeps it in memory."""

    @property
    @abstractmethod
    def codec(self) -> Codec: ...

    @abstractmethod
    def embed(self, texts: list[str]) -> Text:
        """On the CPU."""

    @abstractmethod
    def shift(self, tokens: int) -> float:
        """How far the noise schedule leans toward 1, for a latent of that many tokens."""

    @property
    def two_passes(self) -> bool:
        """Whether guidance takes a second, unconditional pass, or was distilled into the weights."""
        return self.base.family not in ("hunyuan", "flux")

    @property
    def multiple(self) -> int:
        """Of a picture's sides."""
        return self.codec.stride * self.patch

    def tokens(self, latent: Tensor) -> int:
        return latent[0, 0].numel() // self.patch**2

    def scheduler(self, steps: int, latent: Tensor) -> Any:
        """The solver that the weights were published with."""
        return self.euler(steps, latent)

    def euler(self, steps: int, latent: Tensor) -> Any:
        return sampler.euler(steps, self.shift(self.tokens(latent)))

    def noise(self, seed: int, size: Size, frames: int) -> Tensor:
        """(1, C, F, h, w), the same on any device."""
        assert not (size[0] % self.multiple or size[1] % self.multiple), "the transformer would crop silently"
        stride = self.codec.stride
        shape = 1, self.codec.channels, 1 - (1 - frames) // FRAME_STRIDE, size[1] // stride, size[0] // stride
        return torch.randn(shape, generator=torch.Generator().manual_seed(seed)).to(loader.device())

    def denoiser(
        self, text: Text, empty: Text | None, guidance: float, predict: Callable[..., Tensor] | None = None
    ) -> Denoiser:
        """`empty` is the embedding of "", for the unconditional pass. `predict` stands in for the backbone's.

        The conditional pass comes first, and each pass takes the whole batch.
        """
        forward = predict or self.backbone.predict

        def clean(noisy: Tensor, sigma: Tensor, words: Text) -> Tensor:
            levels = sigma.expand(len(noisy), *sigma.shape[1:])
            words = Text(*(part.expand(len(noisy), *part.shape[1:]) for part in words))
            return self.objective.clean(forward(noisy, levels, words, guidance).float(), noisy, sigma)

        def denoise(noisy: Tensor, sigma: Tensor) -> Tensor:
            conditional = clean(noisy, sigma, text)
            if guidance == 1 or not self.two_passes:
                return conditional
            assert empty is not None
            return torch.lerp(clean(noisy, sigma, empty), conditional, guidance)

        return denoise

    def decode(self, latent: Tensor, frames: int) -> list[Media]:
        """A clip for each row."""
        return [as_media(self.codec.decode(row[None])[0, :, :frames], self.base.rate) for row in latent]

    def generate(self, captions: list[str], seed: int, size: Size, frames: int) -> list[Media]:
        """With the default steps and guidance. Caption i starts from the noise of `seed + i`."""
        text = self.embed([*captions, ""])
        noise = torch.cat([self.noise(seed + index, size, frames) for index in range(len(captions))])
        denoise = self.denoiser(text.rows(slice(-1)), text.rows([-1]), self.base.guidance)
        return self.decode(sampler.sample(denoise, noise, self.scheduler(self.base.steps, noise)), frames)


def open_generator(name: str) -> Generator:
    """By name or folder. One that is not downloaded is refused, with its size. Nothing is loaded yet."""
    base = find_base(name)
    if base.family == "compact":
        from engine.diffusion.generators.compact import CompactGenerator

        return CompactGenerator(base)
    if base.family == "hunyuan15":
        from engine.diffusion.generators.hunyuan15 import Hunyuan15

        return Hunyuan15(base)
    from engine.diffusion.generators.pretrained import Pretrained

    return Pretrained(base)
