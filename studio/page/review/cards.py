"""Pairs and datasets as the page is told of them."""

from eval.metrics.table import METRICS
from studio.page.jobs import Json
from synth.store import Dataset, Score, StoredPair
from synth.store.verdicts import reason_of


def card(pair: StoredPair, seen_by: str | None) -> Json:
    """With `seen_by`, it holds no trace of anyone else's verdict."""
    from synth.review.deciding import standing_for

    status, instruction, verdicts = standing_for(pair, seen_by)
    said = {"annotator", "decision", "reason", "instruction", "automatic", "final"}
    places = {metric: place for place, metric in enumerate(METRICS)}
    return {
        "id": pair.id,
        "number": pair.number,
        "digest": pair.digest,
        "kind": pair.description.kind,
        "size": pair.size,
        "frames": pair.frames,
        "instruction": instruction,
        "original": pair.description.instruction,
        "status": status,
        "reason": reason_of(verdicts),
        "verdicts": [verdict.model_dump(include=said) for verdict in verdicts],
        "scores": [_score(score) for score in sorted(pair.scores, key=lambda s: places.get(s.metric, len(places)))],
    }


def _score(score: Score) -> Json:
    known = METRICS.get(score.metric)
    about = ". ".join(filter(None, (known.about if known else "", score.model)))
    is_opinion = known is not None and known.role == "judge"
    return {"label": label_of(score.metric), "value": score.value, "about": about, "isOpinion": is_opinion}


def label_of(metric: str) -> str:
    return METRICS[metric].label if metric in METRICS else metric


def progress_of(dataset: Dataset) -> Json:
    """How far the work is, and nothing of which way it goes."""
    groups = [group for group in dataset.groups() if group.has_target]
    return {
        "pairs": sum(group.pairs for group in groups),
        "waiting": sum(group.pairs for group in groups if group.lacking),
        "lacking": sum(group.pairs * group.lacking for group in groups),
    }


def mark_of(dataset: Dataset) -> str:
    """Tells this dataset from the one with the same id in another workspace."""
    return "".join(pair.digest for pair in dataset.page(limit=1))
