"""Metrics that are cosines in a model's space: CLIP-I, CLIP-T, CLIP-dir, and their like with DINO and SigLIP."""

from collections.abc import Callable
from functools import cache
from statistics import fmean

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from engine.geometry import Box
from engine.media import Frame
from engine.perception import clip, features, recogniser
from engine.perception.pixels import model_input
from eval.metrics.sample import Sample, in_step
from eval.metrics.score import Undefined

DINO_SIZE = 224, 224


@torch.inference_mode()
def _dino_pictures(frames: list[Frame]) -> Tensor:
    model = features.image_model()
    return model(model_input(model, frames, DINO_SIZE)).last_hidden_state[:, 0].float()


def _siglip_pictures(frames: list[Frame]) -> Tensor:
    return torch.cat([recogniser.embed_boxes(frame, [Box(0, 0, frame.shape[1], frame.shape[0])]) for frame in frames])


PICTURE_EMBEDDERS: dict[str, Callable[[list[Frame]], Tensor]] = {
    "clip": clip.embed_pictures,
    "image_embedder": _dino_pictures,
    "recogniser": _siglip_pictures,
}
_CAPTIONS = {"clip": clip.embed_caption, "recogniser": recogniser.embed_caption}


class Space:
    """The embeddings of the model that plays `role`, each made once.

    Results never share a batch: in bf16 that would make one's score depend on the others.
    """

    def __init__(self, role: str, source: Sample) -> None:
        self._source = source
        self._pictures = cache(lambda sample: PICTURE_EMBEDDERS[role](sample.frames))
        self._caption = cache(lambda caption: _CAPTIONS[role](caption))

    def _result(self, result: Sample) -> Tensor:
        unchanged = all(np.array_equal(*pair) for pair in in_step(self._source.frames, result.frames))
        return self._pictures(self._source if unchanged else result)

    def likeness(self, result: Sample) -> float:
        return fmean(_cosine(*pair) for pair in in_step(self._pictures(self._source), self._result(result)))

    def agreement(self, result: Sample, caption: str) -> float:
        return fmean(_cosine(picture, self._caption(caption)) for picture in self._result(result))

    def direction(self, result: Sample, source_caption: str, target_caption: str) -> float:
        """A frame that did not change scores 0."""
        wanted = self._caption(target_caption) - self._caption(source_caption)
        if not wanted.any():
            raise Undefined("the source and target captions are the same")
        pairs = in_step(self._pictures(self._source), self._result(result))
        return fmean(_cosine(after - before, wanted) for before, after in pairs)


def _cosine(a: Tensor, b: Tensor) -> float:
    return cosine_similarity(a, b, dim=0).clamp(-1, 1).item()
