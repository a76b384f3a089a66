"""Clips that start from a picture and reach a goal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from engine.animation import projection
from engine.animation.goal import Goal
from engine.animation.modes import PARTIAL, Mode
from engine.animation.sampling import Sampling
from engine.diffusion import sampler
from engine.diffusion.generators.base import Generator
from engine.diffusion.generators.hunyuan15 import Hunyuan15
from engine.diffusion.tensors import FRAME_STRIDE, as_tensor
from engine.errors import UserError
from engine.media import Frame, Mask, Media, frames_at, write
from engine.media.canvas import Canvas
from engine.models import loader
from engine.progress import Progress, announcing
from engine.seeds import check_seed

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Animation:
    generated: Media  # as the generator drew it, on the canvas
    canvas: Canvas
    support: Mask  # on the canvas
    mode: Mode
    generator: str
    seed: int

    @property
    def media(self) -> Media:
        """At the picture's size."""
        return replace(
            self.generated, size=self.canvas.source, decode=lambda _: map(self.canvas.restore, self.generated.frames())
        )

    def save(self, path: str | Path, progress: Progress | None = None) -> Path:
        return write(self.media, path, progress)


def canvas_for(generator: Generator, goal: Goal, sampling: Sampling) -> Canvas:
    base = generator.base
    if base.family != "compact":
        return Canvas.fit(goal.size, max(sampling.side**2 if sampling.side else base.area, 4096), generator.multiple)
    side = round(base.area**0.5)
    if sampling.side not in (None, side) or sampling.frames not in (None, base.frames):
        raise UserError(f"The compact generator draws only {base.frames} frames, with a side of {side}.")
    return Canvas(goal.size, (side, side), (side, side))


class Animator:
    """Encodes goals once, for any number of modes and seeds. They are one batch, so their canvases must be alike."""

    def __init__(
        self,
        generator: Generator,
        goals: Sequence[Goal],
        captions: Sequence[str],
        sampling: Sampling,
        progress: Progress,
    ) -> None:
        """`captions` are the goals' prompts, as the generator should read them."""
        self._generator, self._progress, base = generator, progress, generator.base
        self.steps, self.guidance = sampling.steps or base.steps, sampling.guidance or base.guidance
        self.frames = sampling.frames or base.frames
        self._canvases = [canvas_for(generator, goal, sampling) for goal in goals]
        self._partial: dict[tuple[int, ...], list[Media]] = {}
        progress.report("Encoding")
        self._within_memory(partial(self._encode, goals, captions))

    def animate(self, mode: Mode, seeds: Sequence[int]) -> list[Animation]:
        """A clip for each goal, from its seed."""
        clips = self._within_memory(partial(self._clips, mode, seeds))
        parts = zip(clips, self._canvases, self._supports, seeds, strict=True)
        name = self._generator.base.name
        return [Animation(clip, canvas, support, mode, name, seed) for clip, canvas, support, seed in parts]

    def latents(self, mode: Mode, seeds: Sequence[int]) -> Tensor:
        for seed in seeds:
            check_seed(seed)
        generator, size = self._generator, self._canvases[0].size
        noise = torch.cat([generator.noise(seed, size, self.frames) for seed in seeds])
        goal, weight = torch.zeros_like(noise), torch.zeros_like(noise[:, :1])
        goal[:, :, -1] = self._with_donor(seeds) if mode.donor else self._endpoint
        weight[:, :, -1] = projection.endpoint_weight(mode, self._pooled)

        if isinstance(generator, Hunyuan15):
            predict = generator.predicting_from(self._start)
            denoise = generator.denoiser(self._text, self._empty, self.guidance, predict)
            scheduler = projection.ProjectingEuler(generator.euler(self.steps, noise), goal, weight, noise)
        else:
            goal[:, :, :1], weight[:, :, 0] = self._first, 1  # the first frame is one more goal
            denoise = generator.denoiser(self._text, self._empty, self.guidance)
            denoise = projection.with_token_timesteps(denoise, goal, weight)
            scheduler = generator.scheduler(self.steps, noise)
        steps = self._progress.over(range(self.steps), f"Animating ({mode.name})", self.steps)
        next(steps)
        latent = sampler.sample(denoise, noise, scheduler, partial(next, steps, None))
        return torch.where(weight == 1, goal, latent)  # UniPC rounds its timesteps, and so just misses

    def _encode(self, goals: Sequence[Goal], captions: Sequence[str]) -> None:
        generator, on_canvas = self._generator, list(zip(goals, self._canvases, strict=True))
        text = generator.embed([*captions, ""])
        self._text, self._empty = text.rows(slice(-1)), text.rows([-1])
        pictures = [canvas.place(goal.picture) for goal, canvas in on_canvas]
        self._first = generator.codec.encode(_stacked(pictures))
        if isinstance(generator, Hunyuan15):
            self._start = generator.start(pictures, self._first)
        self._endpoint = self._as_last_frame([canvas.place(goal.endpoint) for goal, canvas in on_canvas])
        placed = (canvas.place(np.dstack([goal.support.mask] * 3))[..., 0] for goal, canvas in on_canvas)
        self._supports = [(mask > 127).astype(np.uint8) * 255 for mask in placed]
        self._pooled = projection.pooled(_stacked(self._supports)[:, :, 0], generator).to(self._first.device)

    def _as_last_frame(self, pictures: Sequence[Frame]) -> Tensor:
        """A clip's first latent frame is coded unlike the rest, so this is the second of a clip that stands still."""
        return self._generator.codec.encode(_stacked(pictures).expand(-1, -1, 1 + FRAME_STRIDE, -1, -1))[:, :, 1]

    def _with_donor(self, seeds: Sequence[int]) -> Tensor:
        donor = self._as_last_frame([frames_at(clip, [-1])[0] for clip in self._clips(PARTIAL, seeds)])
        return torch.lerp(donor, self._endpoint, self._pooled)

    def _clips(self, mode: Mode, seeds: Sequence[int]) -> list[Media]:
        """The latest partial clips are kept, since donor starts from them."""
        if mode == PARTIAL and tuple(seeds) in self._partial:
            return self._partial[tuple(seeds)]
        latents = self.latents(mode, seeds)
        self._progress.report("Decoding")
        clips = self._generator.decode(latents, self.frames)
        if mode == PARTIAL:
            self._partial = {tuple(seeds): clips}
        return clips

    def _within_memory(self, work: Callable[[], T]) -> T:
        with announcing(self._progress):
            return loader.within_memory(self._generator.base.name, "fewer frames or a smaller side", work)


def _stacked(pictures: Sequence[Frame]) -> Tensor:
    return as_tensor([Media.of([picture]) for picture in pictures])
