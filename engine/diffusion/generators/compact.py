"""The compact generator: how it is trained, saved and run."""

import math
from pathlib import Path

import torch
from pydantic import BaseModel
from safetensors.torch import load_file
from torch import Tensor, nn

from assets import ASSETS
from engine.diffusion.backbones.base import Text
from engine.diffusion.bases import Base
from engine.diffusion.cards import read_card, write_weights
from engine.diffusion.generators.base import Generator
from engine.diffusion.generators.compact_backbone import (
    GRID,
    CompactBackbone,
    GeneratorArchitecture,
    embed_phrases,
)
from engine.diffusion.generators.compact_codec import SCALE, BlockCodec
from engine.diffusion.objective import Clean
from engine.diffusion.sampler import shifted
from engine.diffusion.tensors import as_tensor
from engine.media import Media
from engine.models import loader

SHIPPED = ASSETS / "generator" / "generator.safetensors"

# Shares of the training examples.
_STILLS = 0.12  # whole batches of clips cut to their first frames, so that stills are not forgotten
_UNPROMPTED = 0.06
_FIRST_FRAME_GIVEN = 0.4
_ENDING_GIVEN = 0.12  # these are among those with a first frame


class GeneratorCard(BaseModel):
    format: int = 1
    architecture: GeneratorArchitecture
    steps: int


class GeneratingModel(nn.Module):
    def __init__(self, architecture: GeneratorArchitecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.codec = BlockCodec(architecture.decoder_width)
        self.backbone = CompactBackbone(architecture)

    def encode_examples(self, clips: list[Media], captions: list[str]) -> dict[str, Tensor]:
        pictures = as_tensor(clips)
        text = embed_phrases(captions, self.architecture.words)
        # The decoder learns from one frame of each clip. Which one follows from the caption, so that runs repeat.
        shown = torch.tensor([sum(caption.encode()) % pictures.shape[2] for caption in captions])
        frame = pictures[range(len(clips)), :, shown]
        return {"target": self.codec.encode(pictures), "shown": shown, "frame": frame, **text._asdict()}

    def forward(self, batch: dict[str, Tensor], generator: torch.Generator) -> dict[str, Tensor]:
        clips, text = batch["target"], Text(*(batch[part] for part in Text._fields))
        device = clips.device
        target = clips[:, :, :1] if torch.rand((), generator=generator) < _STILLS else clips
        sigma = _noise_levels(target, generator).to(device)
        noisy = torch.lerp(target, torch.randn(target.shape, generator=generator).to(device), sigma)
        prompted = (torch.rand(len(target), 1, 1, generator=generator) > _UNPROMPTED).to(device)
        estimate = self.backbone.predict(noisy, sigma, text._replace(states=text.states * prompted))
        # The root of each example's error, or those near pure noise, which cannot be known, would drown the rest.
        errors = (((estimate - target) / SCALE).square().flatten(1).mean(1) + 1e-5).sqrt()

        # Where little is in doubt the decoder gets the estimate, and so learns to mend the transformer's faults too.
        sure = sigma.amax((1, 2, 3, 4), keepdim=True) < 0.4
        latent = torch.cat([torch.where(sure, estimate.detach(), target), clips[:, :, target.shape[2] :]], dim=2)
        small = self.codec.half_size(latent)[range(len(latent)), :, batch["shown"]]
        frame = self.codec.enlarge(small)
        return {"clean": errors.mean(), "decoder": (frame - batch["frame"]).abs().mean()}

    def save(self, path: Path, steps: int) -> None:
        weights = {name: value.half() for name, value in self.state_dict().items()}
        write_weights(path, weights, GeneratorCard(architecture=self.architecture, steps=steps))


def _shift(tokens: int) -> float:
    """A shorter clip repeats itself less, so less noise hides as much of it."""
    return math.sqrt(tokens / math.prod(GRID))


def _noise_levels(target: Tensor, generator: torch.Generator) -> Tensor:
    """(B, 1, F, h, w). Some clips have a clean first frame, and some of those a cleaner part of the last one."""
    count, _, frames, rows, columns = target.shape
    offset, given, whole, strength = torch.rand(4, count, 1, 1, generator=generator)
    level = (torch.arange(count).view(-1, 1, 1) + offset) / count  # each batch covers the range evenly
    sigma = shifted((0.05 + level).clamp(max=1), _shift(frames * rows * columns))[:, None].repeat(
        1, frames, rows, columns
    )
    if frames > 1:
        sigma[:, 0] *= given >= _FIRST_FRAME_GIVEN
        patch = nn.functional.interpolate(
            torch.randn(count, 1, 3, 3, generator=generator), (rows, columns), mode="bilinear"
        )
        weight = torch.where(whole < 0.3, 2 * strength, 5 * patch[:, 0] - 1).clamp(0, 1)
        sigma[:, -1] *= 1 - weight * (given < _ENDING_GIVEN)
    return sigma[:, None]


class CompactGenerator(Generator):
    objective = Clean()
    patch = 1

    def __init__(self, base: Base, checkpoint: Path = SHIPPED) -> None:
        self.base, self._checkpoint = base, checkpoint
        self._architecture = read_card(checkpoint, GeneratorCard).architecture

    @property
    def backbone(self) -> CompactBackbone:
        return self._model.backbone

    @property
    def codec(self) -> BlockCodec:
        return self._model.codec

    def embed(self, texts: list[str]) -> Text:
        return embed_phrases(texts, self._architecture.words)

    def shift(self, tokens: int) -> float:
        return _shift(tokens)

    @property
    def _model(self) -> GeneratingModel:
        return loader.cached(self._checkpoint, self._load, version=self._checkpoint.stat().st_mtime_ns)

    def _load(self) -> GeneratingModel:
        with torch.random.fork_rng():
            model = GeneratingModel(self._architecture)
        model.load_state_dict(load_file(self._checkpoint))
        for layer in model.modules():
            if isinstance(layer, nn.Linear | nn.Conv2d | nn.Conv3d):
                layer.to(loader.dtype())  # once, where autocast would do it in every pass
        return model.to(loader.device()).eval().requires_grad_(False)
