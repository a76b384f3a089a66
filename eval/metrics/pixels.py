"""Metrics that compare pixels, and need no model."""

import math
from statistics import fmean

import cv2
import numpy as np

from engine.media import Frame
from eval.metrics.sample import Sample, in_step
from eval.metrics.score import Undefined

SHORTEST_SIDE = 161  # five scales of an 11-pixel window
HIGHEST_PSNR = 60.0  # about the noise of rounding to 8 bits; equal pixels would score infinity


def ms_ssim(source: Sample, result: Sample) -> float:
    if min(source.size) < SHORTEST_SIDE:
        raise Undefined(f"needs at least {SHORTEST_SIDE} pixels on the shorter side")
    return fmean(frame_ms_ssim(*pair) for pair in in_step(source.frames, result.frames))


def frame_ms_ssim(before: Frame, after: Frame) -> float:
    import pytorch_msssim
    import torch

    # One frame at a time in channels-last order is the fastest way through the library.
    pair = (torch.tensor(frame)[None].permute(0, 3, 1, 2).float() for frame in (before, after))
    return pytorch_msssim.ms_ssim(*pair, data_range=255).item()


def psnr_outside(source: Sample, result: Sample, region: Sample | None) -> float:
    """In decibels, over all the pixels where the region is 0."""
    if region is None:
        raise Undefined("needs the edit's region")
    error = count = 0
    for before, after, mask in in_step(source.frames, result.frames, region.frames):
        outside = cv2.inRange(mask, (0, 0, 0), (0, 0, 0)) if mask.ndim == 3 else (mask == 0).view(np.uint8)
        error += round(cv2.norm(before, after, cv2.NORM_L2SQR, outside))
        count += 3 * cv2.countNonZero(outside)
    if not count:
        raise Undefined("the edit's region is the whole picture")
    return min(10 * math.log10(255**2 * count / error), HIGHEST_PSNR) if error else HIGHEST_PSNR


def target_distance(result: Sample, target: Sample | None) -> float:
    """The mean absolute difference, from 0 to 1."""
    if target is None:
        raise Undefined("needs the true target")
    return fmean(cv2.norm(a, b, cv2.NORM_L1) / a.size / 255 for a, b in in_step(result.frames, target.frames))
