"""Feature mixing: in its first layers, a target also attends to its source's visual keys and values.

The source never looks at a target, so it is generated once for any number of them. All take each step together, so
only one pass's keys and values are ever held. They go through a full-size transformer one at a time: one fills a GPU.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from engine.diffusion import sampler
from engine.diffusion.attention import intercepting
from engine.diffusion.backbones.base import Text
from engine.diffusion.generators.base import Generator

# By family. A call to a small transformer costs a third as much as a row, so its targets share calls.
TARGETS_AT_ONCE = {"compact": 8}


def sample_mixed(
    generator: Generator,
    text: Text,
    empty: Text,
    noise: Tensor,
    layers: Sequence[int],
    steps: int,
    guidance: float,
    on_step: Callable[[], None] = lambda: None,
) -> Tensor:
    """A latent for each row of `text`: the source's, and then the targets'. Target i is mixed in `layers[i]` layers.

    `noise` has one row that all share, or a row each. Under guidance, each pass mixes with the source's same pass.
    """
    assert len(text.states) == 1 + len(layers)
    noise = noise.expand(1 + len(layers), *noise.shape[1:])
    denoise = generator.denoiser(text, empty, guidance, _mixing(generator, layers))
    return sampler.sample(denoise, noise, generator.scheduler(steps, noise), on_step)


def _mixing(generator: Generator, layers: Sequence[int]) -> Callable[..., Tensor]:
    backbone = generator.backbone
    attentions, at_once = backbone.attentions, TARGETS_AT_ONCE.get(generator.base.family, 1)
    calls = [(slice(0, 1), max(layers, default=0)), *_batches(layers, at_once)]

    def predict(latent: Tensor, sigma: Tensor, text: Text, guidance: float) -> Tensor:
        tokens = generator.tokens(latent)
        visual = slice(-tokens, None) if backbone.text_first else slice(tokens)
        of_source: dict[int, tuple[Tensor, Tensor]] = {}

        def record(layer: int, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
            of_source[layer] = key[:, :, visual], value[:, :, visual]
            return scaled_dot_product_attention(query, key, value, mask)

        def mix(layer: int, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
            theirs = (part.expand(len(query), -1, -1, -1) for part in of_source[layer])
            key, value = (torch.cat(both, dim=2) for both in zip((key, value), theirs, strict=True))
            mask = None if mask is None else pad(mask, (0, tokens), value=True)
            return scaled_dot_product_attention(query, key, value, mask)

        outputs = []
        for rows, depth in calls:
            with intercepting(attentions[:depth], mix if rows.start else record):
                outputs.append(backbone.predict(latent[rows], sigma[rows], text.rows(rows), guidance))
        return torch.cat(outputs)

    return predict


def _batches(layers: Sequence[int], most: int) -> Iterator[tuple[slice, int]]:
    """The rows of neighbouring targets that are mixed equally deep, with that depth."""
    for depth, group in groupby(range(1, 1 + len(layers)), lambda row: layers[row - 1]):
        rows = list(group)
        for start in rows[::most]:
            yield slice(start, min(start + most, rows[-1] + 1)), depth
