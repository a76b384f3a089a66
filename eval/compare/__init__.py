"""Comparing methods on the same cases: running, caching, statistics, votes and exports."""
