"""From one source's prompts to packed pairs. This is a worker's whole task, and needs no store."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import torch

from engine.diffusion.backbones.base import Text
from engine.diffusion.bases import licence_of_derived
from engine.diffusion.generators.base import open_generator
from engine.diffusion.mixing import sample_mixed
from engine.errors import Cancelled, ModelUnavailable, UserError, in_words
from engine.media import Media, Size
from engine.models import loader
from engine.models.pipelines import location
from synth.collage.sizes import draw_format
from synth.generate import measures
from synth.generate.plan import Sampling, public_name
from synth.generate.prompts import Prompt, Source
from synth.generate.upscaling import Upscaler
from synth.pair import Origin, Pair
from synth.store import Entry, pack
from synth.store.packing import CannotWrite

_STOP_EVERY_PAIR = Cancelled, CannotWrite, ModelUnavailable


@dataclass(frozen=True)
class Task:
    source: Source
    places: tuple[int, ...]  # of its prompts, in the series
    upcoming: tuple[str, ...]  # its own captions and its neighbours', which are embedded together


class Renderer:
    """The text encoder and the transformer take turns, once for each stretch of upcoming captions."""

    def __init__(self, sampling: Sampling) -> None:
        self._sampling, self._generator = sampling, open_generator(sampling.generator)
        self._upscale: Callable[[Media], Media] = (
            Upscaler(sampling.upscaler) if sampling.upscaler else lambda clip: clip
        )
        self._embedded: dict[str, Text] = {}

    def render(self, task: Task, scratch: Path, on_step: Callable[[], None] = lambda: None) -> list[Entry | str]:
        """For each prompt, its pair in a new folder, or why it could not be made."""
        source = task.source
        try:
            latents, frames, origin = loader.within_memory(
                "The generator", "a smaller size or fewer frames", lambda: self._sampled(task, on_step)
            )
            before = self._decoded(latents[0], frames)
        except _STOP_EVERY_PAIR:
            raise
        except Exception as error:
            return [in_words(error)] * len(source.prompts)

        def packed(prompt: Prompt, latent: torch.Tensor) -> Entry | str:
            try:
                on_step()
                after = self._decoded(latent, frames)
                mask, name = measures.mask_between(before, after), prompt.truth.name if prompt.truth else ""
                pair = Pair(
                    before, after, mask, prompt.instruction, prompt.kind, name, source.caption, prompt.caption, origin
                )
                scores = measures.scores_of(before, after, mask, prompt.truth)
                return replace(pack(pair, scratch / uuid.uuid4().hex), scores=scores)
            except _STOP_EVERY_PAIR:
                raise
            except Exception as error:
                return in_words(error)

        return list(map(packed, source.prompts, latents[1:]))

    def _sampled(self, task: Task, on_step: Callable[[], None]) -> tuple[torch.Tensor, int, Origin]:
        sampling, generator, source = self._sampling, self._generator, task.source
        text = self._text([*source.captions, ""], task.upcoming)
        rng = Random(f"noise {sampling.seed} {source.number}")
        seed, (size, frames) = rng.getrandbits(48), draw_format(rng, sampling.clips)
        frames = sampling.frames or frames
        noise = generator.noise(seed, _rounded(sampling.size or size, generator.multiple), frames)
        layers = min(sampling.layers, len(generator.backbone.blocks))
        on_step()
        depths, steps, guidance = [layers] * len(source.prompts), sampling.steps, sampling.guidance
        latents = sample_mixed(
            generator, text.rows(slice(-1)), text.rows([-1]), noise, depths, steps, guidance, on_step
        )
        return latents, frames, self._origin(source, seed, layers)

    def _origin(self, source: Source, noise: int, layers: int) -> Origin:
        sampling, base = self._sampling, self._generator.base
        settings: dict[str, object] = {"noise": noise, "layers": layers, "writer": sampling.writer}
        settings |= {"steps": sampling.steps, "guidance": sampling.guidance}
        if sampling.upscaler:
            settings["upscaler"] = sampling.upscaler.name
        licence = base.licence
        if location(base) != base.hub_id:  # the settings name other weights
            settings["weights"], licence = public_name(location(base)), licence_of_derived(base)
        return Origin(public_name(base.name), licence, (sampling.seed, source.number), settings=settings)

    def _text(self, captions: list[str], upcoming: tuple[str, ...]) -> Text:
        if not self._embedded.keys() >= set(captions):
            self._embedded, texts = {}, ["", *upcoming]
            embedded = self._generator.embed(texts)
            self._embedded = {text: embedded.rows(slice(row, row + 1)) for row, text in enumerate(texts)}
        return Text.joined([self._embedded[caption] for caption in captions])

    def _decoded(self, latent: torch.Tensor, frames: int) -> Media:
        if not latent.isfinite().all():
            raise UserError("The generator gave numbers that are not finite.")
        return self._upscale(self._generator.decode(latent[None], frames)[0])


def _rounded(size: Size, multiple: int) -> Size:
    width, height = (max(1, round(side / multiple)) * multiple for side in size)
    return width, height
