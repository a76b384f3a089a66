"""A full-size generator, from the folder of its diffusers pipeline."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

import diffusers
import torch
from diffusers.hooks import apply_group_offloading
from diffusers.pipelines.flux.pipeline_flux import calculate_shift
from safetensors import SafetensorError
from torch import Tensor, nn

from engine.diffusion.backbones.base import Backbone, Text
from engine.diffusion.backbones.flux import FluxBackbone
from engine.diffusion.backbones.hunyuan import HunyuanBackbone
from engine.diffusion.backbones.hunyuan15 import Hunyuan15Backbone
from engine.diffusion.backbones.wan import WanBackbone
from engine.diffusion.bases import Base
from engine.diffusion.generators.base import Generator
from engine.diffusion.generators.vae import VaeCodec
from engine.diffusion.objective import Velocity
from engine.errors import ModelUnavailable, UserError
from engine.models import loader, memory, pipelines
from engine.progress import announce

T = TypeVar("T")

BACKBONES: dict[str, type[Backbone]] = {
    "wan": WanBackbone,
    "hunyuan": HunyuanBackbone,
    "hunyuan15": Hunyuan15Backbone,
    "flux": FluxBackbone,
}
_TEXTS_AT_ONCE = 8
_TEXT_WORKING_GIGABYTES = 2

diffusers.logging.set_verbosity_error()
diffusers.logging.disable_progress_bar()


class Pretrained(Generator):
    objective = Velocity()

    def __init__(self, base: Base) -> None:
        self.base, self.folder = base, pipelines.require_folder(base)
        self._backbone_class = BACKBONES[base.family]
        with self._reading():
            self._schedule = self.config("scheduler", "scheduler_config.json")
            patch = self.config("transformer").get("patch_size", 2)
        self.patch = 2 if base.family == "flux" else patch[-1] if isinstance(patch, list) else patch

    def config(self, part: str, file: str = "config.json") -> dict[str, Any]:
        return json.loads((self.folder / part / file).read_bytes())

    @property
    def backbone(self) -> Backbone:
        return self.large("transformer", ["transformer"], lambda: self.place(self.new_backbone(), ["transformer"]))

    @property
    def codec(self) -> VaeCodec:
        with self._reading():
            return loader.cached(
                (self.folder, "vae"), lambda: VaeCodec(self.folder / "vae", self.config("vae")["_class_name"])
            )

    @torch.no_grad()
    def embed(self, texts: list[str]) -> Text:
        encoders = [part for part in pipelines.components(self.folder) if part.startswith("text_encoder")]
        pipeline = self.large("text encoder", encoders, lambda: self._text_pipeline(encoders))
        chunks = (texts[start : start + _TEXTS_AT_ONCE] for start in range(0, len(texts), _TEXTS_AT_ONCE))
        parts = (self._backbone_class.embed_text(pipeline, chunk).rows(slice(None)) for chunk in chunks)
        return Text.joined([part.to(torch.device("cpu"), loader.dtype()) for part in parts])

    def shift(self, tokens: int) -> float:
        schedule = self._schedule
        if schedule.get("use_dynamic_shifting"):
            keys = "base_image_seq_len", "max_image_seq_len", "base_shift", "max_shift"
            return math.exp(calculate_shift(tokens, *(schedule[key] for key in keys)))
        return schedule["flow_shift" if self._is_multistep else "shift"]

    def scheduler(self, steps: int, latent: Tensor) -> Any:
        if not self._is_multistep:
            return self.euler(steps, latent)
        scheduler = diffusers.UniPCMultistepScheduler.from_config(self._schedule)
        scheduler.set_timesteps(steps, latent.device)
        return scheduler

    def new_backbone(self) -> Backbone:
        """A frozen copy of the caller's own, on the CPU."""
        with self._reading():
            # The precision is set while loading: casting afterwards would also lower what must stay in fp32.
            transformer = self._backbone_class.transformer_class.from_pretrained(
                self.folder / "transformer", dtype=loader.dtype(), use_safetensors=True
            )
        return self._backbone_class(transformer.eval().requires_grad_(False))

    def weight_bytes(self, parts: list[str]) -> int:
        with self._reading():
            return sum(memory.loaded_bytes(self.folder, dict.fromkeys(parts, loader.dtype())))

    def large(self, role: str, parts: list[str], build: Callable[[], T], version: object = None) -> T:
        """What `build` makes of those parts, once. Other large models stay only if there is room for all."""

        def fits() -> bool:
            free = memory.free_gpu(loader.device())
            needed = self._needed(parts, self.base.working_gigabytes)  # whichever of them runs
            return needed <= (memory.free_ram() if free is None else free)

        def load() -> T:
            announce(f"Loading the {role} of {self.base.name}")
            self._require_memory(parts)
            with self._reading():
                return build()

        return loader.cached((self.folder, role), load, large=True, version=version, fits=fits)

    def place(self, module: Any, parts: list[str]) -> Any:
        """On the device; or, if it is too large for that, streamed to it a layer at a time."""
        device, free = loader.device(), memory.free_gpu(loader.device())
        if free is None or self._needed(parts) <= free:
            return nn.Module.to(module, device)
        # Without `low_cpu_mem_usage`, each layer would also be copied back after use.
        streamed = getattr(module, "transformer", module)
        apply_group_offloading(streamed, device, offload_type="leaf_level", low_cpu_mem_usage=True)
        return module

    @property
    def _is_multistep(self) -> bool:
        return self._schedule["_class_name"] == "UniPCMultistepScheduler"

    def _needed(self, parts: list[str], working_gigabytes: float | None = None) -> float:
        """Bytes for the weights and for a run. A model far smaller than its row's needs less room to work."""
        weights = self.weight_bytes(parts)
        own = self.base.working_gigabytes if "transformer" in parts else _TEXT_WORKING_GIGABYTES
        return weights + min((working_gigabytes or own) * 1e9, 3 * weights)

    def _require_memory(self, parts: list[str]) -> None:
        weights = self.weight_bytes(parts)
        row = replace(self.base, working_gigabytes=(self._needed(parts) - weights) / 1e9)
        # Weights pass through RAM on their way to a GPU, so room there does not count.
        memory.choose_offload(row, [weights], memory.free_ram(), 0 if loader.device().type == "cuda" else None)

    def _text_pipeline(self, encoders: list[str]) -> Any:
        """The stock pipeline with nothing but its text encoders, so that prompts are prepared as upstream does."""
        others = [part for part in pipelines.components(self.folder) if not part.startswith(("text_", "tokenizer"))]
        pipeline = self._backbone_class.text_pipeline_class.from_pretrained(
            self.folder,
            **dict.fromkeys(others) | self._backbone_class.text_pipeline_parts(self.folder),
            dtype=loader.dtype(),
            use_safetensors=True,
            trust_remote_code=False,
            local_files_only=True,
        )
        for part in encoders:
            self.place(getattr(pipeline, part), [part])
        return pipeline

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except (OSError, SafetensorError, ValueError) as error:
            raise ModelUnavailable(f"{self.folder} cannot be loaded: {str(error).splitlines()[0]}") from error
