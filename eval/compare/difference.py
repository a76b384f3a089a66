"""How much the methods' results for one case differ from one another."""

from collections.abc import Sequence
from itertools import combinations

from engine.media import Media, fit_within
from eval.metrics.pixels import target_distance
from eval.metrics.sample import Sample

SIDE = 128


def spread(source: Media, results: Sequence[Media]) -> float:
    """The largest mean absolute difference between two results, from 0 to 1."""
    samples = [Sample(result, fit_within(source.size, SIDE)) for result in results]
    return max((target_distance(one, other) for one, other in combinations(samples, 2)), default=0.0)
