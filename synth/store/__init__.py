"""Datasets of pairs with their provenance, scores and verdicts: SQLite and media files in the workspace."""

from synth.store.dataset import Dataset, Gone
from synth.store.packing import pack
from synth.store.records import Description, Entry, Files, Query, Rules, Score, ScoreRange, Stats, StoredPair
from synth.store.store import Store
from synth.store.verdicts import Decision, Status, Verdict

__all__ = [
    "Dataset",
    "Decision",
    "Description",
    "Entry",
    "Files",
    "Gone",
    "Query",
    "Rules",
    "Score",
    "ScoreRange",
    "Stats",
    "Status",
    "Store",
    "StoredPair",
    "Verdict",
    "pack",
]
