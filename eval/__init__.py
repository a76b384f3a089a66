"""Metrics, and running cases through an editor."""
