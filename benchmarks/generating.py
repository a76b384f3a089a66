"""The cost of a generated pair when four instructions share a source, against the paper's batch of two.

python -m benchmarks.generating [--generator G] [--sources N] [--size PIXELS] [--frames N] [--steps N]

Both ways run from embedded captions to decoded clips, in turn, on the same prompts and noise.
"""

import argparse
import time
from itertools import islice
from statistics import median

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from engine.diffusion import sampler
from engine.diffusion.attention import intercepting
from engine.diffusion.backbones.base import Text
from engine.diffusion.generators.base import Generator, open_generator
from engine.diffusion.mixing import sample_mixed
from engine.diffusion.tensors import as_tensor
from engine.media import Media
from synth import world
from synth.generate.drawn import Drawn

EDITS = 4


def batches_of_two(
    generator: Generator, text: Text, empty: Text, noise: Tensor, steps: int, frames: int
) -> list[Media]:
    backbone, base, tokens = generator.backbone, generator.base, generator.tokens(noise)
    visual = slice(-tokens, None) if backbone.text_first else slice(tokens)

    def attend(layer: int, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        masks = (None, None) if mask is None else (mask[:1], pad(mask[1:], (0, tokens), value=True))
        both = (torch.cat([part[1:], part[:1, :, visual]], dim=2) for part in (key, value))
        source = scaled_dot_product_attention(query[:1], key[:1], value[:1], masks[0])
        return torch.cat([source, scaled_dot_product_attention(query[1:], *both, masks[1])])

    clips = []
    with intercepting(backbone.attentions[: base.mixed_layers], attend):
        for target in range(1, 1 + EDITS):
            denoise = generator.denoiser(text.rows([0, target]), empty, base.guidance)
            latents = sampler.sample(denoise, torch.cat([noise, noise]), generator.scheduler(steps, noise))
            clips += generator.decode(latents, frames)
    return clips


def shared_source(generator: Generator, text: Text, empty: Text, noise: Tensor, steps: int, frames: int) -> list[Media]:
    base = generator.base
    latents = sample_mixed(generator, text, empty, noise, [base.mixed_layers] * EDITS, steps, base.guidance)
    source, *targets = generator.decode(latents, frames)
    return [clip for target in targets for clip in (source, target)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generator", default="compact")
    parser.add_argument("--sources", type=int, default=5)
    parser.add_argument("--size", type=int, default=world.SIDE)
    parser.add_argument("--frames", type=int, default=world.FRAMES)
    parser.add_argument("--steps", type=int)
    options = parser.parse_args()
    generator = open_generator(options.generator)
    steps, rows, differences = options.steps or generator.base.steps, [], []
    for source in islice(Drawn([], world.KINDS, EDITS, 0, clips=True).sources(), options.sources):
        text = generator.embed([*source.captions, ""])
        noise = generator.noise(source.number, (options.size, options.size), options.frames)
        order = generator, text.rows(slice(-1)), text.rows([-1]), noise
        seconds, clips = [], []
        for way in (batches_of_two, shared_source):
            if not rows:
                way(*order, 1, options.frames)  # loads and warms up
            start = time.perf_counter()
            clips.append(way(*order, steps, options.frames))
            seconds.append((time.perf_counter() - start) / EDITS)
        rows.append(seconds)
        differences.append(255 * (as_tensor(clips[0]) - as_tensor(clips[1])).abs())
    ratios, difference = sorted(ours / theirs for theirs, ours in rows), torch.cat(differences)
    print(
        "A pair: {:.3f} s in a batch of two, {:.3f} s with a shared source".format(
            *map(median, zip(*rows, strict=True))
        )
    )
    print(f"Ratio {median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f} over {len(ratios)} sources)")
    print(f"Difference in levels of 255: mean {difference.mean():.3f}, largest {difference.max():.0f}")


if __name__ == "__main__":
    main()
