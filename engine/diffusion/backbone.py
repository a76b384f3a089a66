"""A thin adapter over diffusers' HunyuanVideo transformer, at any width."""

from typing import Any, NamedTuple

import torch
from diffusers import HunyuanVideoTransformer3DModel
from torch import Tensor, nn

from engine.perception import text as text_embedder


class Text(NamedTuple):
    states: Tensor  # (B, L, D), padded on the right: the transformer only counts the mask's ones
    mask: Tensor  # (B, L)
    pooled: Tensor  # (B, D)


class HunyuanBackbone(nn.Module):
    def __init__(self, transformer: HunyuanVideoTransformer3DModel) -> None:
        super().__init__()
        self.transformer = transformer

    @property
    def embedder(self) -> nn.Module:
        """Turns (B, C, F, h, w) into tokens."""
        return self.transformer.x_embedder

    @property
    def rope(self) -> nn.Module:
        """Turns (B, C, F, h, w) into rotary tables, a row for each token."""
        return self.transformer.rope

    @property
    def blocks(self) -> list[nn.Module]:
        return [*self.transformer.transformer_blocks, *self.transformer.single_transformer_blocks]

    def embed_text(self, texts: list[str]) -> Text:
        states, mask = text_embedder.embed_tokens(texts)
        return Text(2 * states, mask, 3 * text_embedder.mean_over_tokens(states, mask))  # to about unit variance

    def predict(self, tokens: Tensor, sigma: Tensor, text: Text) -> Tensor:
        return self.transformer(tokens, 1000 * sigma, text.states, text.mask, text.pooled, return_dict=False)[0]

    @staticmethod
    def keep_first_half(block_arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        """A block's arguments without the second half of the visual tokens that the rotary tables describe."""
        video, text, time, mask, (cos, sin), *rest = block_arguments
        count = len(cos) // 2
        mask = mask[..., -(count + text.shape[1]) :]
        return video[:, :count], text, time, mask, (cos[:count], sin[:count]), *rest

    @torch.no_grad()
    def prepare_to_learn(self, noisy_channels: int) -> None:
        """Initialise for training from scratch."""
        model = self.transformer
        model.x_embedder.proj.weight.mul_(2)[:, :noisy_channels] *= 0.05
        modulations = [module.linear for name, module in model.named_modules() if _is_modulation(name, module)]
        for layer in [*modulations, model.proj_out]:
            layer.weight.zero_()
            layer.bias.zero_()
        # With equal, constant queries and keys, rotary attention looks at its own position. So the first block
        # starts out copying each source token to the target token there, which otherwise takes long to discover.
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
