"""The compact editor: a backbone with its codec, conditioning and objective, trained and sampled by flow matching."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Literal

import torch
from diffusers import HunyuanVideoTransformer3DModel
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn

from engine.diffusion import sampler
from engine.diffusion.backbones.base import Text
from engine.diffusion.backbones.hunyuan import HunyuanBackbone
from engine.diffusion.codec import PixelCodec, Source
from engine.diffusion.conditioning import TokenConcatenation
from engine.diffusion.objective import Estimate, GatedClean
from engine.diffusion.tensors import as_tensor
from engine.media import Media
from engine.models import loader
from engine.perception import text as text_embedder


class Architecture(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    heads: PositiveInt = 3
    head_width: int = Field(64, ge=16, multiple_of=16)
    dual_blocks: PositiveInt = 2
    single_blocks: int = Field(3, ge=0)
    mlp_ratio: PositiveFloat = 3.0
    # The source comes as tokens of its own, which are dropped early; as channels of the noisy tokens; or as both.
    conditioning: Literal["tokens", "channels", "both"] = "tokens"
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
        if self.conditioning != "channels" and self.drop_after >= self.dual_blocks + self.single_blocks:
            raise ValueError("drop_after must be less than the number of blocks")
        return self


class EditingModel(nn.Module):
    """`pure_noise` is the share of training examples that show nothing of the target, and so must follow the text."""

    def __init__(self, architecture: Architecture, pure_noise: float = 0.8) -> None:
        super().__init__()
        self.pure_noise = pure_noise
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
        _prepare_to_learn(self.backbone.transformer, noisy_channels=3 * shape.patch**2)
        if shape.conditioning == "tokens":
            _start_by_copying(self.backbone.transformer)
        has_tokens = shape.conditioning != "channels"
        self.conditioning = TokenConcatenation(self.backbone, shape.drop_after) if has_tokens else None

    def embed(self, texts: list[str]) -> Text:
        states, mask = text_embedder.embed_tokens(texts)
        return Text(2 * states, mask, 3 * text_embedder.mean_over_tokens(states, mask))  # to about unit variance

    def encode_examples(
        self, sources: list[Media], targets: list[Media], masks: list[Media], instructions: list[str]
    ) -> dict[str, Tensor]:
        """RGB clips of one length, at a `codec.picture_size`. A source that several pairs share is encoded once."""
        device, distinct = loader.device(), list(dict.fromkeys(sources))
        source = self.codec.encode_source(as_tensor(distinct).to(device))
        rows = [distinct.index(one) for one in sources]
        return {
            "source": source.latent[rows],
            "source_tokens": source.tokens[rows],
            "target": self.codec.encode(as_tensor(targets).to(device)),
            "region": self.codec.shrink(as_tensor(masks).to(device)).clamp(0, 1),
            **self.embed(instructions)._asdict(),
        }

    def estimate(self, noisy: Tensor, sigma: Tensor, source: Source, text: Text) -> Estimate:
        tokens = self.codec.noisy_tokens(noisy)
        if self.architecture.conditioning != "tokens":
            tokens = tokens + source.tokens  # each is zero in the other's channels
        with (
            loader.autocast(noisy.device),
            self.conditioning.on(tokens, source.tokens) if self.conditioning else nullcontext(),
        ):
            output = self.backbone.predict(tokens, sigma, text)
        return self.objective.estimate(output, source.latent)

    def forward(self, batch: dict[str, Tensor], generator: torch.Generator) -> dict[str, Tensor]:
        target, source = batch["target"], Source(batch["source"], batch["source_tokens"])
        level, choice = torch.rand(2, len(target), generator=generator).to(target.device)
        sigma = torch.where(choice < self.pure_noise, 1, sampler.shifted(level, self.architecture.flow_shift))
        noise = torch.randn(target.shape, generator=generator).to(target.device)
        noisy = torch.lerp(target, noise, sigma[:, None, None, None, None])
        estimate = self.estimate(noisy, sigma, source, Text(*(batch[part] for part in Text._fields)))
        return self.objective.losses(estimate, target, batch["region"])

    def sample(self, source: Source, text: Text, seed: int, on_step: Callable[[], None] = lambda: None) -> Estimate:
        estimates = []

        def denoise(noisy: Tensor, sigma: Tensor) -> Tensor:
            estimates.append(self.estimate(noisy, sigma.expand(len(noisy)), source, text))
            return estimates[-1].clean

        noise = torch.randn(source.latent.shape, generator=torch.Generator().manual_seed(seed))
        scheduler = sampler.euler(self.architecture.sampling_steps, self.architecture.flow_shift)
        sampler.sample(denoise, noise.to(source.latent.device), scheduler, on_step)
        return estimates[-1]


@torch.no_grad()
def _prepare_to_learn(model: HunyuanVideoTransformer3DModel, noisy_channels: int) -> None:
    """Initialise for training from scratch."""
    model.x_embedder.proj.weight.mul_(2)[:, :noisy_channels] *= 0.05
    modulations = [module.linear for name, module in model.named_modules() if _is_modulation(name, module)]
    for layer in [*modulations, model.proj_out]:
        layer.weight.zero_()
        layer.bias.zero_()


@torch.no_grad()
def _start_by_copying(model: HunyuanVideoTransformer3DModel) -> None:
    """Make the first block copy each source token to the target token there, which otherwise takes long to discover.

    With equal, constant queries and keys, rotary attention looks at its own position.
    """
    first = model.transformer_blocks[0]
    for projection, norm in ((first.attn.to_q, first.attn.norm_q), (first.attn.to_k, first.attn.norm_k)):
        projection.weight.mul_(0.1)
        projection.bias.fill_(1)
        norm.weight.fill_(3)
    first.norm1.linear.bias.chunk(6)[2].fill_(1)  # the attention's gate
    for projection in (first.attn.to_v, first.attn.to_out[0]):
        nn.init.orthogonal_(projection.weight)


def _is_modulation(name: str, module: nn.Module) -> bool:
    return name.rpartition(".")[2].startswith("norm") and hasattr(module, "linear")
