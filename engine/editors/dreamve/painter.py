"""Running the compact model on a close view of an object, since in a whole photo it would be a few pixels."""

from typing import NamedTuple

import numpy as np
from einops import rearrange
from torch import Tensor

from engine.diffusion.codec import Source
from engine.diffusion.model import EditingModel
from engine.diffusion.tensors import as_tensor
from engine.geometry import Box
from engine.media import Media, Size, resize
from engine.models import loader
from engine.perception.footage import Footage
from engine.progress import Progress

SECONDS_BETWEEN_FRAMES = 0.25  # of the short clips that the model is shown
OBJECT_SHARE = 0.68  # of the view's width and height: the middle of the range that it is trained on
WIDEST, SMALLEST_SIDE = 16 / 9, 48


class Painting(NamedTuple):
    """What the model makes of a window of one frame, at its own small size. Colours run from 0 to 255."""

    window: Box
    gate: np.ndarray  # (h, w): where the picture changes, from 0 to 1
    content: np.ndarray  # (h, w, 3): what it changes to
    ramp: np.ndarray  # (h, w, 6): what the content would be where the source is black, and where it is white


class Painter:
    def __init__(self, model: EditingModel, frames: int, prompts: list[str], seed: int, progress: Progress) -> None:
        """`prompts` are wordings of one edit, whose answers are averaged. The model sees clips of up to `frames`."""
        self._model, self._frames, self._text, self._seed = model, frames, model.embed(prompts), seed
        self._progress = progress

    def paint(self, footage: Footage, index: int, box: Box) -> Painting:
        codec, window = self._model.codec, view_of(box, footage.size)
        gap, half = max(1, round(SECONDS_BETWEEN_FRAMES * footage.rate)), self._frames // 2
        moments = [i for i in range(index - half * gap, index + half * gap + 1, gap) if i in footage.shot_of(index)]
        size = codec.picture_size(window.width / window.height)
        clip = as_tensor([Media.of([resize(footage[i][window.window], size) for i in moments])])
        source = codec.encode_source(clip.to(loader.device()))
        source = Source(*(part.expand(len(self._text.mask), -1, -1, -1, -1) for part in source))
        estimate = self._model.sample(source, self._text, self._seed, self._progress.check)

        def frame_of(values: Tensor) -> np.ndarray:
            return rearrange(values[:, :, moments.index(index)], "prompt c h w -> prompt h w c").cpu().numpy()

        gates = frame_of(estimate.gate_logits.sigmoid())
        weights = (gates + 1e-6) / (gates + 1e-6).sum(0)  # colours are taught only where the gate should open
        content, base, gain = (
            (weights * frame_of(part)).sum(0) for part in (estimate.content, estimate.base, estimate.gain)
        )
        ramp = np.dstack([base - gain, base + gain])
        return Painting(window, gates.mean(0)[..., 0], 127.5 * (content + 1), 127.5 * (ramp + 1))


def view_of(box: Box, size: Size) -> Box:
    """In whole pixels, as nearly centred on `box` as the frame allows."""
    width, height = (max(side / OBJECT_SHARE, SMALLEST_SIDE) for side in (box.width, box.height))
    extent = np.minimum([max(width, height / WIDEST), max(height, width / WIDEST)], size).round()
    corner = np.clip(box.centre - extent / 2, 0, size - extent).round()
    return Box(*map(int, [*corner, *(corner + extent)]))
