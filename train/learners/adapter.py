"""LoRA on a full-size base."""

from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path

from engine.diffusion.adapter import AdaptedModel, encode_pictures, fingerprint, save_adapter
from engine.diffusion.adapter_card import Adapter, AdapterCard
from engine.diffusion.backbones.base import Text
from engine.diffusion.cards import read_card
from engine.diffusion.generators.pretrained import Pretrained
from engine.diffusion.tensors import FRAME_STRIDE
from engine.errors import UserError
from engine.media import Media, Size
from engine.media.canvas import Canvas
from engine.models import loader
from synth.collage.pairs import Collages
from synth.pair import Pair
from train.data.buckets import Shapes
from train.data.encoded import Batch
from train.learners.base import Learner
from train.memory import anatomy, trainable_base
from train.recipe import Recipe


class AdapterLearner(Learner):
    encodes_ahead = True

    def __init__(self, recipe: Recipe, checkpoint: Path) -> None:
        super().__init__(recipe, checkpoint)
        self._adapter, self._row = recipe.model_table(Adapter), trainable_base(recipe.base)
        self.family, self.passes_to_sample = self._row.family, 2 * self._adapter.sampling_steps
        self.identity = (
            self._row.name,
            self._adapter.model_dump(include={"rank", "alpha", "conditioning", "drop_after"}),
        )
        self.shapes = Shapes(self._size, FRAME_STRIDE)

    @cached_property
    def _base(self) -> Pretrained:
        return Pretrained(self._row)

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self._base)

    @cached_property
    def _multiple(self) -> int:
        return self._base.multiple

    @cached_property
    def _empty(self) -> Text:
        return self._base.embed([""])

    def _size(self, size: Size, is_clip: bool) -> Size:
        side = self.recipe.clip_side if is_clip else self.recipe.still_side
        return Canvas.fit(size, side**2, self._multiple).size

    def check(self) -> None:
        now, blocks = self._fingerprint, anatomy(self._row).blocks
        if self.checkpoint.exists() and read_card(self.checkpoint, AdapterCard).base_fingerprint != now:
            raise UserError(f"The run began on other weights than those now in {self._base.folder}.")
        if self._adapter.conditioning == "early-drop" and self._adapter.drop_after >= blocks:
            raise UserError(f"In the recipe's [model], drop_after must be less than the base's {blocks} blocks.")

    def build(self) -> AdaptedModel:
        empty = self._empty if self._base.two_passes else None
        loader.free_large()  # the text encoder
        return AdaptedModel(self._base, self._adapter, empty)

    def encode(self, pairs: list[Pair]) -> Batch:
        latents = encode_pictures(self._base, [pair.source for pair in pairs], [pair.target for pair in pairs])
        text = self._base.embed([pair.instruction for pair in pairs])
        return {**{name: latent.to(text.states.dtype) for name, latent in latents.items()}, **text._asdict()}

    def save(self, model: AdaptedModel, steps: int, collages: Collages | None) -> None:
        card = AdapterCard(
            base=self._row.name,
            base_fingerprint=self._fingerprint,
            adapter=self._adapter,
            still_area=self.recipe.still_side**2,
            clip_area=self.recipe.clip_side**2,
            frames=self.shapes.bucket((1, 1), *[self.longest_clip(steps)] * 2).frames,
            steps=steps,
        )
        save_adapter(model.learned(), card, self.checkpoint)

    def result(self, model: AdaptedModel, pair: Pair, batch: Batch) -> Media:
        text, empty = Text(*(batch[part] for part in Text._fields)), self._empty if self._base.two_passes else None
        return self._base.decode(model.edited(batch["source"].float(), text, empty, seed=0), len(pair.source))[0]

    def fast_kernels(self) -> AbstractContextManager:
        """At full size, the fused attention that torch picks."""
        return nullcontext()
