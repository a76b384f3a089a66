"""How the source reaches the transformer."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor

from engine.diffusion.backbone import HunyuanBackbone

_source: ContextVar[Tensor] = ContextVar("source")


class EarlyDrop:
    """Token concatenation with early drop: source tokens join the noisy ones for the first `after` blocks.

    Source tokens take the positions and the timestep of the target's. The block hooks hold no state, so they give
    the same answer when gradient checkpointing runs them again.
    """

    def __init__(self, backbone: HunyuanBackbone, after: int) -> None:
        backbone.embedder.register_forward_pre_hook(lambda _, inputs: torch.cat([inputs[0], _source.get()], dim=2))
        backbone.rope.register_forward_hook(lambda _, inputs, tables: tuple(table.repeat(2, 1) for table in tables))
        for block in backbone.blocks[after:]:
            block.register_forward_pre_hook(lambda _, arguments: backbone.keep_first_half(arguments))

    @contextmanager
    def on(self, source: Tensor) -> Iterator[None]:
        token = _source.set(source)
        try:
            yield
        finally:
            _source.reset(token)
