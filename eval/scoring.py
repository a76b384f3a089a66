"""Scoring results against their source. Imports torch only when a metric needs it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING

from engine.errors import ModelUnavailable
from engine.media import Media
from engine.models import optional
from engine.models.endpoint import Unanswered
from engine.progress import Progress, announcing
from engine.text import one_line
from eval import judge
from eval.captions import Captions
from eval.metrics import pixels
from eval.metrics.flicker import Flicker
from eval.metrics.sample import Sample, in_step
from eval.metrics.score import Score, Undefined
from eval.metrics.table import DEFAULT_METRICS, METRICS, Metric, chosen, fingerprint, model_of

if TYPE_CHECKING:
    from eval.metrics.embeddings import Space

__all__ = ["DEFAULT_METRICS", "METRICS", "Metric", "Score", "Scored", "fingerprint", "model_of", "score_results"]


@dataclass(frozen=True)
class Scored:
    scores: list[dict[str, Score]]  # one for each result
    source_caption: str  # as given or derived; empty if none was given and no metric needed one
    target_caption: str


def score_results(
    source: Media,
    results: Sequence[Media],
    *,
    instruction: str = "",
    source_caption: str = "",
    target_caption: str = "",
    region: Media | None = None,
    target: Media | None = None,
    metrics: Collection[str] | None = None,
    progress: Progress | None = None,
) -> Scored:
    """Each of `metrics` gives each result a number or a reason. By default they are all but the judge's.

    Work on the source is done once, and a result scores the same whichever others come with it.
    """
    keys, progress = chosen(metrics), progress or Progress()
    instruction, source_caption, target_caption = map(one_line, (instruction, source_caption, target_caption))
    before = Sample(source, source.size)
    captions = Captions(before, instruction, source_caption, target_caption)
    region_sample, target_sample = (Sample(media, source.size) if media else None for media in (region, target))
    scorer = _Scorer(before, instruction, captions, region_sample, target_sample, progress)
    scores = []
    with announcing(progress):
        for result in progress.over(results, "Scoring", len(results)):
            after = Sample(result, source.size)
            scores.append({key: scorer.score(key, after) for key in keys})
    return Scored(scores, captions.known_source, captions.known_target)


class _Scorer:
    """Holds all that the results of one source share."""

    def __init__(
        self,
        source: Sample,
        instruction: str,
        captions: Captions,
        region: Sample | None,
        target: Sample | None,
        progress: Progress,
    ) -> None:
        self._source, self._instruction, self._captions = source, instruction, captions
        self._region, self._target, self._progress = region, target, progress
        self._flicker = Flicker(source)
        self._spaces: dict[str, Space] = {}

    def score(self, key: str, result: Sample) -> Score:
        self._progress.check()
        model = model_of(key)
        try:
            value = self._measure(key, result)
        except (Undefined, ModelUnavailable, Unanswered) as reason:
            return Score(None, str(reason), model)
        return Score(value, "", model) if math.isfinite(value) else Score(None, "the model gave no number", model)

    def _measure(self, key: str, result: Sample) -> float:
        source, captions = self._source, self._captions
        match key:
            case "ms_ssim":
                return pixels.ms_ssim(source, result)
            case "psnr_outside":
                return pixels.psnr_outside(source, result, self._region)
            case "target_distance":
                return pixels.target_distance(result, self._target)
            case "flicker":
                return self._flicker.of(result)
            case "clip_i" | "dino":
                return self._space(key).likeness(result)
            case "clip_t":
                captions.check()
                return self._space(key).agreement(result, captions.target())
            case "clip_dir" | "siglip_dir":
                captions.check()
                return self._space(key).direction(result, captions.source(), captions.target())
            case _:
                return self._judged(key, result)

    def _space(self, key: str) -> "Space":
        role = METRICS[key].role
        if role not in self._spaces:
            optional.require(role)
            from eval.metrics.embeddings import Space

            self._spaces[role] = Space(role, self._source)
        return self._spaces[role]

    def _judged(self, key: str, result: Sample) -> float:
        if key == "followed" and not self._instruction:
            raise Undefined("needs the instruction")
        model = judge.load_judge()
        chances: list[float] = []
        for before, after in in_step(self._source.frames, result.frames):
            self._progress.check()
            if key == "followed":
                chances.append(judge.followed(model, before, after, self._instruction))
            else:
                chances.append(judge.artefacts(model, before, after))
        return fmean(chances)
