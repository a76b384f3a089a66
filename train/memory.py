"""The memory that a recipe needs, by arithmetic, against what this machine has. Does not import torch."""

import json
import math
import os
import shutil
import subprocess
from dataclasses import dataclass
from typing import NamedTuple

import psutil
from safetensors import safe_open

from engine.diffusion.adapter_card import Adapter
from engine.diffusion.bases import Base, find_base
from engine.errors import Remedy, UserError
from engine.models import pipelines
from engine.settings import load_settings
from train.recipe import Recipe, Trains

# Bytes for each token and unit of width that one block holds at the peak of its backward pass, in bf16.
BLOCK_BYTES = 150
LORA_WIDTHS = 30  # a block's adapter has at most this many times rank × width weights
TRAINED_BYTES = 16  # a weight, its gradient and two moments, in fp32
RESERVE = 2e9  # the VAE, the device's own needs and fragmentation
COMPACT_BYTES, COMPACT_FRAME_BYTES = 1.5e9, 60e6
LESS_MEMORY = Remedy(
    "To need less, lower micro_batch, frames, clip_side or still_side with --set.",
    "To need less, lower “At once” under “Resume with changes”.",
)


class Anatomy(NamedTuple):
    parameters: float
    width: int
    blocks: int
    token_side: int  # in pixels


_PUBLISHED = {
    "wan": Anatomy(1.42e9, 1536, 30, 16),
    "wan-14b": Anatomy(14.29e9, 5120, 40, 16),
    "wan-5b": Anatomy(5.0e9, 3072, 30, 32),
    "hunyuan": Anatomy(12.82e9, 3072, 60, 16),
}


@dataclass(frozen=True)
class Memory:
    needed: float  # bytes on each device, at the peak of the largest stage
    least: float  # the part of that which no smaller batch, picture or clip would save
    free: float
    device: str  # the GPU's name, or "CPU"

    @property
    def fits(self) -> bool:
        return self.needed <= self.free


def trainable_base(name: str) -> Base:
    base = find_base(name)
    if base.family not in ("wan", "hunyuan"):
        raise UserError(f"An adapter cannot be trained on {base.name}. Use a folder, or {', '.join(_PUBLISHED)}.")
    return base


def anatomy(base: Base) -> Anatomy:
    """From its files where they are here."""
    folder = pipelines.local_folder(base) if base.name in _PUBLISHED else pipelines.require_folder(base)
    if folder is None:
        return _PUBLISHED[base.name]
    config, vae = (json.loads((folder / part / "config.json").read_bytes()) for part in ("transformer", "vae"))
    parameters = 0
    for path in pipelines.weight_files(folder / "transformer"):
        with safe_open(path, "numpy") as file:
            parameters += sum(math.prod(file.get_slice(name).get_shape()) for name in file.keys())  # noqa: SIM118
    width = config["num_attention_heads"] * config["attention_head_dim"]
    blocks = config["num_layers"] + config.get("num_single_layers", 0)
    return Anatomy(parameters, width, blocks, 2 * (vae.get("scale_factor_spatial") or 8))


def memory_for(recipe: Recipe, shards: int = 1) -> Memory:
    """`shards` is the number of processes among which FSDP divides the base."""
    least, working = _adapter(recipe, shards) if recipe.trains == Trains.ADAPTER else _compact(recipe)
    return Memory(least + working, least, *_free())


def check_ram(recipe: Recipe, processes: int) -> None:
    """Each of this machine's processes reads the whole base before its GPU gets any."""
    if recipe.trains == Trains.ADAPTER:
        size = 4 if load_settings().precision == "fp32" else 2
        needed = processes * size * anatomy(trainable_base(recipe.base)).parameters
        if needed > (free := psutil.virtual_memory().available):
            raise UserError(
                f"Loading the base takes {needed / 1e9:.1f} GB of RAM, and {free / 1e9:.1f} GB is free. "
                "Use fewer processes on this machine, or a smaller base."
            )


def _compact(recipe: Recipe) -> tuple[float, float]:
    frames = max(min(stage.batch * stage.frames, max(recipe.micro_batch, stage.frames)) for stage in recipe.stages)
    return COMPACT_BYTES, COMPACT_FRAME_BYTES * frames


def _adapter(recipe: Recipe, shards: int) -> tuple[float, float]:
    body, adapter = anatomy(trainable_base(recipe.base)), recipe.model_table(Adapter)
    precision = 2 if load_settings().precision == "fp32" else 1
    trained = LORA_WIDTHS * adapter.rank * body.width * body.blocks
    weights = 2 * precision * body.parameters / shards + TRAINED_BYTES * trained

    def pixels(side: int, frames: int, batch: int) -> int:
        latent_frames = 1 + (frames - 1) // 4
        return side**2 * latent_frames * max(1, min(batch, recipe.micro_batch // latent_frames))

    stills = [pixels(recipe.still_side, 1, stage.batch) for stage in recipe.stages]
    clips = [pixels(recipe.clip_side, stage.frames, stage.batch) for stage in recipe.stages if stage.frames > 1]
    values = max(stills + clips) / body.token_side**2 * body.width  # in the target's tokens, between two blocks
    doubled = {"early-drop": adapter.drop_after, "channels": 0, "throughout": body.blocks}[adapter.conditioning]
    kept = (body.blocks + doubled) * (2 if recipe.checkpointing else BLOCK_BYTES)
    return weights, precision * values * (kept + (2 if doubled else 1) * BLOCK_BYTES) + RESERVE


def _free() -> tuple[float, str]:
    """Asks the driver's tool, since asking torch would take some of the GPU's memory for good."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    if load_settings().device in ("auto", "cuda") and visible and shutil.which("nvidia-smi"):
        query = ["nvidia-smi", f"--id={visible}", "--query-gpu=memory.free,name", "--format=csv,noheader,nounits"]
        mebibytes, _, name = subprocess.run(query, capture_output=True, text=True).stdout.partition(",")
        if mebibytes.strip().isdigit():
            return int(mebibytes) << 20, name.strip()
    return psutil.virtual_memory().available, "CPU"
