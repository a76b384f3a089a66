"""The paper's training-free baseline: run the source back to its noise, then generate the target caption from that."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from torch import Tensor

from engine.diffusion.backbones.base import Text
from engine.diffusion.generators.base import Generator
from engine.diffusion.inversion import follow_flow
from engine.diffusion.sampler import Guide
from engine.editors.base import Provenance, Request, Result
from engine.editors.latents import canvas_for, edit_in_latents
from engine.editors.redrawing import within_memory
from engine.editors.steps import requested_steps
from engine.errors import Refusal
from engine.language.captions import after_edit, caption_of
from engine.media import flatten, frames_at
from engine.models import pipelines
from engine.progress import Progress

GUIDANCE = 2.0  # more pulls the result away from the source
MOST_STEPS = 30  # each way
_LARGEST_AREA = 832 * 480
_LONGEST_WINDOW = 81


@dataclass(frozen=True)
class Inversion:
    name: str
    generator: Generator
    steps: int = MOST_STEPS
    words: tuple[str, str, Text] | None = None  # once prepared

    def prepared(self, request: Request, progress: Progress) -> "Inversion":
        return replace(self, words=self._words(request, progress))

    def _words(self, request: Request, progress: Progress) -> tuple[str, str, Text]:
        before, after = _captions(request, progress)
        return before, after, self.generator.embed([before, after, ""])

    def edit(self, request: Request, progress: Progress) -> Result:
        base = self.generator.base
        if request.reference is not None:
            raise Refusal(f"{self.name} cannot use a reference picture. Leave it out, or use layers.")
        if base.frames == 1 and not request.media.is_still:
            raise Refusal(f"{base.name} makes stills only. For a clip, use inversion:wan.")
        return within_memory(self.name, request.media, lambda: self._edit(request, progress))

    def _edit(self, request: Request, progress: Progress) -> Result:
        generator, base = self.generator, self.generator.base
        before, after, text = self.words or self._words(request, progress)
        toward_noise = generator.denoiser(text.rows([0]), None, 1)
        toward_target = generator.denoiser(text.rows([1]), text.rows([2]), GUIDANCE)
        steps = min(self.steps, base.steps)

        def edit(latent: Tensor, guide: Guide, on_step: Callable[[], None]) -> Tensor:
            sigmas = generator.euler(steps, latent).sigmas
            noise = follow_flow(toward_noise, latent, sigmas.flip(0), on_step)
            return follow_flow(guide(toward_target), noise, sigmas, on_step)

        canvas = canvas_for(request, generator, min(base.area, _LARGEST_AREA))
        window = min(base.frames, _LONGEST_WINDOW)
        media, region = edit_in_latents(request.media, canvas, generator, window, 2 * steps, edit, progress)
        settings = {"source_caption": before, "target_caption": after, "steps": steps, "guidance": GUIDANCE}
        provenance = Provenance(self.name, (pipelines.location(base),), settings=settings | {"size": canvas.size})
        return Result(media, region, provenance, (f"from “{before}” to “{after}”",))


def _captions(request: Request, progress: Progress) -> tuple[str, str]:
    before, after = request.source_caption, request.target_caption
    steps = [] if after else requested_steps(request.instruction)
    if not before:
        progress.report("Describing the source")
        before = caption_of(flatten(frames_at(request.media, [len(request.media) // 2])[0]), steps)
    return before, after or after_edit(before, steps)
