"""Scoring against the libraries called plainly, side by side.

python -m benchmarks.scoring [ms-ssim] [methods]

Models are warm, pictures are decoded beforehand, and captions are given.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import cv2
import numpy as np
import open_clip
import pytorch_msssim
import skimage.data
import torch
from PIL import Image
from torch.nn.functional import cosine_similarity
from transformers import AutoImageProcessor, AutoModel, AutoProcessor

from engine.media import Frame, Media, resize
from engine.models import hub
from eval.scoring import score_results

CAPTIONS = "an astronaut in an orange suit", "an astronaut in a blue suit"
KEYS = "ms_ssim", "clip_i", "clip_t", "clip_dir", "dino", "siglip_dir"


def race(plain: Callable[[], Any], ours: Callable[[], Any], rounds: int) -> tuple[float, float, float]:
    """The median seconds of each, taking turns after a warm-up, and the largest difference in their values."""
    difference = np.abs(np.subtract(plain(), ours())).max()
    times: list[list[float]] = [[], []]
    for _ in range(rounds):
        for work, seconds in zip((plain, ours), times, strict=True):
            start = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - start)
    return median(times[0]), median(times[1]), difference


def show(title: str, plain: float, ours: float, difference: float) -> None:
    print(
        f"{title:24}{plain * 1e3:7.0f} ms plain{ours * 1e3:7.0f} ms ours{plain / ours:6.1f}×  within {difference:.0e}"
    )


def plain_ms_ssim(before: list[Frame], after: list[Frame]) -> float:
    """On contiguous (frames, 3, H, W) floats, as torchvision's `to_tensor` gives them."""
    x, y = (torch.from_numpy(np.stack(frames)).permute(0, 3, 1, 2).contiguous() / 255 for frames in (before, after))
    return pytorch_msssim.ms_ssim(x, y, data_range=1).item()


def our_ms_ssim(before: list[Frame], after: list[Frame]) -> float | None:
    return score_results(Media.of(before), [Media.of(after)], metrics=["ms_ssim"]).scores[0]["ms_ssim"].value


class Plain:
    """Each model as its documentation loads it, and every pair from scratch."""

    def __init__(self) -> None:
        name = f"local-dir:{hub.fetch('clip')}"
        clip, _, self.prepare = open_clip.create_model_and_transforms(name)
        self.clip, self.tokenizer = clip.eval(), open_clip.get_tokenizer(name)
        dino, siglip = hub.fetch("image_embedder"), hub.fetch("recogniser")
        self.dino, self.siglip = AutoModel.from_pretrained(dino), AutoModel.from_pretrained(siglip)
        self.for_dino = AutoImageProcessor.from_pretrained(dino, size={"height": 224, "width": 224})
        self.for_siglip = AutoProcessor.from_pretrained(siglip)

    @torch.inference_mode()
    def score(self, before: Frame, after: Frame) -> list[float]:
        pair = [Image.fromarray(before), Image.fromarray(after)]
        pictures = self.clip.encode_image(torch.stack(list(map(self.prepare, pair))), normalize=True)
        texts = self.clip.encode_text(self.tokenizer(CAPTIONS), normalize=True)
        dino = self.dino(**self.for_dino(pair, return_tensors="pt")).pooler_output
        inputs = self.for_siglip(text=list(CAPTIONS), images=pair, padding="max_length", return_tensors="pt")
        siglip = self.siglip(**inputs)
        vectors = [
            tuple(pictures),
            (pictures[1], texts[1]),
            (pictures.diff(dim=0)[0], texts.diff(dim=0)[0]),
            tuple(dino),
            (siglip.image_embeds.diff(dim=0)[0], siglip.text_embeds.diff(dim=0)[0]),
        ]
        return [plain_ms_ssim([before], [after]), *(cosine_similarity(a, b, dim=0).item() for a, b in vectors)]


def race_ms_ssim(photo: Frame) -> None:
    for side, frames in (512, 1), (1024, 1), (512, 5):
        before = [np.roll(resize(photo, (side, side)), 4 * index, axis=1) for index in range(frames)]
        after = [cv2.GaussianBlur(frame, (0, 0), 2) for frame in before]
        rivals = partial(plain_ms_ssim, before, after), partial(our_ms_ssim, before, after)
        show(f"MS-SSIM, {frames} × {side} px", *race(*rivals, rounds=9))


def race_methods(photo: Frame) -> None:
    results = [photo[..., ::-1].copy(), cv2.GaussianBlur(photo, (0, 0), 2), photo // 2, np.roll(photo, 20, axis=1)]
    plain = Plain()

    def ours() -> list:
        media = [Media.of([frame]) for frame in (photo, *results)]
        scored = score_results(
            media[0], media[1:], source_caption=CAPTIONS[0], target_caption=CAPTIONS[1], metrics=KEYS
        )
        return [[scores[key].value for key in KEYS] for scores in scored.scores]

    show("Four methods, 512 px", *race(lambda: [plain.score(photo, result) for result in results], ours, rounds=3))


if __name__ == "__main__":
    races = {"ms-ssim": race_ms_ssim, "methods": race_methods}
    for name in sys.argv[1:] or races:
        races[name](skimage.data.astronaut())
