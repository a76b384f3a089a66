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
    "psnr_outside": Metric(
        "PSNR outside", True, "preservation", "Decibels outside the region; 60 is identical", revision=2
    ),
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
_CAPTION_ROLES = "captioner", "text_embedder", "writer"
# The judge is slow or costs money, so it has to be asked for.
JUDGE_METRICS = tuple(key for key, metric in METRICS.items() if metric.role == "judge")
DEFAULT_METRICS = tuple(key for key in METRICS if key not in JUDGE_METRICS)


def chosen(metrics: Collection[str] | None) -> list[str]:
    """The keys in the table's order. None means the default ones."""
    if unknown := sorted(set(metrics or ()) - set(METRICS)):
        raise UserError(f"There is no metric named {unknown[0]!r}. There are: {', '.join(METRICS)}.")
    return [key for key in METRICS if key in (DEFAULT_METRICS if metrics is None else metrics)]


def roles_of(metric: str) -> list[str]:
    """The models on this machine that it may need: its own, and then those that derive captions."""
    row = METRICS[metric]
    if row.role == "judge":
        return [] if load_settings().judge else ["captioner"]
    return [row.role, *(_CAPTION_ROLES if row.captions else ())] if row.role else []


def model_of(metric: str) -> str:
    """The name that stands beside its scores. Empty where no model takes part."""
    if roles := roles_of(metric):
        return hub.model_name(roles[0])
    remote = METRICS[metric].role and load_settings().judge
    return remote.model if remote else ""


def fingerprint(metric: str) -> str:
    """Changes with the metric's method, or with a model that it depends on. Downloading a model does not change it."""
    parts: list[object] = [metric, METRICS[metric].revision]
    if roles := roles_of(metric):
        parts += [load_settings().precision, *map(hub.identity, roles)]
    elif remote := METRICS[metric].role and load_settings().judge:
        parts += [remote.url, remote.model, remote.logprobs]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
