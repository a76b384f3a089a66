"""What the loop needs of a kind of model. Making a learner checks the recipe's `[model]`, and loads nothing."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from engine.media import Media
from engine.models import loader
from synth.collage.pairs import Collages
from synth.pair import Pair
from train.data.buckets import Shapes
from train.data.encoded import Batch
from train.recipe import Recipe

# Norms keep fp32 weights under autocast, on purpose.
warnings.filterwarnings("ignore", "Mismatch dtype between input and weight")


class Learner(ABC):
    family = "compact"  # as licences see it
    encodes_ahead = False
    passes_to_sample = 2  # through the model, for `result`
    shapes: Shapes
    identity: object  # a run cannot go on with another

    def __init__(self, recipe: Recipe, checkpoint: Path) -> None:
        self.recipe, self.checkpoint = recipe, checkpoint

    def check(self) -> None:  # noqa: B027
        """Refuse a base that is not here, or not the one that the run began with."""

    @abstractmethod
    def build(self) -> Any:
        """A module with a `backbone`, whose `forward(batch, generator)` gives its losses by name."""

    @abstractmethod
    def encode(self, pairs: list[Pair]) -> Batch: ...

    @abstractmethod
    def save(self, model: Any, steps: int, collages: Collages | None) -> None:
        """Write the checkpoint."""

    @abstractmethod
    def result(self, model: Any, pair: Pair, batch: Batch) -> Media:
        """What the model, just saved, makes of one example."""

    def fast_kernels(self) -> AbstractContextManager:
        return _plain_attention()

    def longest_clip(self, steps: int) -> int:
        """That it has seen in so many steps."""
        last, _ = self.recipe.stage_at(steps - 1)
        return max(stage.frames for stage in self.recipe.stages[: last + 1])


@contextmanager
def _plain_attention() -> Iterator[None]:
    """On a CPU, plain bf16 matrix products beat the fused attention kernel at a compact model's lengths."""
    if loader.device().type != "cpu" or loader.dtype() != torch.bfloat16:
        yield
        return
    torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)  # despite its name, this governs the CPU too
    with sdpa_kernel(SDPBackend.MATH):
        yield
