"""Early drop against the other conditionings, and a whole edit against `inversion`, at Wan 1.3B's real width.

python -m benchmarks.full_size [step | edit] [--whole]

Weights are random. A GPU runs the whole model, and so does --whole. A CPU runs the cut-down one below.
"""

import argparse
import os
import string
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import diffusers
import numpy as np
import torch
import transformers
from skimage import data

from engine import workspace
from engine.diffusion.adapter import AdaptedModel, fingerprint, save_adapter
from engine.diffusion.adapter_card import Adapter, AdapterCard
from engine.diffusion.bases import find_base
from engine.diffusion.generators.pretrained import Pretrained
from engine.editors.base import Editor, Request
from engine.editors.inversion import Inversion
from engine.editors.registry import find_editor, run_editor
from engine.geometry import Box, Selection
from engine.media import Media, resize
from engine.models import loader
from engine.progress import Progress

SIDE, FRAMES = 416, 33
TARGETS = {"keeping the source throughout": 2.0, "inversion": 2.2, "inversion, with the region crop": 4.4}


@dataclass(frozen=True)
class Scale:
    blocks: int
    drop_after: int
    steps: int
    edited_frames: int
    vae_width: int
    warm_up: bool


WHOLE = Scale(blocks=30, drop_after=4, steps=30, edited_frames=FRAMES, vae_width=96, warm_up=True)
# One block in seven sees the source, a little more than 4 in 30. The VAE keeps about its share of an edit's work.
CUT_DOWN = Scale(blocks=7, drop_after=1, steps=6, edited_frames=1, vae_width=20, warm_up=False)


def save_random_wan(folder: Path, scale: Scale) -> Pretrained:
    """The text encoder is a token one: both editors run it once, which is nothing beside their steps."""
    pieces = ["<pad>", "</s>", "<unk>", "▁", *string.ascii_lowercase]
    text = transformers.UMT5Config(vocab_size=len(pieces), d_model=4096, d_kv=8, d_ff=8, num_layers=1, num_heads=1)
    transformer = diffusers.WanTransformer3DModel(num_attention_heads=12, ffn_dim=8960, num_layers=scale.blocks)
    diffusers.WanPipeline(
        scheduler=diffusers.UniPCMultistepScheduler(
            prediction_type="flow_prediction", use_flow_sigmas=True, flow_shift=3.0
        ),
        vae=diffusers.AutoencoderKLWan(base_dim=scale.vae_width),
        text_encoder=transformers.UMT5EncoderModel(text),
        tokenizer=transformers.T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=0),
        transformer=transformer,
    ).save_pretrained(folder)
    return Pretrained(find_base(str(folder)))


def seconds(work: Callable[[], object], warm_up: bool) -> float:
    for _ in range(1 + warm_up):
        start = time.perf_counter()
        work()
        if torch.accelerator.is_available():
            torch.accelerator.synchronize()
    return time.perf_counter() - start


@torch.no_grad()
def step_seconds(base: Pretrained, scale: Scale, conditioning: str) -> float:
    adapter = Adapter.model_validate({"conditioning": conditioning, "drop_after": scale.drop_after})
    model = AdaptedModel(base, adapter).for_editing().to(loader.device())
    noisy, source = (base.noise(seed, (SIDE, SIDE), FRAMES) for seed in range(2))
    text, sigma = base.embed(["add a hat"]), noisy.new_tensor([0.7])
    model.predict(noisy[:, :, :1], sigma, text, 1, source[:, :, :1])  # reads the weights into memory
    return seconds(lambda: model.predict(noisy, sigma, text, 1, source), scale.warm_up)


def compare_steps(base: Pretrained, scale: Scale) -> dict[str, float]:
    early, throughout, channels = (step_seconds(base, scale, one) for one in ("early-drop", "throughout", "channels"))
    print(f"A step on {FRAMES} frames at {SIDE} px: early drop {early:.2f} s, throughout {throughout:.2f} s, ", end="")
    print(f"channels {channels:.2f} s (early drop takes {early / channels:.2f}× that)")
    return {"keeping the source throughout": throughout / early}


def compare_edits(base: Pretrained, scale: Scale) -> dict[str, float]:
    adapter = Adapter(drop_after=scale.drop_after, sampling_steps=scale.steps)
    areas = {"still_area": SIDE**2, "clip_area": SIDE**2, "frames": FRAMES, "steps": 0}
    card = AdapterCard(base=base.base.name, base_fingerprint=fingerprint(base), adapter=adapter, **areas)
    save_adapter(AdaptedModel(base, adapter).learned(), card, workspace.run_checkpoint("random"))
    picture = resize(np.asarray(data.astronaut()), (SIDE, SIDE))
    source = Media.of([picture] * scale.edited_frames)
    half = Selection((), Box(SIDE // 4, SIDE // 4, 3 * SIDE // 4, 3 * SIDE // 4))

    def timed(editor: Editor, selection: Selection | None = None) -> float:
        request = Request(source, "add a hat", selection=selection, source_caption="a", target_caption="a hat")
        return seconds(lambda: list(run_editor(editor, request, Progress()).media.frames()), scale.warm_up)

    ours = find_editor("dreamve:random")
    timed(ours, Selection((), Box(0, 0, 8, 8)))  # loads the models
    whole, cropped = timed(ours), timed(ours, half)
    base.backbone.predict(base.noise(0, (16, 16), 1), torch.ones(1, device=loader.device()), base.embed([""]))
    with patch("engine.editors.inversion._LARGEST_AREA", SIDE**2):  # the same tokens as ours
        inversion = timed(Inversion("inversion", base, scale.steps))
    print(f"An edit of {len(source)} frame(s) at {SIDE} px in {scale.steps} steps: dreamve {whole:.1f} s, ", end="")
    print(f"with the region crop {cropped:.1f} s, inversion {inversion:.1f} s")
    return {"inversion": inversion / whole, "inversion, with the region crop": inversion / cropped}


def main() -> None:
    parts = {"step": compare_steps, "edit": compare_edits}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--whole", action="store_true")
    arguments = parser.parse_args()
    ratios: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DREAMVE_HOME"] = scratch
        scale = WHOLE if arguments.whole or loader.device().type == "cuda" else CUT_DOWN
        print(f"{loader.device()}, {loader.dtype()}, {scale}")
        base = save_random_wan(Path(scratch) / "wan", scale)
        for name in [arguments.part] if arguments.part else parts:
            ratios |= parts[name](base, scale)
    for name, ratio in ratios.items():
        print(f"{ratio:.2f}× as fast as {name} (target {TARGETS[name]})")
    sys.exit(any(ratio < TARGETS[name] for name, ratio in ratios.items()))


if __name__ == "__main__":
    main()
