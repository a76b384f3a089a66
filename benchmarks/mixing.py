"""What the same noise and feature mixing do for a pair, read from the pixels of the compact generator's clips.

python -m benchmarks.mixing [--sources N] [--edits N] [--seed N] [--stills]

Each source is generated once, for all of its edits and all of the ways. Edits of one source are not independent, so
the 95% intervals come from resampling sources.
"""

import argparse
import time
from itertools import islice

import numpy as np
import torch

from engine.diffusion.generators.base import Generator, open_generator
from engine.diffusion.mixing import sample_mixed
from engine.media import Media
from eval.compare.statistics import Estimate, paired_means
from synth import world
from synth.generate import measures
from synth.generate.drawn import Drawn
from synth.generate.filtering import Thresholds
from synth.generate.prompts import Source

CONSISTENT = 0.9
COLUMNS = "Consistency", "Edit success", "MS-SSIM", "Kept by the filter", "Kept and consistent"


def measured(source: Media, target: Media, edit: world.Edit) -> list[float]:
    mask = measures.mask_between(source, target)
    scores = {score.metric: score.value for score in measures.scores_of(source, target, mask, edit)}
    consistency, is_kept = scores["consistency"], not Thresholds().reason(scores)
    return [consistency, scores["followed"], scores["ms_ssim"], is_kept, is_kept and consistency >= CONSISTENT]


def of_source(generator: Generator, source: Source, seed: int, frames: int, depths: list[int]) -> np.ndarray:
    """(edits, ways, columns). The first way has other noise."""
    targets = [prompt.caption for prompt in source.prompts for _ in depths]
    text, base = generator.embed([source.caption, *targets, ""]), generator.base
    own = [place % len(depths) == 0 for place in range(len(targets))]
    seeds = [seed, *(seed + 1 + place if is_own else seed for place, is_own in enumerate(own))]
    noise = torch.cat([generator.noise(each, (world.SIDE, world.SIDE), frames) for each in seeds])
    layers = depths * len(source.prompts)
    latents = sample_mixed(generator, text.rows(slice(-1)), text.rows([-1]), noise, layers, base.steps, base.guidance)
    before, *after = generator.decode(latents, frames)
    clips = iter(after)
    return np.array([[measured(before, next(clips), prompt.truth) for _ in depths] for prompt in source.prompts])


def shown(estimate: Estimate, sign: str = "") -> str:
    return f"{estimate.value:{sign}.2f} ({estimate.low:{sign}.2f} to {estimate.high:{sign}.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", type=int, default=52)
    parser.add_argument("--edits", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--stills", action="store_true")
    options = parser.parse_args()
    generator, frames, start = open_generator("compact"), 1 if options.stills else world.FRAMES, time.process_time()
    depths = [0, *range(len(generator.backbone.blocks) + 1)]
    ways = ["Different noise", "Same noise", *(f"Mixing, N = {depth}" for depth in depths[2:])]
    author = Drawn([], world.KINDS, options.edits, options.seed, not options.stills)
    sources = list(islice(author.sources(), options.sources))
    values = [
        of_source(generator, source, 10**9 * options.seed + 1000 * source.number, frames, depths) for source in sources
    ]
    print(f"{sum(map(len, values))} prompts of {len(values)} sources, in {time.process_time() - start:.0f} s of CPU")
    by_source = np.array([rows.mean(0) for rows in values])
    means, gaps = zip(*(paired_means(by_source[..., column]) for column in range(len(COLUMNS))), strict=True)
    print("", "", *COLUMNS, "", sep=" | ")
    for index, way in enumerate(ways):
        print("", way, *(shown(column[index]) for column in means), "", sep=" | ")
    print("Less the same noise alone:")
    for index, way in list(enumerate(ways))[2:]:
        print("", way, *(shown(column[index][1], "+") for column in gaps), "", sep=" | ")
    print("Edit success by kind:")
    kinds = np.array([prompt.kind for source in sources for prompt in source.prompts])
    for kind in np.unique(kinds):
        successes = np.concatenate(values)[kinds == kind, :, 1]
        print("", f"{kind} ({len(successes)})", *(f"{share:.2f}" for share in successes.mean(0)), "", sep=" | ")


if __name__ == "__main__":
    main()
