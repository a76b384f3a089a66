"""Scoring one case's results. Only what the cache lacks is measured."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from engine.media import read
from engine.progress import Progress
from eval import scoring
from eval.compare.archive import Archive, key_of
from eval.compare.comparison import StoredCase
from eval.compare.difference import spread


class Measurer:
    def __init__(self, archive: Archive, metrics: Sequence[str]) -> None:
        self._archive = archive
        self._fingerprints = {metric: scoring.fingerprint(metric) for metric in metrics}
        self.reasons: dict[str, Counter[str]] = defaultdict(Counter)  # why a metric gave no value

    def measure(
        self, case: StoredCase, files: list[str], contenders: list[str], progress: Progress
    ) -> tuple[dict[str, dict[str, float]], str, float]:
        """Each file's scores, the target caption that was derived if any, and the spread of `contenders`."""
        archive, load = self._archive, cache(lambda digest: read(self._archive.path(digest)))
        given = case.source_caption, case.target_caption
        keys = {file: key_of("scores", file, given, case.target, case.mask) for file in files}
        # By fingerprint: a value, or the reason for none. A model's reason is not kept, as it may be there next time.
        known: dict[str, dict[str, float | str]] = {
            file: archive.recall(case.subject, keys[file]) or {} for file in files
        }
        readers = [mark for metric, mark in self._fingerprints.items() if scoring.METRICS[metric].captions]
        captions_key = key_of("captions", given, readers)
        captions = archive.recall(case.subject, captions_key) or given

        lacking: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for file, found in known.items():
            if metrics := tuple(metric for metric, mark in self._fingerprints.items() if mark not in found):
                lacking[metrics].append(file)
        for metrics, group in lacking.items():
            scored = scoring.score_results(
                load(case.source),
                list(map(load, group)),
                instruction=case.instruction,
                source_caption=captions[0],
                target_caption=captions[1],
                region=load(case.mask) if case.mask else None,
                target=load(case.target) if case.target else None,
                metrics=metrics,
                progress=progress,
            )
            captions = scored.source_caption, scored.target_caption
            archive.remember(case.subject, captions_key, captions)
            for file, scores in zip(group, scored.scores, strict=True):
                for metric, score in scores.items():
                    if score.value is None and scoring.METRICS[metric].role:
                        self.reasons[metric][score.reason] += 1
                    else:
                        known[file][self._fingerprints[metric]] = score.reason if score.value is None else score.value
                archive.remember(case.subject, keys[file], known[file])

        distinct = sorted(set(contenders))
        if (apart := archive.recall(case.subject, key_of("spread", distinct))) is None:
            apart = spread(load(case.source), list(map(load, distinct)))
            archive.remember(case.subject, key_of("spread", distinct), apart)
        values = {file: self._values(found) for file, found in known.items()}
        return values, "" if case.target_caption else captions[1], apart

    def _values(self, known: dict[str, float | str]) -> dict[str, float]:
        values = {}
        for metric, mark in self._fingerprints.items():
            if isinstance(found := known.get(mark), str):
                self.reasons[metric][found] += 1
            elif found is not None:
                values[metric] = found
        return values
