"""HunyuanVideo."""

from pathlib import Path
from typing import Any

import torch
from diffusers import HunyuanVideoPipeline, HunyuanVideoTransformer3DModel
from torch import Tensor, nn
from transformers import PreTrainedTokenizerFast

from engine.diffusion.backbones.base import EditingBackbone, Text

_ATTENTION = r"attn\.(to_[qkv]|to_out\.0|add_[qkv]_proj|to_add_out)"


class HunyuanBackbone(EditingBackbone):
    transformer_class = HunyuanVideoTransformer3DModel
    text_pipeline_class = HunyuanVideoPipeline
    lora_targets = rf"(single_)?transformer_blocks\.\d+\.({_ATTENTION}|ff(_context)?\.net\.(0\.proj|2)|proj_(mlp|out))"
    embedded_axes = 1, 2

    @property
    def embedder(self) -> nn.Module:
        return self.transformer.x_embedder

    def predict(self, latent: Tensor, sigma: Tensor, text: Text, guidance: float = 1) -> Tensor:
        text = text.to(latent.device, self.dtype)
        # In the model's precision, as the stock pipeline has it: bf16 makes 6000 into 6016.
        scale = torch.full_like(sigma, guidance, dtype=self.dtype) * 1000
        return self.transformer(latent.to(self.dtype), 1000 * sigma, *text, guidance=scale, return_dict=False)[0]

    @classmethod
    def text_pipeline_parts(cls, folder: Path) -> dict[str, Any]:
        # The files name a class that would silently drop spaces. The transformer only counts the mask's ones.
        return {"tokenizer": PreTrainedTokenizerFast.from_pretrained(folder / "tokenizer", padding_side="right")}

    @staticmethod
    def embed_text(pipeline: Any, texts: list[str]) -> Text:
        states, pooled, mask = pipeline.encode_prompt(texts)
        return Text(states * mask[..., None], mask, pooled)

    @staticmethod
    def twice(rotary_table: Tensor) -> Tensor:
        return rotary_table.repeat(2, 1)

    @staticmethod
    def keep_first_half(block_arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        video, text, time, mask, (cos, sin), *rest = block_arguments
        count = len(cos) // 2
        mask = mask[..., -(count + text.shape[1]) :]
        return video[:, :count], text, time, mask, (cos[:count], sin[:count]), *rest
