"""How well each route finds the support: IoU with the true mask, on collage pairs.

python -m benchmarks.supports [--count N] [--seed N]

The pairs come from the workspace's material library. Use photos that the compact editor was not trained on.
"""

import argparse
from collections import defaultdict

import cv2
import numpy as np

from engine.animation.attention import compact_attention
from engine.animation.support import from_attention, from_difference
from engine.diffusion.checkpoint import load_checkpoint
from engine.editors.dreamve.editor import SHIPPED
from engine.editors.dreamve.prompt import prompts_for
from engine.errors import Refusal
from engine.geometry import mask_iou
from engine.language.steps import Kind
from engine.language.understand import understand
from engine.media import Frame, Media
from eval.compare.statistics import paired_means
from studio.api import edit
from synth.collage.pairs import Collages, Mix
from synth.materials.library import Library

SIZE = 448, 336


def resaved(frame: Frame) -> Frame:
    """As an endpoint comes back from another tool."""
    return cv2.imdecode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], cv2.IMREAD_COLOR)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    model, card = load_checkpoint(SHIPPED)
    collages = Collages(Library(), Mix(kinds={Kind.RECOLOUR: 1}))
    scores, beyond, refused = defaultdict(list), 0, 0
    for index in range(options.count):
        pair = collages.pair(options.seed, index, size=SIZE)
        picture, truth = pair.source.first(), pair.mask.first()
        try:
            prompt, *_ = prompts_for(understand(pair.instruction)[0], card, "dreamve")
        except Refusal:
            beyond += 1
            continue
        try:
            region = edit(Media.of([picture]), pair.instruction, "dreamve").region.first()
        except Refusal:
            refused += 1
            region = np.zeros_like(truth)
        masks = {
            "dreamve's attention": from_attention(compact_attention(model, picture, prompt, 0), SIZE).mask,
            "dreamve's region": (region > 0).astype(np.uint8) * 255,
            "difference from the true target": from_difference(picture, resaved(pair.target.first())).mask,
            "the whole frame": np.full_like(truth, 255),
        }
        for route, mask in masks.items():
            scores[route].append((mask_iou(mask, truth), mask.mean() / 255, mask[truth > 0].mean() / 255))
    print(
        f"{options.count - beyond} recolouring pairs; {beyond} more name a thing or colour that dreamve does not know."
    )
    print(f"It refused {refused}, whose region counts as empty.")
    for route, rows in scores.items():
        (iou, share, recall), _ = paired_means(np.array(rows))
        print(f"{route:34}IoU {iou.value:.2f} ({iou.low:.2f} to {iou.high:.2f}); ", end="")
        print(f"covers {share.value:.0%} of the frame and {recall.value:.0%} of the true mask")


if __name__ == "__main__":
    main()
