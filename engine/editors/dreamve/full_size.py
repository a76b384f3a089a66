"""The trained editor at full size: a run's adapter on its pretrained base."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from torch import Tensor

from engine.diffusion.adapter import AdaptedModel, load_adapter
from engine.diffusion.adapter_card import AdapterCard
from engine.diffusion.backbones.base import Text
from engine.diffusion.bases import find_base
from engine.diffusion.cards import read_card
from engine.diffusion.generators.pretrained import Pretrained
from engine.diffusion.sampler import Guide
from engine.editors.base import Provenance, Request, Result
from engine.editors.latents import canvas_for, edit_in_latents
from engine.editors.redrawing import within_memory
from engine.errors import Refusal
from engine.models import pipelines
from engine.progress import Progress
from engine.settings import load_settings

_SHORTEST_WINDOW = 17  # frames, for an adapter that saw only stills or very short clips


@dataclass(frozen=True)
class FullSize:
    name: str
    path: Path
    text: Text | None = None  # the instruction and "", once prepared

    def prepared(self, request: Request, progress: Progress) -> "FullSize":
        base = Pretrained(find_base(read_card(self.path, AdapterCard).base))
        return replace(self, text=_embedded(base, request))

    def edit(self, request: Request, progress: Progress) -> Result:
        if request.reference is not None:
            raise Refusal(f"{self.name} cannot use a reference picture. Leave it out, or use layers.")
        return within_memory(self.name, request.media, lambda: self._edit(request, progress))

    def _edit(self, request: Request, progress: Progress) -> Result:
        source, card = request.media, read_card(self.path, AdapterCard)
        base = Pretrained(find_base(card.base))
        text = self.text or _embedded(base, request)
        model = self._model(base, card)
        canvas = canvas_for(request, base, card.still_area if source.is_still else card.clip_area)

        def edit(latent: Tensor, guide: Guide, on_step: Callable[[], None]) -> Tensor:
            return model.edited(latent, text.rows([0]), text.rows([1]), request.seed, on_step, guide)

        window, steps = max(card.frames, _SHORTEST_WINDOW), card.adapter.sampling_steps
        media, region = edit_in_latents(source, canvas, base, window, steps, edit, progress)
        settings = {
            "conditioning": card.adapter.conditioning,
            "steps": steps,
            "guidance": model.guidance,
            "size": canvas.size,
            "trained_steps": card.steps,
            **load_settings().speed.model_dump(),
        }
        return Result(media, region, Provenance(self.name, (self.name, pipelines.location(base.base)), 0, settings))

    def _model(self, base: Pretrained, card: AdapterCard) -> AdaptedModel:
        speed, status = load_settings().speed, self.path.stat()

        def build() -> AdaptedModel:
            model = load_adapter(self.path, card, base)
            base.place(model.backbone, ["transformer"])
            model.speed_up(speed)
            return model

        # A run that is still training rewrites its file.
        return base.large("adapter", ["transformer"], build, version=(self.path, status.st_mtime_ns, speed))


def _embedded(base: Pretrained, request: Request) -> Text:
    return base.embed([request.instruction, ""])
