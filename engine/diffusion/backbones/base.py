"""What conditioning, mixing, sampling and training need to know about a transformer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad


class Text(NamedTuple):
    states: Tensor  # (B, L, D), padded on the right with zeros
    mask: Tensor  # (B, L), 1 for real tokens
    pooled: Tensor  # (B, P); P is 0 where the transformer takes none

    @classmethod
    def joined(cls, parts: Sequence["Text"]) -> "Text":
        """One batch, as long as the longest part."""
        length = max(part.mask.shape[1] for part in parts)
        return cls(*map(torch.cat, zip(*(part.padded(length) for part in parts), strict=True)))

    def padded(self, length: int) -> "Text":
        extra = length - self.mask.shape[1]
        return Text(pad(self.states, (0, 0, 0, extra)), pad(self.mask, (0, extra)), self.pooled)

    def rows(self, index: Any) -> "Text":
        """Some of the batch, without the padding that all of them share."""
        states, mask, pooled = (part[index] for part in self)
        length = int(mask.sum(1).max())
        return Text(states[:, :length], mask[:, :length], pooled)

    def to(self, device: torch.device, dtype: torch.dtype) -> "Text":
        return Text(self.states.to(device, dtype), self.mask.to(device), self.pooled.to(device, dtype))


class Backbone(nn.Module, ABC):
    transformer_class: ClassVar[Any]
    text_pipeline_class: ClassVar[Any]
    text_first: ClassVar[bool] = False  # in joint attention

    def __init__(self, transformer: Any) -> None:
        super().__init__()
        self.transformer = transformer
        self.dtype: torch.dtype = transformer.dtype  # read now: an adapter's fp32 weights would change the answer

    @property
    def blocks(self) -> list[nn.Module]:
        return [*self.transformer.transformer_blocks, *self.transformer.single_transformer_blocks]

    @property
    def attentions(self) -> list[nn.Module]:
        """In each block, the attention that the visual tokens pay to each other."""
        return [block.get_submodule("attn") for block in self.blocks]

    @abstractmethod
    def predict(self, latent: Tensor, sigma: Tensor, text: Text, guidance: float = 1) -> Tensor:
        """The output for a latent (B, C, F, h, w) at noise levels (B).

        `guidance` matters only where it was distilled into the weights.
        """

    @classmethod
    def text_pipeline_parts(cls, folder: Path) -> dict[str, Any]:
        """Those that the stock loader gets wrong, or cannot do without."""
        return {}

    @staticmethod
    @abstractmethod
    def embed_text(pipeline: Any, texts: list[str]) -> Text:
        """As the stock pipeline's call does."""


class EditingBackbone(Backbone):
    """A backbone that source tokens can join."""

    lora_targets: ClassVar[str]  # a regular expression, since a list of names would match suffixes outside the blocks
    embedded_axes: ClassVar[tuple[int, int]]  # where frames and width lie in the embedder's output

    @property
    @abstractmethod
    def embedder(self) -> nn.Module:
        """Turns (B, C, F, h, w) into tokens."""

    @staticmethod
    @abstractmethod
    def twice(rotary_table: Tensor) -> Tensor:
        """A table with its rows repeated, for tokens that share the first ones' positions."""

    @staticmethod
    @abstractmethod
    def keep_first_half(block_arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        """A block's arguments without the second half of the visual tokens that the rotary tables describe."""
