"""Adapters with random weights on the tiny generators."""

import torch

from engine import workspace
from engine.diffusion.adapter import AdaptedModel, fingerprint, save_adapter
from engine.diffusion.adapter_card import Adapter, AdapterCard
from engine.diffusion.generators.base import open_generator


def random_adapter(folder, **settings):
    """Alpha differs from the rank and no weight is zero, or a failed load would look like success."""
    base = open_generator(str(folder))
    torch.manual_seed(0)
    model = AdaptedModel(base, Adapter(**{"rank": 2, "alpha": 6, "sampling_steps": 2} | settings), base.embed([""]))
    for weights in model.learned().values():
        weights.data.add_(0.1 * torch.randn_like(weights))
    return model


def save_run(model, name="mine"):
    card = AdapterCard(
        base=model.base.base.name,
        base_fingerprint=fingerprint(model.base),
        adapter=model.adapter,
        still_area=64 * 64,
        clip_area=32 * 32,
        frames=17,
        steps=1,
    )
    save_adapter(model.learned(), card, workspace.run_checkpoint(name))
    return workspace.run_checkpoint(name), card
