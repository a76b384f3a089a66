"""The compact editor, from scratch or from trained weights."""

from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from pydantic import Field

from engine import workspace
from engine.diffusion.backbones.base import Text
from engine.diffusion.cards import is_adapter, read_card
from engine.diffusion.checkpoint import Card, current_embedders, load_checkpoint, save_checkpoint
from engine.diffusion.codec import PixelCodec, Source
from engine.diffusion.model import Architecture, EditingModel
from engine.diffusion.tensors import as_media
from engine.editors.dreamve.editor import SHIPPED
from engine.editors.dreamve.painter import SECONDS_BETWEEN_FRAMES
from engine.errors import UserError
from engine.language import wording
from engine.language.colours import BASIC
from engine.language.steps import Kind
from engine.language.understand import understand
from engine.media import Media
from engine.perception import things
from synth.collage.pairs import Collages
from synth.pair import Pair
from train.data.buckets import Shapes
from train.data.encoded import Batch
from train.learners.base import Learner
from train.recipe import Recipe


class _Table(Architecture):
    pure_noise: float = Field(0.8, ge=0, le=1)


class EditorLearner(Learner):
    def __init__(self, recipe: Recipe, checkpoint: Path) -> None:
        super().__init__(recipe, checkpoint)
        table = recipe.model_table(_Table)
        self._pure_noise, shape = table.pure_noise, Architecture(**table.model_dump(exclude={"pure_noise"}))
        self._base = _weights_named(recipe.base) if recipe.base else None
        if self._base:
            if fixed := table.model_fields_set - {"pure_noise"}:
                raise UserError(f"In the recipe's [model], {min(fixed)} cannot be chosen: the base has its own.")
            shape = read_card(self._base, Card).architecture
        self._shape, self.identity = shape, (recipe.base, shape)
        codec = PixelCodec(shape.patch, shape.tokens, shape.feature_width)
        self.shapes = Shapes(lambda size, _: codec.picture_size(size[0] / size[1]), 1, SECONDS_BETWEEN_FRAMES)
        cards = [read_card(path, Card) for path in (self._base, checkpoint) if path and path.exists()]
        self._frames = max([1, *(card.frames for card in cards)])
        self._kinds, self._names, self._colours = (
            {taught for card in cards for taught in getattr(card, what)} for what in ("kinds", "names", "colours")
        )
        self._plainly = lru_cache(maxsize=1 << 16)(self._reworded)

    def build(self) -> EditingModel:
        model = load_checkpoint(self._base)[0] if self._base else EditingModel(self._shape)
        model.pure_noise = self._pure_noise
        self._model = model.train().requires_grad_(True)
        return model

    def encode(self, pairs: list[Pair]) -> Batch:
        # Live collages say where they come from, and are in plain words already.
        words = [pair.instruction if pair.origin.generator else self._plainly(pair.instruction) for pair in pairs]
        sources, targets, masks = ([getattr(pair, side) for pair in pairs] for side in ("source", "target", "mask"))
        return self._model.encode_examples(sources, targets, masks, words)

    def _reworded(self, instruction: str) -> str:
        """As the editor will put it to the model, which from now on has been taught its kind, name and colour."""
        with suppress(UserError):
            step, *more = understand(instruction)
            needs_colour = step.kind in (Kind.RECOLOUR, Kind.BACKGROUND)
            if step.kind in wording.kinds() and step.subject and not more and (step.colour or not needs_colour):
                meanings = things.meanings(step.subject.noun)
                name = next((name for name in meanings if name in self._base_names), meanings[0])
                colour = step.colour.name if step.colour else "red"
                self._kinds.add(step.kind)
                self._names.add(name)
                self._colours.add(colour)
                return wording.sentence(step.kind, name, step.subject.plural, colour)
        return instruction

    @cached_property
    def _base_names(self) -> list[str]:
        return read_card(self._base, Card).names if self._base else []

    def save(self, model: EditingModel, steps: int, collages: Collages | None) -> None:
        if collages:
            self._kinds.update(collages.kinds)
            self._names.update([*collages.names, wording.UNNAMED])
            self._colours.update(BASIC)
        card = Card(
            architecture=self._shape,
            embedders=current_embedders(),
            kinds=[kind for kind in wording.kinds() if kind in self._kinds],
            names=sorted(self._names),
            colours=sorted(self._colours),
            frames=max(self._frames, self.longest_clip(steps)),
            steps=steps,
        )
        save_checkpoint(model, card, self.checkpoint)

    def result(self, model: EditingModel, pair: Pair, batch: Batch) -> Media:
        source, text = Source(batch["source"], batch["source_tokens"]), Text(*(batch[part] for part in Text._fields))
        return as_media(model.sample(source, text, seed=0).clean[0] / 2 + 0.5, round(1 / SECONDS_BETWEEN_FRAMES))


def _weights_named(base: str) -> Path:
    """The shipped editor, a run's, or a file."""
    run = base.removeprefix("dreamve:")
    if base.lower() in ("compact", "dreamve"):
        return SHIPPED
    path = workspace.run_checkpoint(run) if run in workspace.run_names() else Path(base)
    if not path.is_file() or is_adapter(path):
        raise UserError(f"{base!r} is no compact editor. As its base, give compact, a compact run's name, or its file.")
    return path
