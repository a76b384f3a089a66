"""The batch of each step, made from the run's seed and the step's number alone."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from engine.diffusion.backbone import Text
from engine.diffusion.codec import Source, as_tensor
from engine.diffusion.model import EditingModel
from engine.models import loader
from synth.collage.pairs import Collages
from train.recipe import Stage

ASPECTS = (9 / 16, 3 / 4, 1, 4 / 3, 4 / 3, 3 / 2, 16 / 9)


class Batch(NamedTuple):
    source: Source
    target: Tensor
    mask: Tensor
    text: Text


def make_batch(model: EditingModel, collages: Collages, stage: Stage, seed: int, step: int) -> Batch:
    size = model.codec.picture_size(np.random.default_rng([seed, step]).choice(ASPECTS))
    scenes = [
        collages.pairs([seed, step, 1 + i], size, stage.frames, stage.pairs_per_scene) for i in range(stage.scenes)
    ]
    pairs = [pair for scene in scenes for pair in scene]
    device = loader.device()
    source = model.codec.encode_source(as_tensor([scene[0].source for scene in scenes]).to(device))
    return Batch(
        source=Source(*(part.repeat_interleave(stage.pairs_per_scene, dim=0) for part in source)),
        target=model.codec.encode(as_tensor([pair.target for pair in pairs]).to(device)),
        mask=model.codec.shrink(as_tensor([pair.mask for pair in pairs]).to(device)).clamp(0, 1),
        text=model.backbone.embed_text([pair.instruction for pair in pairs]),
    )
