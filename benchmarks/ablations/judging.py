"""Scoring editors on exact edits of scenes that none was trained on."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from benchmarks.ablations.arms import RECIPE
from benchmarks.ablations.pairs import edits_of, exact
from engine.diffusion.backbones.base import Text
from engine.diffusion.checkpoint import load_checkpoint
from engine.diffusion.codec import Source
from engine.diffusion.model import Architecture, EditingModel
from engine.diffusion.tensors import as_media
from synth import world
from train.choices import load_recipe
from train.data.buckets import Bucket, Shapes


class Metric(NamedTuple):
    name: str
    decimals: int
    least: float
    most: float


METRICS = Metric("Edit success", 2, 0, 1), Metric("Consistency", 3, -1, 1), Metric("Error", 1, 0, 255)
CASES_AT_ONCE = 32


class Cases:
    """Scores are (cases, metrics)."""

    def __init__(self, scenes: int, moments: tuple[int, ...]) -> None:
        numbered = [(number, edit) for number in range(scenes) for edit in edits_of(f"held out {number}", moments)]
        self._edits = [edit for _, edit in numbered]
        self.scenes, self.kinds = np.array([number for number, _ in numbered]), np.array([e.kind for e in self._edits])
        self._pairs = [exact(edit, moments) for edit in self._edits]
        model = EditingModel(load_recipe(RECIPE).model_table(Architecture))
        size = model.codec.picture_size(1)
        fitted = [Shapes(lambda *_: size).fitted(pair, Bucket(size, len(moments))) for pair in self._pairs]
        self._batches = []
        for start in range(0, len(fitted), CASES_AT_ONCE):
            some = fitted[start : start + CASES_AT_ONCE]
            parts = ([getattr(pair, part) for pair in some] for part in ("source", "target", "mask", "instruction"))
            self._batches.append(model.encode_examples(*parts))

    def of_side(self, side: str) -> np.ndarray:
        """Of answering with each case's "source" or "target", at the model's size."""
        return self._scores(batch[side] for batch in self._batches)

    def of_editor(self, checkpoint: Path) -> np.ndarray:
        model, _ = load_checkpoint(checkpoint)
        return self._scores(
            model.sample(Source(b["source"], b["source_tokens"]), Text(*(b[part] for part in Text._fields)), 0).clean
            for b in self._batches
        )

    def _scores(self, batches: Iterable[Tensor]) -> np.ndarray:
        results, targets = torch.cat(list(batches)).clamp(-1, 1), torch.cat([b["target"] for b in self._batches])
        rows = []
        for edit, pair, latent, target in zip(self._edits, self._pairs, results, targets, strict=True):
            result, error = as_media(latent / 2 + 0.5, world.RATE), 127.5 * float((latent - target).abs().mean())
            consistency = world.consistency(pair.source, result, edit).score
            rows.append([world.succeeded(pair.source, result, edit), consistency, error])
        return np.array(rows)
