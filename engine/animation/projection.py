"""The one weighted projection behind every mode: z ← w·goal + (1 − w)·z."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from engine.animation.modes import Mode
from engine.diffusion import sampler
from engine.diffusion.generators.base import Generator
from engine.diffusion.sampler import Denoiser


def pooled(support: Tensor, generator: Generator) -> Tensor:
    """From (B, 1, H, W) to the latent's cells: the share of each token that is support, or else whether most is."""
    shares = avg_pool2d(support, generator.multiple)
    shares = shares if generator.base.token_timesteps else (shares >= 0.5).float()
    return shares.repeat_interleave(generator.patch, -1).repeat_interleave(generator.patch, -2)


def endpoint_weight(mode: Mode, support: Tensor) -> Tensor:
    return mode.outside + (mode.inside - mode.outside) * support


def with_token_timesteps(denoise: Denoiser, goal: Tensor, weight: Tensor) -> Denoiser:
    """For Wan 2.2. The model is shown the blend, and told that it holds that much less noise.

    It is the clean estimate that is projected, so UniPC's corrector has nothing to undo.
    """

    def shown_the_goal(noisy: Tensor, sigma: Tensor) -> Tensor:
        return denoise(torch.lerp(noisy, goal, weight), sigma * (1 - weight))

    return sampler.projected(shown_the_goal, goal, weight)


class ProjectingEuler:
    """For a model with one timestep for all tokens: after each step, toward the goal under its share of the noise.

    The noise is that which sampling starts from, so the projection holds at the start too.
    """

    def __init__(self, euler: Any, goal: Tensor, weight: Tensor, noise: Tensor) -> None:
        self._euler, self._goal, self._weight, self._noise = euler, goal, weight, noise
        self.timesteps, self.set_begin_index = euler.timesteps, euler.set_begin_index

    def step(self, velocity: Tensor, timestep: Tensor, noisy: Tensor, return_dict: bool) -> tuple[Tensor]:
        stepped = self._euler.step(velocity, timestep, noisy, return_dict=False)[0]
        noised_goal = torch.lerp(self._goal, self._noise, float(self._euler.sigmas[self._euler.step_index]))
        return (torch.lerp(stepped, noised_goal, self._weight),)
