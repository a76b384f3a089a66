"""The filter. Its verdicts follow from a pair's stored scores and its dataset's thresholds, so those can be moved.

It only ever rejects, as an automatic verdict, which any person's outranks. A pair that passes waits for review.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from engine.errors import UserError
from engine.files import atomic, validated
from engine.progress import Progress
from synth.store import Dataset, Decision, Status, Verdict

ANNOTATOR = "generation filter"  # no login has a space in its name
PIXEL_READER = "pixel reader"
MS_SSIM, CHANGED, JUDGE = "ms_ssim", "changed", "judge"
REASONS = {MS_SSIM: "too different", CHANGED: "nothing changed", JUDGE: "failed the judge"}  # in the order applied
PAGE = 2000


class Thresholds(BaseModel):
    """The least score that passes, for each stage. 0 lets all through."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[1] = 1
    ms_ssim: float = Field(0.5, ge=0, le=1)
    changed: float = Field(0.003, ge=0, le=1)  # the share of a frame that visibly differs
    judge: float = Field(0.5, ge=0, le=1)
    ask_judge: bool | None = None  # by default, any but the small local model

    def updated(self, changes: Mapping[str, object]) -> "Thresholds":
        return validated(Thresholds, {**dict(self), **changes})

    def failed_stage(self, scores: Mapping[str, float | None]) -> str | None:
        """A score that is not there yet fails nothing."""
        failed = (
            stage for stage in REASONS if (value := scores.get(stage)) is not None and value < getattr(self, stage)
        )
        return next(failed, None)

    def reason(self, scores: Mapping[str, float | None]) -> str:
        return REASONS.get(self.failed_stage(scores) or "", "")


class Standing(NamedTuple):
    id: int
    scores: dict[str, float | None]  # by stage
    reason: str  # for which the filter now rejects it, if it does
    status: Status


def thresholds_of(dataset: Dataset | None) -> Thresholds:
    if dataset is None or not _file(dataset).exists():
        return Thresholds()
    try:
        return Thresholds.model_validate_json(_file(dataset).read_bytes())
    except ValidationError:
        raise UserError(f"The thresholds of {dataset.name} are damaged, or of a newer release.") from None


def keep_thresholds(dataset: Dataset, thresholds: Thresholds) -> None:
    with atomic(_file(dataset)) as scratch:
        scratch.write_text(thresholds.model_dump_json())


def _file(dataset: Dataset) -> Path:
    return dataset.store.folder / "thresholds" / f"{dataset.id}.json"


def verdict_for(reason: str) -> Verdict:
    decision = Decision.REJECT if reason else Decision.WITHDRAW
    return Verdict(annotator=ANNOTATOR, decision=decision, reason=reason, automatic=True)


def apply_thresholds(dataset: Dataset, progress: Progress) -> None:
    """Reject the generated pairs that fail, and take back the rejections of those that now pass."""
    thresholds = thresholds_of(dataset)
    for page in standings(dataset):
        progress.report("Filtering")
        due = ((pair, thresholds.reason(pair.scores)) for pair in page)
        if verdicts := [(pair.id, verdict_for(reason)) for pair, reason in due if reason != pair.reason]:
            dataset.record(verdicts)


def standings(dataset: Dataset) -> Iterator[list[Standing]]:
    """The generated pairs, a page at a time."""
    if CHANGED not in dataset.metrics():
        return
    score = "(SELECT value FROM scores WHERE pair = pairs.id AND metric = '{0}' AND model = '') AS {0}".format
    said = "SELECT reason FROM verdicts WHERE pair = pairs.id AND +annotator = ? AND automatic ORDER BY id DESC LIMIT 1"
    query = f"""
        SELECT id, status, ({said}) AS said, {", ".join(map(score, REASONS))} FROM pairs
        WHERE dataset = ? AND id > ? AND {CHANGED} IS NOT NULL ORDER BY id LIMIT {PAGE}
    """
    after = 0
    while rows := dataset.store.database.rows(query, ANNOTATOR, dataset.id, after):
        yield [
            Standing(row["id"], {stage: row[stage] for stage in REASONS}, row["said"] or "", Status(row["status"]))
            for row in rows
        ]
        after = rows[-1]["id"]
