"""How well the judge and the other measures of following tell a pair's true instruction from another pair's.

python -m benchmarks.judge [--count N] [--seed N] [--metric KEY ...] [--unchanged]

The pairs are collages from the workspace's material library. Captions are derived from each instruction, as they are
for an upload. The judge is the one in the settings, so this measures an endpoint too.
"""

import argparse
import time
from collections import defaultdict

import cv2
import numpy as np

from engine.media import Media
from eval.scoring import METRICS, model_of, score_results
from synth.collage.pairs import Collages
from synth.materials.library import Library


def resaved(still: Media) -> Media:
    """No edit, but other pixels: identical ones are never shown to the judge."""
    _, file = cv2.imencode(".jpg", still.first(), [cv2.IMWRITE_JPEG_QUALITY, 90])
    return Media.of([cv2.imdecode(file, cv2.IMREAD_COLOR)])


def area_under_curve(true: np.ndarray, swapped: np.ndarray) -> float:
    """The chance that any true instruction outscores any swapped one: what a single threshold has to work with."""
    return float(np.sign(true[:, None] - swapped).mean() + 1) / 2


def wins(true: np.ndarray, swapped: np.ndarray) -> float:
    return float(np.sign(true - swapped).mean() + 1) / 2


def accuracy(true: np.ndarray, swapped: np.ndarray) -> float:
    return float((true >= 0.5).mean() + (swapped < 0.5).mean()) / 2


def report(key: str, rows: np.ndarray) -> None:
    """With 95% intervals, from resampling the pairs."""
    draws = np.random.default_rng(0).choice(rows, (2000, len(rows)))
    print(f"{METRICS[key].label} ({model_of(key)}), {len(rows)} pairs; means {rows.mean(0).round(3)}")
    statistics = {"AUC": area_under_curve, "true beats swapped": wins}
    for name, statistic in (statistics | ({"accuracy at 0.5": accuracy} if key == "followed" else {})).items():
        low, high = np.percentile([statistic(*draw.T) for draw in draws], [2.5, 97.5])
        print(f"  {name:20}{statistic(*rows.T):.2f} ({low:.2f} to {high:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=48)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--metric", nargs="+", default=["followed", "siglip_dir", "clip_dir", "clip_t"])
    parser.add_argument("--unchanged", action="store_true", help="keep the instruction, and undo the edit")
    options = parser.parse_args()
    collages = Collages(Library())
    pairs = [collages.pair(options.seed, index) for index in range(options.count)]
    rows, start = defaultdict(list), time.process_time()
    for pair, other in zip(pairs, pairs[1:] + pairs[:1], strict=True):
        wrong = (resaved(pair.source), pair.instruction) if options.unchanged else (pair.target, other.instruction)
        true, swapped = (
            score_results(pair.source, [result], instruction=words, metrics=options.metric).scores[0]
            for result, words in ((pair.target, pair.instruction), wrong)
        )
        for key in options.metric:
            if None not in (values := (true[key].value, swapped[key].value)):
                rows[key].append(values)
            else:
                print(f"No {key} for “{pair.instruction}”: {true[key].reason or swapped[key].reason}")
    print(f"{time.process_time() - start:.0f} s of CPU")
    for key in rows:
        report(key, np.array(rows[key]))


if __name__ == "__main__":
    main()
