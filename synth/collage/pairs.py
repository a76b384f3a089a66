"""Turning staged scenes into pairs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, field_validator

from engine.language.colours import BASIC, RGB
from engine.language.steps import Kind
from engine.language.wording import sentence, templates
from engine.layers.backdrops import plain
from engine.layers.operations import DrawMask, Operation, Recolour, Remove, SetBackground
from engine.layers.scene import Scene, changed_region
from engine.media import Media, Size
from synth.collage.sizes import draw_format
from synth.collage.staging import Stage, Staging
from synth.materials.library import Library
from synth.pair import Origin, Pair

SMALLEST_SHARE = 0.008  # of the frame, for an object to be asked about
KINDS = (Kind.RECOLOUR, Kind.MASK, Kind.BACKGROUND, Kind.REMOVE)


class Mix(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kinds: dict[Kind, PositiveFloat] = Field(dict.fromkeys(KINDS, 1.0), min_length=1)  # relative shares
    absent: float = Field(0.2, ge=0, le=1)  # the share of instructions about an object that is not there
    pasted: float = Field(0.4, ge=0, le=1)  # the share of scenes with objects pasted on

    @field_validator("kinds")
    @classmethod
    def _known(cls, kinds: dict[Kind, float]) -> dict[Kind, float]:
        if unknown := set(kinds) - set(KINDS):
            raise ValueError(f"collages cannot make {unknown.pop()} pairs; they make {', '.join(KINDS)}")
        return kinds


class Collages:
    """An endless, seekable stream of pairs: what a seed gives depends on nothing but the library."""

    def __init__(self, library: Library, mix: Mix | None = None) -> None:
        self._stage = Stage(library)
        self._mix = mix or Mix()
        self.names = self._stage.names

    def pair(self, seed: int, index: int, clips: bool = False) -> Pair:
        """The pair numbered `index` of a dataset, at one of the paper's sizes. Its object is always there."""
        size, frames = draw_format(np.random.default_rng([seed, index]), clips)
        attempts = (self.pairs([seed, index, attempt], size, frames)[0] for attempt in range(1, 100))
        pair = next(pair for pair in attempts if pair.source is not pair.target)
        return replace(pair, origin=Origin("collage", seed=(seed, index)))

    def pairs(self, seed: Sequence[int], size: Size, frames: int = 1, count: int = 1) -> list[Pair]:
        """`count` pairs that share one source, so that whatever is computed from it is computed once."""
        rng = np.random.default_rng(seed)
        only_removal = set(self._mix.kinds) == {Kind.REMOVE}
        pasted = int(rng.integers(1, 3)) if only_removal or rng.random() < self._mix.pasted else 0
        staging = self._stage.build(rng, size, frames, pasted)
        source = Media.of([scene.render() for scene in staging.scenes], rate=4)
        groups = _visible_groups(staging)
        # Each name gets its turn before any gets a second, and the one that the view was framed around goes first.
        turns = sorted(rng.permutation(list(groups)).tolist(), key=lambda name: name != staging.focus)
        pairs = []
        for _ in range(count):
            name = turns[0] if turns else None
            if name and rng.random() >= self._mix.absent:
                turns = [*turns[1:], name]
                if pair := self._present(rng, staging, source, name, groups[name]):
                    pairs.append(pair)
                    continue
            pairs.append(self._absent(rng, staging, source))
        return pairs

    def _draw_kind(self, rng: np.random.Generator, removable: bool) -> Kind | None:
        shares = {kind: share for kind, share in self._mix.kinds.items() if removable or kind != Kind.REMOVE}
        weights = np.array(list(shares.values()))
        return list(shares)[rng.choice(len(shares), p=weights / weights.sum())] if shares else None

    def _present(
        self, rng: np.random.Generator, staging: Staging, source: Media, name: str, chosen: list[int]
    ) -> Pair | None:
        kind = self._draw_kind(rng, removable=chosen[0] >= staging.native)
        if kind is None:
            return None
        colour = str(rng.choice(list(BASIC)))
        operation = _operation(kind, BASIC[colour])
        targets, masks = [], []
        for scene, frame in zip(_with_steady_tones(staging.scenes, chosen), source.frames(), strict=True):
            edited = operation(scene, chosen)
            mask = _unhidden(changed_region(scene, edited), scene, chosen, kind)
            targets.append(np.where(mask[..., None] > 0, edited.render(), frame))
            masks.append(mask)
        instruction = _word(rng, kind, name, len(chosen) > 1, colour)
        return Pair(source, Media.of(targets, rate=4), Media.of(masks, rate=4), instruction, kind, name)

    def _absent(self, rng: np.random.Generator, staging: Staging, source: Media) -> Pair:
        absent = set(self.names) - staging.in_photo - set(staging.names)
        # A cat in a photo of a dog teaches more than a toaster does.
        lookalikes = {name for name in absent if self._stage.families[name] == self._stage.families[staging.focus]}
        among = lookalikes if lookalikes and rng.random() < 0.4 else absent
        name = self._stage.draw_name(rng, among) if among else "unicorn"
        kind = self._draw_kind(rng, removable=rng.random() < self._mix.pasted) or Kind.REMOVE
        instruction = _word(rng, kind, name, rng.random() < 0.25, str(rng.choice(list(BASIC))))
        empty = Media.of([np.zeros(source.size[::-1], np.uint8)] * len(source), rate=4)
        return Pair(source, source, empty, instruction, kind, name)


def _operation(kind: Kind, colour: RGB) -> Operation:
    operations: dict[Kind, Operation] = {
        Kind.RECOLOUR: Recolour(colour),
        Kind.MASK: DrawMask(colour),
        Kind.BACKGROUND: SetBackground(plain(colour)),
        Kind.REMOVE: Remove(),
    }
    return operations[kind]


def _word(rng: np.random.Generator, kind: Kind, name: str, several: bool, colour: str) -> str:
    variant = 0 if rng.random() < 0.5 else int(rng.integers(len(templates(kind))))
    return sentence(kind, name, several, colour, variant)


def _visible_groups(staging: Staging) -> dict[str, list[int]]:
    """For each name that can be seen well enough to ask about, all the layers that bear it."""
    scene = staging.scenes[len(staging.scenes) // 2]
    groups: dict[str, list[int]] = {}
    for index, name in enumerate(staging.names):
        if any(moment.layers[index].alpha.any() for moment in staging.scenes):
            groups.setdefault(name, []).append(index)
    return {
        name: chosen
        for name, chosen in groups.items()
        if sum(scene.visible(index).mean() for index in chosen) / 255 >= SMALLEST_SHARE
    }


def _with_steady_tones(scenes: list[Scene], chosen: list[int]) -> list[Scene]:
    tones = {index: scenes[len(scenes) // 2].layers[index].tone for index in chosen}
    return [
        replace(scene, layers=tuple(replace(layer, steady_tone=tones.get(i)) for i, layer in enumerate(scene.layers)))
        for scene in scenes
    ]


def _unhidden(region: np.ndarray, scene: Scene, chosen: list[int], kind: Kind) -> np.ndarray:
    """The changed region without the parts of the chosen objects that other layers hide."""
    shown = np.max([scene.visible(index) for index in chosen], axis=0)
    return 255 - shown if kind == Kind.BACKGROUND else np.minimum(region, shown)
