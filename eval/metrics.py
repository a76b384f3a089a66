"""Scores of a result against its source."""

from dataclasses import dataclass
from statistics import fmean

import pytorch_msssim
import torch

from engine.media import Frame, Media, evenly_spaced, fit_within, flatten, frames_at, srgb

SCORED_FRAMES = 5
LONGEST_SIDE = 1024
SHORTEST_SIDE = 161  # five scales of an 11-pixel window


@dataclass(frozen=True)
class Score:
    value: float | None
    reason: str = ""  # why there is no value


def ms_ssim(source: Media, result: Media) -> Score:
    """The mean over five evenly spaced frames, shrunk to at most 1024 pixels a side."""
    size = fit_within(source.size, LONGEST_SIDE)
    if min(size) < SHORTEST_SIDE:
        return Score(None, f"needs at least {SHORTEST_SIDE} pixels on the shorter side")
    count = min(SCORED_FRAMES, len(source), len(result))
    before, after = (frames_at(srgb(media), evenly_spaced(len(media), count), size) for media in (source, result))
    return Score(fmean(map(_frame_ms_ssim, before, after)))


def _frame_ms_ssim(before: Frame, after: Frame) -> float:
    # One frame at a time in channels-last order is the fastest way through the library.
    pair = (torch.tensor(flatten(frame))[None].permute(0, 3, 1, 2).float() for frame in (before, after))
    return pytorch_msssim.ms_ssim(*pair, data_range=255).item()
