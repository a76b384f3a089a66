"""Editing media of any size and length in a generator's latent space."""

from collections.abc import Callable

import torch
from torch import Tensor

from engine.diffusion.generators.base import Generator
from engine.diffusion.sampler import Denoiser, Guide, projected
from engine.diffusion.tensors import FRAME_STRIDE, as_tensor
from engine.editors import windows
from engine.editors.base import Request
from engine.editors.redrawing import redrawn
from engine.media import Frame, Media
from engine.media.canvas import Canvas
from engine.progress import Progress

# From a window's source latent to its edit. The guide is to wrap the denoiser, and the callback to follow each step.
EditLatent = Callable[[Tensor, Guide, Callable[[], None]], Tensor]

CROP_CONTEXT = 0.15  # of the object's longer side, on each side: every token of it is paid for at each step
_SMALLEST_CROP = 0.25  # of the working area; a smaller crop is enlarged to this


def canvas_for(request: Request, generator: Generator, area: int) -> Canvas:
    """A crop is edited at the scale that its whole frame would be, which is what makes it quicker."""
    area = round(area * max(request.frame_share, _SMALLEST_CROP))
    return Canvas.fit(request.media.size, max(area, generator.multiple**2), generator.multiple)


def edit_in_latents(
    source: Media, canvas: Canvas, generator: Generator, window: int, steps: int, edit: EditLatent, progress: Progress
) -> tuple[Media, Media]:
    """The media and region of the result. A window is held to the last one's result where they overlap.

    Left free, each would invent its own version of the edit, and a fade between two versions shows.
    """
    overlap = 1 + FRAME_STRIDE * min(2, (window - 1) // (3 * FRAME_STRIDE)) if window > 1 else 0
    settled: list[Frame] = []

    def encode(frames: list[Frame]) -> Tensor:
        return generator.codec.encode(as_tensor([Media.of(frames)]))

    def edit_window(frames: list[Frame], on_step: Callable[[], None]) -> list[Frame]:
        latent = encode(frames)
        goal, weight = torch.zeros_like(latent), torch.zeros_like(latent[:, :1])
        if settled:
            start = encode(settled)
            goal[:, :, : start.shape[2]], weight[:, :, : start.shape[2]] = start, 1

        def guide(denoise: Denoiser) -> Denoiser:
            return projected(denoise, goal, weight)

        edited = list(generator.decode(edit(latent, guide, on_step), len(frames))[0].frames())
        settled[:] = edited[len(edited) - overlap :]
        return edited

    return redrawn(source, canvas, windows.plan(len(source), window, overlap), steps, edit_window, progress)
