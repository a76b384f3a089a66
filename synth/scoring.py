"""Scoring the pairs of a stored dataset. Each pair's scores are stored as they are made, so a run resumes."""

from collections import Counter
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass, field

from engine.errors import ModelUnavailable, UserError
from engine.models import optional
from engine.progress import Progress, Turn, announcing
from eval.metrics.table import chosen, model_of, roles_of
from eval.scoring import score_results
from synth.batches import Tally
from synth.store import Dataset, Query, Score, StoredPair

_SCORABLE = Query(has_target=True)


@dataclass
class ScoringTally(Tally):
    gaps: Counter[tuple[str, str]] = field(default_factory=Counter)  # pairs without a value, by metric and reason


def score_dataset(
    dataset: Dataset,
    metrics: Collection[str],
    again: bool,
    progress: Progress,
    turn: Turn = nullcontext,  # held for each pair's model work
) -> ScoringTally:
    """Score each target against its source, where it lacks that metric's score by the present model or `again`."""
    total, tally = dataset.count(_SCORABLE), ScoringTally()
    if not total:
        raise UserError(f"The dataset {dataset.name!r} has no pairs with a target, so there is nothing to score.")
    keys = [key for key in chosen(metrics) if key != "target_distance"]
    if not keys:
        raise UserError("A stored pair's result is its true target, so target_distance says nothing. Choose another.")
    models = {}
    with announcing(progress):
        for key in keys:
            try:
                for role in roles_of(key)[:1]:
                    optional.require(role)
                models[key] = model_of(key)
            except ModelUnavailable as reason:
                tally.gaps[key, str(reason)] = total
    for stored in progress.over(dataset.pairs(_SCORABLE), "Scoring", total):
        held = set() if again else {(score.metric, score.model) for score in stored.scores}
        lacking = [key for key, model in models.items() if (key, model) not in held]
        lacking = [key for key in lacking if key != "flicker" or stored.frames > 1]
        try:
            with turn() if lacking else nullcontext():
                if lacking and _score(dataset, stored, lacking, tally, progress):
                    tally.added += 1
                elif any(item in held for item in models.items()):
                    tally.known += 1
        except UserError as error:
            tally.fail(f"Pair {stored.number}: {error}")
    return tally


def _score(dataset: Dataset, stored: StoredPair, keys: list[str], tally: ScoringTally, progress: Progress) -> bool:
    pair = stored.load()
    corrected = stored.instruction != stored.description.instruction  # the caption then describes another edit
    [scores] = score_results(
        pair.source,
        [pair.target],
        instruction=pair.instruction,
        source_caption=pair.source_caption,
        target_caption="" if corrected else pair.target_caption,
        region=pair.mask,
        metrics=keys,
        progress=progress.muted(),
    ).scores
    tally.gaps.update((key, score.reason) for key, score in scores.items() if score.value is None)
    made = [Score(metric=key, model=s.model, value=s.value) for key, s in scores.items() if s.value is not None]
    dataset.annotate(stored.id, made)
    return bool(made)
