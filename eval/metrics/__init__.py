"""The metrics, one by one. `eval.scoring` runs them together."""

from eval.metrics.score import Score

__all__ = ["Score"]
