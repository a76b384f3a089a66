"""A comparison's table, worked out once when it ends."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import numpy as np

from eval import scoring
from eval.compare.comparison import Comparison
from eval.compare.statistics import paired_means
from eval.runner import Status

MOST_KINDS = 30
STATUSES: tuple[Status, ...] = get_args(Status)


def summarise(comparison: Comparison, metrics: Sequence[str], reasons: Mapping[str, Counter[str]]) -> dict[str, Any]:
    """The first group is all the cases, and the rest are the commonest kinds."""
    shape = comparison.count, len(comparison.methods)
    values, seconds = np.full((len(metrics), *shape), np.nan), np.full(shape, np.nan)
    statuses, kinds, unreadable, clips = np.zeros(shape, int), np.empty(comparison.count, object), 0, 0
    for case in comparison.cases():
        kinds[case.number] = case.kind
        unreadable += bool(case.fault)
        clips += (case.frames or 1) > 1
        for method, cell in enumerate(comparison.cells(case.number)):
            statuses[case.number, method] = STATUSES.index(cell.status)
            seconds[case.number, method] = np.nan if cell.seconds is None else cell.seconds
            values[:, case.number, method] = [cell.scores.get(metric, np.nan) for metric in metrics]

    def group(kind: str | None) -> dict[str, Any]:
        rows = np.full(comparison.count, True) if kind is None else kinds == kind
        scores = {metric: _scores(table[rows]) for metric, table in zip(metrics, values, strict=True)}
        return {
            "kind": kind,
            "cases": int(rows.sum()),
            "methods": list(map(_outcomes, statuses[rows].T, seconds[rows].T)),
            "scores": {metric: found for metric, found in scores.items() if found},
        }

    counts = Counter(kinds)
    groups = [group(None), *(group(kind) for kind, _ in counts.most_common(MOST_KINDS) if len(counts) > 1)]
    described = [_described(metric, reasons.get(metric)) for metric in metrics]
    return {
        "groups": groups,
        "metrics": [metric for metric in described if metric["key"] in groups[0]["scores"]],
        "unavailable": [metric for metric in described if metric["key"] not in groups[0]["scores"]],
        "unreadable": unreadable,
        "clips": clips,
    }


def _scores(values: np.ndarray) -> dict[str, Any] | None:
    """Only cases on which every method has a value, or the means would be over different cases."""
    values = values[~np.isnan(values).any(1)]
    if not len(values):
        return None
    means, gaps = paired_means(values)
    return {"cases": len(values), "means": means, "gaps": gaps}


def _outcomes(statuses: np.ndarray, seconds: np.ndarray) -> dict[str, Any]:
    """The median time, because a first edit also loads the models."""
    timed = seconds[~np.isnan(seconds)]
    counts: dict[str, int] = {status: int((statuses == index).sum()) for index, status in enumerate(STATUSES)}
    return {**counts, "seconds": float(np.median(timed)) if len(timed) else None}


def _described(key: str, reasons: Counter[str] | None) -> dict[str, Any]:
    metric = scoring.METRICS[key]
    return {
        "key": key,
        "label": metric.label,
        "about": metric.about,
        "model": scoring.model_of(key),
        "higherIsBetter": metric.higher_is_better,
        "measures": metric.measures,
        "reason": reasons.most_common(1)[0][0] if reasons else "",
    }
