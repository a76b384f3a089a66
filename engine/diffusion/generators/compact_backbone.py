"""diffusers' Wan transformer at small width, and what lets it learn in an hour on one core."""

import re
from collections.abc import Sequence

import torch
from diffusers import WanTransformer3DModel
from diffusers.models.transformers.transformer_wan import WanRotaryPosEmbed
from pydantic import BaseModel, ConfigDict, Field, PositiveInt
from torch import Tensor, nn

from engine.diffusion.backbones.base import Text
from engine.diffusion.backbones.wan import WanBackbone
from engine.diffusion.generators.compact_codec import SCALE, BlockCodec, mixed_precision, spectrum
from engine.errors import UserError

_PHRASES = 4  # one more than a caption has, so that there is always a blank to attend to
_PHRASE_WORDS = 8
GRID = 5, 8, 8  # latent frames, rows and columns: 17 frames of 64 pixels


class GeneratorArchitecture(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    heads: PositiveInt = 4
    head_width: int = Field(48, ge=12, multiple_of=2)
    blocks: PositiveInt = 4
    mlp_width: PositiveInt = 512
    decoder_width: PositiveInt = 32
    words: tuple[str, ...] = Field(min_length=1)  # all that captions use


def embed_phrases(captions: list[str], words: Sequence[str]) -> Text:
    """A token for each phrase, saying which word stands at each of its places. It keeps a colour with its shape."""
    states = torch.zeros(len(captions), _PHRASES, _PHRASE_WORDS, len(words))
    for row, caption in enumerate(captions):
        phrases = [phrase.split() for phrase in re.split(r",| and ", caption)]
        if len(phrases) >= _PHRASES or any(len(each) > _PHRASE_WORDS or set(each) - set(words) for each in phrases):
            raise UserError(f"The compact generator knows only the captions of its drawn world, not {caption[:80]!r}.")
        for token, phrase in enumerate(phrases):
            states[row, token, range(len(phrase)), [words.index(word) for word in phrase]] = 1
    return Text(states.flatten(2), torch.ones(len(captions), _PHRASES, dtype=torch.long), torch.zeros(len(captions), 0))


class CompactBackbone(WanBackbone):
    """Its output is the clean latent."""

    spectrum: Tensor
    places: Tensor

    def __init__(self, shape: GeneratorArchitecture) -> None:
        transformer = WanTransformer3DModel(
            patch_size=(1, 1, 1),
            num_attention_heads=shape.heads,
            attention_head_dim=shape.head_width,
            in_channels=BlockCodec.channels + sum(GRID),
            out_channels=BlockCodec.channels,
            text_dim=_PHRASE_WORDS * len(shape.words),
            freq_dim=32,
            ffn_dim=shape.mlp_width,
            num_layers=shape.blocks,
        )
        # The stock wavelengths suit hundreds of tokens a side. Most would not turn at all across eight.
        transformer.rope = WanRotaryPosEmbed(shape.head_width, (1, 1, 1), max(GRID), theta=20)
        _initialise(transformer)
        super().__init__(transformer, _PHRASES)
        self.register_buffer("spectrum", spectrum(), persistent=False)
        self.register_buffer("places", _places(), persistent=False)

    def predict(self, latent: Tensor, sigma: Tensor, text: Text, guidance: float = 1) -> Tensor:
        frames = latent.shape[2]
        if latent.shape[3:] != GRID[1:] or frames > GRID[0]:
            raise UserError("The compact generator draws 64×64 pixels, and 17 frames at most.")
        levels = sigma if sigma.ndim > 1 else sigma.view(-1, 1, 1, 1, 1)
        places = self.places[:, :frames].expand(len(latent), -1, -1, -1, -1)
        with mixed_precision(latent.device):
            output = super().predict(torch.cat([latent * self._gain(levels), places], dim=1), sigma, text)
        return output * (SCALE * self.spectrum.sqrt())

    def _gain(self, sigma: Tensor) -> Tensor:
        """A Wiener filter, scaled to unit variance in the first channel: it mutes channels that hold only noise."""
        variance = ((1 - sigma) * SCALE) ** 2 * (self.spectrum + 0.1) + sigma**2
        return (self.spectrum / self.spectrum[0]).sqrt() * variance[:, :1].sqrt() / variance


def _places() -> Tensor:
    """(21, F, h, w): each token's frame, row and column, one-hot. Rotary positions cannot tell top from bottom."""
    indices = torch.meshgrid(*map(torch.arange, GRID), indexing="ij")
    return torch.cat([nn.functional.one_hot(index) for index in indices], dim=-1).permute(3, 0, 1, 2).float()


@torch.no_grad()
def _initialise(transformer: WanTransformer3DModel) -> None:
    conditions = transformer.condition_embedder
    nn.init.normal_(transformer.patch_embedding.weight, std=0.15)
    nn.init.normal_(conditions.text_embedder.linear_1.weight, std=0.4)
    nn.init.kaiming_normal_(conditions.text_embedder.linear_2.weight)
    for layer in (conditions.time_proj, transformer.proj_out):
        nn.init.zeros_(layer.weight)
        nn.init.zeros_(layer.bias)
    for block in transformer.blocks:
        block.scale_shift_table.zero_()[:, 2::3] = 0.5  # the gates
        # Equal biases, once rotated, make a token attend to its neighbours from the first step.
        block.attn1.to_k.bias.copy_(block.attn1.to_q.bias.normal_(std=0.7))
