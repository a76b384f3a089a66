"""A tiny checkpoint goes through a shipped recipe's four stages, and its edits are held against the pairs."""

from pathlib import Path
from typing import NamedTuple

import diffusers
import numpy as np
import torch

from engine.diffusion.bases import find_base
from engine.diffusion.generators.pretrained import Pretrained
from engine.diffusion.tensors import as_tensor
from engine.media import Media, read
from synth.pair import Pair
from synth.store import Store
from tests.diffusion.tiny import save_tiny

SIDE = 32
STILLS = [((30, 60, 200), 1), ((220, 40, 40), 1)]
CLIPS = [((40, 210, 50), 5), ((220, 30, 200), 5)]
EDITS = {"make a negative": lambda pixels: 255 - pixels, "turn the hue": lambda pixels: np.roll(pixels, 1, axis=-1)}


class Outcome(NamedTuple):
    """The result's mean distance, in levels of 255, from what the VAE makes of each picture."""

    pair: Pair
    result: Media
    target: float
    source: float
    other_targets: float  # the nearest of those of the same length


def pairs_of(sources):
    """Each source, given as a colour and a number of frames, with each edit."""
    pairs = []
    for colour, frames in sources:
        source = np.full((frames, SIDE, SIDE, 3), colour, np.uint8)
        for instruction, edit in EDITS.items():
            sides = source, edit(source), np.full(source.shape[:3], 255, np.uint8)
            pairs.append(Pair(*(Media.of(list(side), 16) for side in sides), instruction, "style"))
    return pairs


def checkpoint_for(name, folder):
    """A tiny pipeline on disk that LoRA alone can teach a few pairs. It has seen none of them."""
    save_tiny(name, folder)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        _transformer(name, folder / "transformer").save_pretrained(folder / "transformer")
        _fitted_vae(name, folder / "vae").save_pretrained(folder / "vae")
    return folder


def _transformer(name, folder):
    if name == "wan":
        kind, shape = diffusers.WanTransformer3DModel, {"num_layers": 2, "ffn_dim": 128}
    else:
        kind = diffusers.HunyuanVideoTransformer3DModel
        shape = {"num_layers": 1, "rope_axes_dim": (8, 12, 12)}
    model = kind.from_config(kind.load_config(folder), attention_head_dim=32, rope_theta=16, **shape)
    # LoRA leaves the output layer alone, and a fresh one is too small to reach a velocity.
    torch.nn.init.orthogonal_(model.proj_out.weight, gain=2)
    for block in model.blocks if name == "wan" else []:
        block.scale_shift_table.data[:, [2, 5]] = 1  # the gates, which LoRA cannot open either
    return model


@torch.no_grad()
def _fitted_vae(name, folder):
    """A random one reproduces nothing. This one reproduces flat colours, from latents of unit variance."""
    if name == "wan":
        kind, shape = diffusers.AutoencoderKLWan, {"base_dim": 16}
    else:
        kind, shape = diffusers.AutoencoderKLHunyuanVideo, {"block_out_channels": (16,) * 4, "norm_num_groups": 1}
    vae = kind.from_config(kind.load_config(folder), **shape)
    for part, layer in vae.named_modules():
        if isinstance(layer, torch.nn.Conv2d | torch.nn.Conv3d):
            _make_pointwise(part, layer)

    colours = 2 * torch.rand(128, 3) - 1
    latents = vae.encode(colours[..., None, None, None].expand(-1, -1, 1, 8, 8)).latent_dist.mode()
    if name == "wan":
        vae.register_to_config(
            latents_mean=latents.mean(0).ravel().tolist(), latents_std=latents.std(0).ravel().tolist()
        )
    else:
        vae.quant_conv.bias[: latents.shape[1]] -= latents.mean(0).ravel()
        latents = latents - latents.mean(0)
        vae.register_to_config(scaling_factor=1 / latents.std().item())

    # The last layer, by least squares. The noise keeps it from magnifying a latent's small errors.
    features, last = [], getattr(vae.decoder.conv_out, "conv", vae.decoder.conv_out)
    with vae.decoder.conv_out.register_forward_pre_hook(lambda _, inputs: features.append(inputs[0][:, :, 0, 0, 0])):
        vae.decode(latents + 0.2 * latents.std(0) * torch.randn(*latents.shape[:3], 2, 2))
    fit = torch.linalg.lstsq(
        torch.nn.functional.pad(features[0], (0, 1), value=1), colours, 1e-2, driver="gelsd"
    ).solution
    last.weight[:, :, -1, 1, 1], last.bias[:] = fit[:-1].T, fit[-1]
    return vae


def _make_pointwise(part, layer):
    """The first and last convolutions mix channels, residual branches add nothing, and the rest copy their input."""
    outputs, inputs, *kernel = layer.weight.shape
    here = (*[-1] * (len(kernel) - 2), kernel[-2] // 2, kernel[-1] // 2)  # time is causal
    mixing = torch.eye(inputs)[torch.arange(outputs) % inputs]
    layer.weight.zero_()
    layer.bias.zero_()
    if "conv_in" in part or "conv_out" in part:
        torch.nn.init.orthogonal_(mixing)
        layer.bias.normal_(0, 0.5 * ("conv_in" in part))  # or a norm would lose the colour's strength
    if not part.endswith((".conv2", ".conv2.conv", ".proj")):
        layer.weight[(..., *here)] = mixing


def overfit(dreamve, name, base, pairs, steps, **settings):
    """`dreamve` runs a command line. The workspace gains a dataset and a run, both called `name`."""
    dataset = Store().create(name)
    stored = [dataset.get(dataset.add(pair)) for pair in pairs]
    small = {"live": "false", "still_side": SIDE, "clip_side": SIDE, "frames": 5, "checkpointing": "false"}
    small |= {"batch": 16, "rate": 1e-2, "final_rate": 0, "model.rank": 16, "model.alpha": 16, "model.drop_after": 1}
    small |= {"validation_examples": 0, "save_every": steps}
    small |= {"micro_batch": 64, "model.guidance": 1, "model.prompt_dropout": 0, "model.sampling_steps": 4}
    options = [word for key, value in (small | settings).items() for word in ("--set", f"{key}={value}")]
    dreamve("train", name, "--base", base, "--data", name, "--steps", steps, *options)

    generator = Pretrained(find_base(str(base)))

    def distance(result, media):
        rebuilt = generator.codec.decode(generator.codec.encode(as_tensor([media]))).clamp(0, 1).cpu()
        return 255 * (as_tensor([result]) - rebuilt).abs().mean().item()

    outcomes = []
    for pair, entry in zip(pairs, stored, strict=True):
        output = Path(base).with_name(f"{name}-{entry.number}{entry.files.source.suffix}")
        dreamve("edit", entry.files.source, pair.instruction, "-o", output, "--editor", f"dreamve:{name}")
        result = read(output)
        others = [distance(result, p.target) for p in pairs if p is not pair and len(p.target) == len(result)]
        outcomes.append(
            Outcome(pair, result, distance(result, pair.target), distance(result, pair.source), min(others))
        )
    return outcomes
