"""The jobs that leave less to review."""

from typing import Annotated, Literal

from pydantic import Field

from studio.cli.pairs import pairs_in_words
from studio.page.background import Run, Task
from studio.page.jobs import Json
from studio.page.review.finding import store
from studio.page.synthesize.tasks import finished
from synth.store import Decision

Aim = Annotated[float, Field(ge=0.8, lt=1)]


class InsightTask(Task):
    tab = "insights"
    dataset: str


class ScorePairs(InsightTask):
    tab = "scoring"  # it may take hours, and the others take seconds

    @property
    def title(self) -> str:
        return f"Score {self.dataset}"

    def run(self, run: Run) -> Json:
        from eval.metrics.table import DEFAULT_METRICS, METRICS
        from synth.scoring import score_dataset

        dataset = store().dataset(self.dataset)
        # The judge may cost money, so it is never asked from here.
        metrics = [metric for metric in dataset.metrics() if metric in DEFAULT_METRICS] or DEFAULT_METRICS
        tally = score_dataset(dataset, metrics, False, run.progress, run.models)
        gaps = [f"No {METRICS[key].label} for {pairs_in_words(n)}: {why}" for (key, why), n in tally.gaps.items()]
        summary = f"Scored {pairs_in_words(tally.added)}; {tally.known:,} already were."
        lacks = " Some scores are missing." if gaps or tally.failed else ""
        return finished(run, summary + lacks, gaps + tally.problems)


class OrderQueue(InsightTask):
    @property
    def title(self) -> str:
        return f"Order the queue of {self.dataset}"

    def run(self, run: Run) -> Json:
        from synth.review.ordering import least_certain_first

        count = least_certain_first(store().dataset(self.dataset), run.progress)
        return {"summary": f"Put {pairs_in_words(count)} in order, the least certain first."}


class DecideConfident(InsightTask):
    decision: Literal["accept", "reject"]
    aim: Aim

    @property
    def title(self) -> str:
        return f"{self.decision.capitalize()} the confident pairs of {self.dataset}"

    def run(self, run: Run) -> Json:
        from synth.review.automatic import decide_confident

        dataset, side = store().dataset(self.dataset), Decision(self.decision)
        count, precision = decide_confident(dataset, side, self.aim, run.progress)
        return {
            "summary": f"{side.capitalize()}ed {pairs_in_words(count)} automatically. People agreed on"
            f" {precision.count:,} of {precision.total:,} such pairs that were held back."
        }


class TakeBack(InsightTask):
    token: str

    @property
    def title(self) -> str:
        return f"Take back automatic verdicts on {self.dataset}"

    def run(self, run: Run) -> Json:
        from synth.review.automatic import take_back

        count = take_back(store().dataset(self.dataset), self.token, run.progress)
        return {"summary": f"Took back the automatic verdicts on {pairs_in_words(count)}."}
