"""How sure a comparison is: paired bootstrap intervals, and Bradley-Terry strengths."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri, stdtrit

CONFIDENCE = 0.95
RESAMPLES = 2000
FEWEST_CASES = 5  # with fewer, resampling shows too little of the spread to give an interval
_DRAWS_AT_ONCE = 500_000
PRIOR_SPREAD = 2.0  # of a strength, in log-odds: wide, and keeps an unbeaten method's finite


class Estimate(NamedTuple):
    value: float
    low: float | None = None
    high: float | None = None


def paired_means(values: np.ndarray) -> tuple[list[Estimate], list[list[Estimate]]]:
    """For `values` of shape (cases, methods): each method's mean, and at [i][j] the mean of i minus j.

    Every method gets the same resampled cases, so what makes a case hard for all of them cancels in a difference.
    """
    means = values.mean(0)
    draws = _resampled_means(values) if len(values) >= FEWEST_CASES else None
    methods = range(values.shape[1])

    def estimates(centres: np.ndarray, resampled: np.ndarray | None) -> list[Estimate]:
        if resampled is None:
            return [Estimate(centre) for centre in centres.tolist()]
        tail = _tail(len(values))
        return list(map(Estimate, centres.tolist(), *np.quantile(resampled, [tail, 1 - tail], axis=0).tolist()))

    gaps = [estimates(means[i] - means, None if draws is None else draws[:, [i]] - draws) for i in methods]
    return estimates(means, draws), gaps


def _resampled_means(values: np.ndarray) -> np.ndarray:
    random, cases = np.random.default_rng(0), len(values)
    step = max(1, _DRAWS_AT_ONCE // cases)
    picks = (random.integers(cases, size=(min(step, RESAMPLES - start), cases)) for start in range(0, RESAMPLES, step))
    columns = np.ascontiguousarray(values.T)
    return np.concatenate([np.stack([column[pick].mean(1) for column in columns], 1) for pick in picks])


def _tail(cases: int) -> float:
    """Plain percentiles are too narrow on few cases. These are the expanded ones, as wide as Student's t would be."""
    return float(ndtr(np.sqrt(cases / (cases - 1)) * stdtrit(cases - 1, (1 - CONFIDENCE) / 2)))


def bradley_terry(wins: np.ndarray) -> list[Estimate]:
    """Each method's chance of being preferred to one of average strength. `wins[i, j]` counts i preferred to j.

    The intervals come from the curvature at the best fit: resampling a few one-sided votes would give them no width.
    """
    games, count = wins + wins.T, len(wins)
    strengths = np.zeros(count)
    for _ in range(200):
        chances = expit(strengths[:, None] - strengths)
        weights = games * chances * (1 - chances)
        curvature = np.diag(weights.sum(1) + PRIOR_SPREAD**-2) - weights
        step = np.linalg.solve(curvature, (wins - games * chances).sum(1) - strengths / PRIOR_SPREAD**2)
        strengths += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            break
    centring = np.eye(count) - 1 / count
    margins = ndtri((1 + CONFIDENCE) / 2) * np.sqrt(np.diag(centring @ np.linalg.inv(curvature) @ centring))
    return list(map(Estimate, *expit([strengths, strengths - margins, strengths + margins]).tolist()))
