"""The compact generator, from scratch."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from engine.diffusion.bases import BASES, COMPACT
from engine.diffusion.generators.compact import CompactGenerator, GeneratingModel, GeneratorArchitecture
from engine.diffusion.tensors import FRAME_STRIDE
from engine.errors import UserError
from engine.media import Media
from synth import world
from synth.collage.pairs import Collages
from synth.pair import Pair
from train.data.buckets import Shapes
from train.data.encoded import Batch
from train.learners.base import Learner
from train.recipe import Recipe


class GeneratorLearner(Learner):
    shapes = Shapes(lambda size, is_clip: (world.SIDE, world.SIDE), FRAME_STRIDE)
    passes_to_sample = 2 * BASES[COMPACT].steps

    def __init__(self, recipe: Recipe, checkpoint: Path) -> None:
        super().__init__(recipe, checkpoint)
        if recipe.base:
            raise UserError("The compact generator is trained from scratch, so it takes no base.")
        self._shape = self.identity = recipe.model_table(GeneratorArchitecture)

    def build(self) -> GeneratingModel:
        self._model = GeneratingModel(self._shape)
        return self._model

    @contextmanager
    def fast_kernels(self) -> Iterator[None]:
        """There are only stills and clips, so each is worth compiling for its own shape."""
        with super().fast_kernels(), torch._dynamo.config.patch(automatic_dynamic_shapes=False):
            yield

    def encode(self, pairs: list[Pair]) -> Batch:
        return self._model.encode_examples([pair.target for pair in pairs], [pair.instruction for pair in pairs])

    def save(self, model: GeneratingModel, steps: int, collages: Collages | None) -> None:
        model.save(self.checkpoint, steps)

    def result(self, model: GeneratingModel, pair: Pair, batch: Batch) -> Media:
        generator = CompactGenerator(BASES[COMPACT], self.checkpoint)
        return generator.generate([pair.instruction], 0, pair.target.size, len(pair.target))[0]
