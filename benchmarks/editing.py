"""Recolouring with `layers` against a stock detector and SAM 2: seconds and IoU, side by side.

python -m benchmarks.editing CASES.jsonl [--count N]

Each row of CASES has a `source`, an `instruction`, a `kind` and one of `masks` for each frame. Rows of the kind
"recolour" are used. Models are warm, nothing is remembered between edits, and files are read beforehand.
"""

import argparse
import json
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean

import cv2

from benchmarks.stock import Stock
from engine import workspace
from engine.errors import Refusal
from engine.geometry import mask_iou
from engine.language.understand import understand
from engine.media import Mask, Media, read
from engine.perception import detector, things
from engine.perception.footage import forget_footage
from studio.api import edit


def ours(media: Media, instruction: str, again: bool = False) -> list[Mask]:
    """A refusal counts as an empty mask."""
    if not again:
        forget_footage()
    try:
        result = edit(media, instruction, "layers")
    except Refusal:
        return [0 * frame[..., 0] for frame in media.frames()]
    for _ in result.media.frames():
        pass
    return list(result.region.frames())


def stock(models: Stock, media: Media, instruction: str, most_frames: int) -> list[Mask]:
    """A name that the detector lacks gets its best box for any creature."""
    subject = understand(instruction)[0].subject
    assert subject
    names = [name for name in things.meanings(subject.noun) if name in detector.labels()]
    names = names or [name for name in detector.labels() if things.is_a(name, "creature")]
    frames = list(media.frames())[:most_frames]
    return [models.photo(frames[0], names)] if media.is_still else list(models.clip(frames, names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--count", type=int, help="take only the first N cases")
    parser.add_argument("--frames", type=int, default=1000, help="run the stock models on a clip's first N frames only")
    options = parser.parse_args()
    rows = [row for row in map(json.loads, options.cases.read_text().splitlines()) if row["kind"] == "recolour"]
    folder = options.cases.parent
    cases = [
        (
            Media.of(list(read(folder / row["source"]).frames())),
            row["instruction"],
            [cv2.imread(folder / name, cv2.IMREAD_GRAYSCALE) for name in row["masks"][: options.frames]],
        )
        for row in rows[: options.count]
    ]
    seconds: dict[str, list[float]] = defaultdict(list)
    overlaps: dict[str, list[float]] = defaultdict(list)

    def measure(name: str, run: Callable[[], list[Mask]], truths: list[Mask]) -> None:
        start = time.perf_counter()
        masks = run()
        seconds[name].append((time.perf_counter() - start) / len(masks))
        overlaps[name].append(fmean(map(mask_iou, (mask >> 7 for mask in masks), (cv2.min(t, 1) for t in truths))))

    with tempfile.TemporaryDirectory() as home:
        os.environ["DREAMVE_HOME"] = home
        models = Stock()
        stock(models, *cases[0][:2], most_frames=1)
        for media, instruction, truths in cases:
            measure("stock", partial(stock, models, media, instruction, options.frames), truths)
        for precision in ("bf16", "fp32"):
            workspace.settings_file().write_text(f'precision = "{precision}"')
            for warm_up in ("make the unicorn blue", cases[0][1]):  # the first loads the open-vocabulary models
                ours(Media.of([cases[0][0].first()] * min(2, len(cases[0][0]))), warm_up)
            for media, instruction, truths in cases:
                measure(f"layers, {precision}", partial(ours, media, instruction), truths)
                measure(f"layers, {precision}, second edit", partial(ours, media, instruction, again=True), truths)

    print(f"{len(cases)} cases; means")
    for name, times in seconds.items():
        ratio = fmean(seconds["stock"]) / fmean(times)
        print(f"{name:28}{fmean(times):7.3f} s a frame {ratio:7.1f}×   IoU {fmean(overlaps[name]):.3f}")


if __name__ == "__main__":
    main()
