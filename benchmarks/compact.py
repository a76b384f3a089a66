"""How much of the dreamve editor's outline is the model's: IoU with the true mask, as each help is added.

python -m benchmarks.compact CASES.jsonl

CASES is as for benchmarks.editing. Rows of the kinds "recolour" and "mask" are scored, and rows of the kind "absent"
show how often the model alone edits something that was not asked for.
"""

import argparse
import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np

from engine.diffusion.checkpoint import load_checkpoint
from engine.editors.dreamve import carry
from engine.editors.dreamve.editor import SHIPPED
from engine.editors.dreamve.painter import Painter
from engine.editors.dreamve.prompt import prompts_for
from engine.geometry import mask_iou
from engine.language.understand import understand
from engine.media import read, resize
from engine.perception import finder
from engine.perception.footage import Footage
from engine.perception.segmenter import CloseUp
from engine.progress import Progress
from eval.compare.statistics import paired_means

NOTICEABLE = 0.005  # of the picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    path = parser.parse_args().cases
    (model, card), quiet = load_checkpoint(SHIPPED), Progress()
    scores, mistaken = defaultdict(list), []
    for case in map(json.loads, path.read_text().splitlines()):
        if case["kind"] not in ("recolour", "mask", "absent"):
            continue
        step, footage = understand(case["instruction"])[0], Footage(read(path.parent / case["source"]), quiet)
        prompts, look = prompts_for(step, card, "dreamve"), footage.look(0)
        whole = Painter(model, 1, prompts[:1], 0, quiet).paint(footage, 0, look.whole).gate
        if case["kind"] == "absent":
            mistaken.append((whole > 0.5).mean() > NOTICEABLE)
            continue
        gate = outline = np.zeros(look.size[::-1], np.uint8)
        with suppress(finder.NotFound):
            assert step.subject
            box = finder.find(look, step.subject)[0].box
            painting = Painter(model, 1, prompts, 0, quiet).paint(footage, 0, box)
            gate = carry.opening(painting.gate, painting.window, box, look.size)
            outline = (
                snapped if (snapped := carry.snapped(CloseUp.of(look.frame, box), gate, box)) is not None else outline
            )
        truth = resize(read(path.parent / case["masks"][0]).first()[..., 0], look.size)
        masks = {"the whole photo": 255 * (resize(whole, look.size) > 0.5), "a close view": gate, "snapped": outline}
        for name, mask in masks.items():
            scores[name].append(mask_iou(mask.astype(np.uint8), truth))
    for name, values in scores.items():
        (iou,), _ = paired_means(np.array(values)[:, None])
        print(f"{name:16}IoU {iou.value:.2f} ({iou.low:.2f} to {iou.high:.2f}) on {len(values)} cases")
    print(f"Alone, it edits {sum(mistaken)} of {len(mistaken)} photos that lack the object.")


if __name__ == "__main__":
    main()
