"""An ablation's results as Markdown tables, with intervals that count both the cases and the training seeds."""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np
from scipy.special import stdtrit

from benchmarks.ablations.judging import METRICS, Cases, Metric
from eval.compare.statistics import CONFIDENCE, Estimate, paired_means

BOUNDS = {"unchanged": "source", "exact target": "target"}


def estimate(values: np.ndarray) -> Estimate:
    """The mean of (seeds, scenes). Its margins from resampling scenes and from Student's t over seeds add in squares.

    So few seeds cannot be resampled. What varies with both is counted twice, which errs on the wide side.
    """
    seeds, ((mean, low, high),) = len(values), paired_means(values.mean(0)[:, None])[0]
    if seeds < 2 or low is None or high is None:
        return Estimate(mean)
    margin = stdtrit(seeds - 1, (1 + CONFIDENCE) / 2) * values.mean(1).std(ddof=1) / np.sqrt(seeds)
    return Estimate(mean, mean - np.hypot(mean - low, margin), mean + np.hypot(high - mean, margin))


def tables(cases: Cases, arms: list[str], scores: np.ndarray) -> Iterator[str]:
    """`scores` is (seeds, cases, arms, metrics)."""
    bounds = np.stack([cases.of_side(side) for side in BOUNDS.values()], 1)
    scores = np.concatenate([np.stack([bounds] * len(scores)), scores], 2)
    overall = _by_scene(scores, cases.scenes)
    of_kind = {
        k: _by_scene(scores[:, cases.kinds == k], cases.scenes[cases.kinds == k]) for k in np.unique(cases.kinds)
    }
    yield f"\n{len(cases.kinds)} edits of {overall.shape[1]} held-out scenes. Seeds: {len(scores)}.\n"
    yield from _table(arms, {metric.name: (overall[..., i], metric) for i, metric in enumerate(METRICS)})
    for i, metric in enumerate(METRICS):
        yield f"\n{metric.name}, by kind\n"
        yield from _table(arms, {kind: (values[..., i], metric) for kind, values in of_kind.items()})


def _by_scene(scores: np.ndarray, scenes: np.ndarray) -> np.ndarray:
    """Edits of one scene are not independent, so their mean stands for them."""
    return np.stack([scores[:, scenes == scene].mean(1) for scene in np.unique(scenes)], 1)


def _table(arms: list[str], columns: dict[str, tuple[np.ndarray, Metric]]) -> Iterator[str]:
    """A column is (seeds, scenes, bounds and arms), with its metric. Differences are paired by seed and by scene."""
    names = [*BOUNDS, *arms]
    yield _row("", columns)
    yield "|---" * (1 + len(columns)) + "|"
    for i, name in enumerate(names):
        yield _row(name, (_level(values[..., i], metric) for values, metric in columns.values()))
    for i, j in combinations(range(len(BOUNDS), len(names)), 2):
        gaps = (_gap(values[..., j] - values[..., i], metric) for values, metric in columns.values())
        yield _row(f"{names[j]} − {names[i]}", gaps)


def _row(label: str, cells: Iterable[str]) -> str:
    return f"| {' | '.join([label, *cells])} |"


def _level(values: np.ndarray, metric: Metric) -> str:
    mean, low, high = estimate(values)
    return _shown(mean, low and max(low, metric.least), high and min(high, metric.most), f".{metric.decimals}f")


def _gap(values: np.ndarray, metric: Metric) -> str:
    return _shown(*estimate(values), f"+z.{metric.decimals}f")


def _shown(mean: float, low: float | None, high: float | None, style: str) -> str:
    return (f"{mean:{style}}" + ("" if low is None else f" ({low:{style}} to {high:{style}})")).replace("-", "−")
