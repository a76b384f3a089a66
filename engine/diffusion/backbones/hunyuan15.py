"""HunyuanVideo 1.5, image to video."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import torch
from diffusers import AutoencoderKLHunyuanVideo15, HunyuanVideo15ImageToVideoPipeline, HunyuanVideo15Transformer3DModel
from torch import Tensor, nn
from torch.nn.functional import pad, scaled_dot_product_attention

from engine.diffusion.attention import intercepting
from engine.diffusion.backbones.base import Backbone, Text
from engine.errors import UserError
from engine.models import loader


class Start(NamedTuple):
    """The first frame, in both the forms that the transformer takes."""

    latent: Tensor  # (B, C, 1, h, w)
    features: Tensor  # (B, L, D), from SigLIP


class Hunyuan15Backbone(Backbone):
    """Its two texts, Qwen2.5-VL's and ByT5's of any quoted words, lie side by side in the states' width."""

    transformer_class = HunyuanVideo15Transformer3DModel
    text_pipeline_class = HunyuanVideo15ImageToVideoPipeline

    @property
    def blocks(self) -> list[nn.Module]:
        return list(self.transformer.transformer_blocks)

    def predict(
        self, latent: Tensor, sigma: Tensor, text: Text, guidance: float = 1, start: Start | None = None
    ) -> Tensor:
        if start is None:
            raise UserError("HunyuanVideo 1.5 needs a first frame, so it serves only `dreamve animate`.")
        config = self.transformer.config
        states = text.states.to(latent.device, self.dtype)
        words, glyphs = states.split([config.text_embed_dim, config.text_embed_2_dim], dim=-1)
        given = torch.cat([start.latent, torch.ones_like(start.latent[:, :1])], dim=1)
        with intercepting(self.attentions, _with_key_mask):
            return self.transformer(
                torch.cat([latent, pad(given, (0, 0, 0, 0, 0, latent.shape[2] - 1))], dim=1).to(self.dtype),
                (1000 * sigma).to(self.dtype),
                encoder_hidden_states=words,
                encoder_attention_mask=words.any(-1).long(),
                encoder_hidden_states_2=glyphs,
                encoder_attention_mask_2=glyphs.any(-1).long(),
                image_embeds=start.features.to(latent.device, self.dtype),
                return_dict=False,
            )[0]

    @classmethod
    def text_pipeline_parts(cls, folder: Path) -> dict[str, Any]:
        # The pipeline cannot be built without a VAE, of which it reads only the configuration.
        with torch.device("meta"):
            return {
                "vae": AutoencoderKLHunyuanVideo15.from_config(json.loads((folder / "vae/config.json").read_bytes()))
            }

    @staticmethod
    def embed_text(pipeline: Any, texts: list[str]) -> Text:
        words, word_mask, glyphs, glyph_mask = pipeline.encode_prompt(texts, loader.device(), batch_size=len(texts))
        parts = [words * word_mask[..., None], glyphs * glyph_mask[..., None]]
        states = torch.cat([pad(part, (0, 0, 0, words.shape[1] - part.shape[1])) for part in parts], dim=-1)
        return Text(states, states.any(-1).long(), states[:, 0, :0])


def _with_key_mask(_: int, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    """The transformer's mask is square, and SDPA would copy its gigabytes. The first row says all that matters."""
    return scaled_dot_product_attention(query, key, value, None if mask is None else mask[:, :, :1])
