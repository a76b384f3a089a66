"""The editing model: a backbone with its codec, conditioning and objective, trained and sampled by flow matching."""

from collections.abc import Callable
from itertools import pairwise

import torch
from diffusers import HunyuanVideoTransformer3DModel
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn

from engine.diffusion.backbone import HunyuanBackbone, Text
from engine.diffusion.codec import PixelCodec, Source
from engine.diffusion.conditioning import EarlyDrop
from engine.diffusion.objective import Estimate, GatedClean
from engine.models import loader


class Architecture(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    heads: PositiveInt = 3
    head_width: int = Field(64, ge=16, multiple_of=16)
    dual_blocks: PositiveInt = 2
    single_blocks: int = Field(3, ge=0)
    mlp_ratio: PositiveFloat = 3.0
    drop_after: PositiveInt = 2
    rope_theta: PositiveFloat = 16.0  # the grid is small, so positions must turn fast to be told apart
    patch: PositiveInt = 8
    tokens: int = Field(196, ge=16)
    feature_width: PositiveInt = 384
    text_width: PositiveInt = 384
    flow_shift: PositiveFloat = 6.0
    sampling_steps: PositiveInt = 2

    @model_validator(mode="after")
    def _drops_in_time(self) -> "Architecture":
        if self.drop_after >= self.dual_blocks + self.single_blocks:
            raise ValueError("drop_after must be less than the number of blocks")
        return self


class EditingModel(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = shape = architecture
        self.codec = PixelCodec(shape.patch, shape.tokens, shape.feature_width)
        self.objective = GatedClean(self.codec)
        eighth = shape.head_width // 8
        self.backbone = HunyuanBackbone(
            HunyuanVideoTransformer3DModel(
                in_channels=self.codec.channels,
                out_channels=self.objective.channels,
                num_attention_heads=shape.heads,
                attention_head_dim=shape.head_width,
                num_layers=shape.dual_blocks,
                num_single_layers=shape.single_blocks,
                num_refiner_layers=1,
                mlp_ratio=shape.mlp_ratio,
                patch_size=1,
                guidance_embeds=False,
                text_embed_dim=shape.text_width,
                pooled_projection_dim=shape.text_width,
                rope_theta=shape.rope_theta,
                rope_axes_dim=(2 * eighth, 3 * eighth, 3 * eighth),
            )
        )
        self.backbone.prepare_to_learn(noisy_channels=3 * shape.patch**2)
        self.conditioning = EarlyDrop(self.backbone, shape.drop_after)

    def forward(self, noisy: Tensor, sigma: Tensor, source: Source, text: Text) -> Estimate:
        half = torch.autocast(noisy.device.type, torch.bfloat16, enabled=loader.dtype() == torch.bfloat16)
        with half, self.conditioning.on(source.tokens):
            output = self.backbone.predict(self.codec.noisy_tokens(noisy), sigma, text)
        return self.objective.estimate(output, source.latent)

    def shifted(self, sigma: Tensor) -> Tensor:
        """Noise levels moved toward 1, where the layout of the edit is decided."""
        shift = self.architecture.flow_shift
        return shift * sigma / (1 + (shift - 1) * sigma)

    def losses(
        self, source: Source, target: Tensor, mask: Tensor, text: Text, pure_noise: float, generator: torch.Generator
    ) -> dict[str, Tensor]:
        """`pure_noise` is the share of examples that show nothing of the target, and so must follow the text."""
        level, choice = torch.rand(2, len(target), generator=generator).to(target.device)
        sigma = torch.where(choice < pure_noise, 1, self.shifted(level))
        noise = torch.randn(target.shape, generator=generator).to(target.device)
        noisy = torch.lerp(target, noise, sigma[:, None, None, None, None])
        return self.objective.losses(self(noisy, sigma, source, text), target, mask)

    @torch.no_grad()
    def sample(self, source: Source, text: Text, seed: int, on_step: Callable[[], None] = lambda: None) -> Estimate:
        """Euler steps from noise. The last one lands on the clean estimate, which is returned in its parts."""
        sigmas = self.shifted(torch.linspace(1, 0, self.architecture.sampling_steps + 1)).to(source.latent.device)
        noisy = torch.randn(source.latent.shape, generator=torch.Generator().manual_seed(seed)).to(sigmas.device)
        for sigma, following in pairwise(sigmas):
            on_step()
            estimate = self(noisy, sigma.expand(len(noisy)), source, text)
            noisy = torch.lerp(estimate.clean, noisy, following / sigma)
        return estimate
