"""The full-size editor: a pretrained backbone, with LoRA and a way to see the source."""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import torch
from diffusers.training_utils import cast_training_params
from peft import LoraConfig
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn

from engine.diffusion import sampler
from engine.diffusion.adapter_card import Adapter, AdapterCard
from engine.diffusion.backbones.base import EditingBackbone, Text
from engine.diffusion.caching import StepCache
from engine.diffusion.cards import write_weights
from engine.diffusion.conditioning import ChannelConcatenation, TokenConcatenation
from engine.diffusion.generators.pretrained import Pretrained
from engine.diffusion.tensors import as_tensor
from engine.errors import UserError
from engine.media import Media
from engine.models import pipelines
from engine.settings import Speed


def encode_pictures(base: Pretrained, sources: list[Media], targets: list[Media]) -> dict[str, Tensor]:
    """RGB clips of one length and size, a multiple of `base.multiple`. With `base.embed`'s fields, this is a batch."""
    return {
        name: torch.cat([base.codec.encode(as_tensor([clip])).cpu() for clip in clips])
        for name, clips in (("source", sources), ("target", targets))
    }


class AdaptedModel(nn.Module):
    """Starts on the CPU. Only the adapter's weights learn, in fp32; `empty` is the embedding of ""."""

    def __init__(self, base: Pretrained, adapter: Adapter, empty: Text | None = None) -> None:
        super().__init__()
        self.base, self.adapter, self._empty = base, adapter, empty
        self._cache: StepCache | None = None
        backbone = base.new_backbone()
        if not isinstance(backbone, EditingBackbone):
            raise UserError(f"An editor cannot be trained on {base.base.name}. Use wan, wan-14b, wan-5b or hunyuan.")
        self.backbone = backbone
        lora = LoraConfig(r=adapter.rank, lora_alpha=adapter.alpha, target_modules=backbone.lora_targets)
        backbone.transformer.add_adapter(lora)
        cast_training_params(backbone.transformer)
        self.conditioning = self._conditioning()

    def predict(self, noisy: Tensor, sigma: Tensor, text: Text, guidance: float, source: Tensor) -> Tensor:
        with self.conditioning.on(noisy, source) as latent:
            return self.backbone.predict(latent, sigma, text, guidance)

    def forward(self, batch: dict[str, Tensor], generator: torch.Generator) -> dict[str, Tensor]:
        source, target = batch["source"].float(), batch["target"].float()
        text = Text(*(batch[part] for part in Text._fields))
        level = torch.randn(len(target), generator=generator).sigmoid()
        sigma = sampler.shifted(level, self.base.shift(self.base.tokens(target))).to(target.device)
        noise = torch.randn(target.shape, generator=generator).to(target.device)
        dropped = torch.rand(len(target), generator=generator) < self.adapter.prompt_dropout
        if self.base.two_passes and dropped.any():
            assert self._empty is not None
            both = Text.joined([text, self._empty.to(text.states.device, text.states.dtype)])
            text = both.rows(torch.where(dropped, len(target), torch.arange(len(target))))
        noisy = torch.lerp(target, noise, sigma[:, None, None, None, None])
        # Without autocast, LoRA's fp32 products would take longer than the frozen bf16 ones.
        with torch.autocast(target.device.type, torch.bfloat16, enabled=self.backbone.dtype == torch.bfloat16):
            output = self.predict(noisy, sigma, text, self.adapter.training_guidance, source)
        return {"velocity": self.base.objective.loss(output, target, noise)}

    def edited(
        self,
        source: Tensor,
        text: Text,
        empty: Text | None,
        seed: int,
        on_step: Callable[[], None] = lambda: None,
        guide: sampler.Guide = lambda denoise: denoise,
    ) -> Tensor:
        """The edit of a source latent, as a latent."""
        noise = torch.randn(source.shape, generator=torch.Generator().manual_seed(seed)).to(source.device)
        scheduler = self.base.scheduler(self.adapter.sampling_steps, noise)
        plain, passes = partial(self.predict, source=source), 1 + (self.base.two_passes and self.guidance != 1)
        with self._cache.around(plain, passes) if self._cache else nullcontext(plain) as predict:
            denoise = self.base.denoiser(text, empty, self.guidance, predict)
            return sampler.sample(guide(denoise), noise, scheduler, on_step)

    def for_editing(self) -> "AdaptedModel":
        """LoRA in the base's precision, as autocast made it in training."""
        for name, weights in self.learned().items():
            if "lora" in name:
                weights.data = weights.data.to(self.backbone.dtype)
        return self.eval()

    def speed_up(self, speed: Speed) -> None:
        """For editing only."""
        first = self.adapter.drop_after if self.adapter.conditioning == "early-drop" else 0
        if speed.step_cache and first < len(self.backbone.blocks) - 1:
            self._cache = StepCache(self.backbone, first, speed.step_cache)
        if speed.compile:
            for block in self.backbone.blocks:
                block.compile()

    @property
    def guidance(self) -> float:
        return self.adapter.guidance or self.base.base.guidance

    def learned(self) -> dict[str, nn.Parameter]:
        return {name: weights for name, weights in self.named_parameters() if weights.requires_grad}

    def _conditioning(self) -> TokenConcatenation | ChannelConcatenation:
        config, blocks = self.backbone.transformer.config, len(self.backbone.blocks)
        if self.adapter.conditioning == "channels":
            return ChannelConcatenation(config.in_channels)
        if self.adapter.conditioning == "early-drop" and self.adapter.drop_after >= blocks:
            raise UserError(f"drop_after must be less than the {blocks} blocks of {self.base.base.name}.")
        after = self.adapter.drop_after if self.adapter.conditioning == "early-drop" else blocks
        return TokenConcatenation(self.backbone, after, config.num_attention_heads * config.attention_head_dim)


def fingerprint(base: Pretrained) -> str:
    """Of the transformer's output layer: the same wherever it is stored, in fp32 or bf16."""
    for path in pipelines.weight_files(base.folder / "transformer"):
        with safe_open(path, "pt") as file:
            if "proj_out.weight" in file.keys():  # noqa: SIM118
                return hashlib.sha256(file.get_tensor("proj_out.weight").bfloat16().float().numpy()).hexdigest()[:16]
    raise UserError(f"The transformer in {base.folder} is not whole.")


def save_adapter(learned: Mapping[str, Tensor], card: AdapterCard, path: Path) -> None:
    """`learned` is `AdaptedModel.learned()`, gathered from all processes."""
    write_weights(path, learned, card)


def load_adapter(path: Path, card: AdapterCard, base: Pretrained) -> AdaptedModel:
    """On the CPU. Every weight must be there: diffusers' own loaders can load none and say nothing."""
    if fingerprint(base) != card.base_fingerprint:
        raise UserError(f"This adapter was trained on other weights than those now in {base.folder}.")
    model, weights = AdaptedModel(base, card.adapter), load_file(path)
    if weights.keys() != model.learned().keys():
        raise UserError(f"{path} does not hold the weights that its card describes.")
    model.load_state_dict(weights, strict=False)
    return model.for_editing()
