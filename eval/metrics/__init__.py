"""The metrics, one by one. `eval.scoring` runs them together."""
