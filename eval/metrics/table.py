"""Which metrics there are. Imports no model."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from engine.errors import UserError
from engine.models import hub
from engine.settings import load_settings


@dataclass(frozen=True)
class Metric:
    label: str
    higher_is_better: bool | None
    measures: Literal["following", "preservation", "quality"]
    about: str
    role: str = ""  # of its model, or "judge"
    captions: bool = False  # whether it reads captions
    revision: int = 1  # raise it when the method changes, so that cached scores lapse


METRICS = {
    "ms_ssim": Metric("MS-SSIM", True, "preservation", "Structure shared with the source; 1 is identical"),
    "psnr_outside": Metric("PSNR outside", True, "preservation", "Decibels outside the region; 60 is identical"),
    "clip_i": Metric("CLIP-I", True, "preservation", "Likeness to the source; 1 is identical", "clip"),
    "dino": Metric("DINO", True, "preservation", "Likeness to the source; 1 is identical", "image_embedder"),
    "clip_t": Metric("CLIP-T", True, "following", "Agreement with the target caption", "clip", True),
    "clip_dir": Metric("CLIP-dir", True, "following", "Change towards the target caption; 0 is none", "clip", True),
    "siglip_dir": Metric(
        "SigLIP-dir", True, "following", "Change towards the target caption; 0 is none", "recogniser", True
    ),
    "target_distance": Metric("Target distance", False, "following", "Mean difference from the true target, 0 to 1"),
    "flicker": Metric("Flicker", False, "quality", "Change between frames that motion does not explain, 0 to 1"),
    "followed": Metric("Followed", True, "following", "The judge's probability that the edit is as asked", "judge"),
    "artefacts": Metric("Artefacts", False, "quality", "The judge's probability of visible faults", "judge"),
}
# The judge is slow or costs money, so it has to be asked for.
DEFAULT_METRICS = tuple(key for key, metric in METRICS.items() if metric.role != "judge")


def chosen(metrics: Collection[str] | None) -> list[str]:
    """The keys in the table's order. None means the default ones."""
    if unknown := sorted(set(metrics or ()) - set(METRICS)):
        raise UserError(f"There is no metric named {unknown[0]!r}. There are: {', '.join(METRICS)}.")
    return [key for key in METRICS if key in (DEFAULT_METRICS if metrics is None else metrics)]


def model_of(metric: str) -> str:
    """The name that stands beside its scores. Empty where no model takes part."""
    role = METRICS[metric].role
    if role == "judge":
        remote = load_settings().judge
        return remote.model if remote else hub.model_name("captioner")
    return role and hub.model_name(role)


def fingerprint(metric: str) -> str:
    """Changes with the metric's method, or with a model that it depends on. Downloading a model does not change it."""
    row, settings = METRICS[metric], load_settings()
    parts: list[object] = [metric, row.revision]
    if row.role == "judge" and settings.judge:
        parts += [settings.judge.url, settings.judge.model]
    elif row.role:
        roles = ["captioner"] if row.role == "judge" else [row.role, *["captioner", "writer"] * row.captions]
        parts += [settings.precision, *map(hub.identity, roles)]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
