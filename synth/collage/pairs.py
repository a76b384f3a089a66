"""Collage pairs: numbered ones for datasets, and a stream for training."""

from collections.abc import Sequence
from fractions import Fraction
from random import Random

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, field_validator

from engine.errors import UserError
from engine.language import wording
from engine.language.colours import BASIC
from engine.language.steps import Kind
from engine.media import Media, Size
from synth.collage import edits, erasing, phrasing, rendering, subjects
from synth.collage.catalogue import ADD_MATERIALS, Catalogue
from synth.collage.edits import KINDS, Edit
from synth.collage.props import Sort
from synth.collage.sizes import draw_format
from synth.collage.staging import NEED_GUESTS, Staging, close_up, natural
from synth.collage.subjects import Subject
from synth.collage.vocabulary import senses, senses_in
from synth.materials.library import Library
from synth.pair import Origin, Pair

__all__ = ["KINDS", "Collages", "Mix"]

RATE = 24
ATTEMPTS = 2000
_TRIAL_ATTEMPTS = 100  # a kind that succeeds in these will not fail in twenty times as many
_TEXT_KINDS = (Kind.ADD_TEXT, Kind.REMOVE_TEXT, Kind.REPLACE_TEXT)


class Mix(BaseModel):
    model_config = ConfigDict(extra="forbid")

    # Relative shares. Of the default ones, kinds that the library has no materials for are left out.
    kinds: dict[Kind, PositiveFloat] = Field({kind: 0.5 if kind in _TEXT_KINDS else 1 for kind in KINDS}, min_length=1)
    absent: float = Field(0.2, ge=0, le=1)  # in training, the share of instructions about an object that is not there
    pasted: float = Field(0.4, ge=0, le=1)  # the share of scenes with objects pasted on, where the edit needs none

    @field_validator("kinds")
    @classmethod
    def _known(cls, kinds: dict[Kind, float]) -> dict[Kind, float]:
        if unknown := set(kinds) - set(KINDS):
            raise ValueError(f"collages cannot make {unknown.pop()} pairs; they make {', '.join(KINDS)}")
        return kinds


class Collages:
    """What a seed gives depends on nothing but the library and the mix."""

    def __init__(self, library: Library, mix: Mix | None = None) -> None:
        # Once glibc has freed a block this large, it reuses the memory of frames instead of giving it back each time.
        np.empty(30 << 20, np.uint8)
        self._catalogue = Catalogue(library)
        self._mix = mix or Mix()
        shelf = self._catalogue.everything
        self._weights = shelf.guests.weights | shelf.subjects.weights
        self.names = sorted(self._weights)
        asked = [kind for kind in KINDS if kind in self._mix.kinds]
        self.missing = {
            kind: self._lack(kind)
            for kind in asked
            if not self._search(Random(0), kind, (512, 512), 1, _TRIAL_ATTEMPTS)
        }
        if self.missing and self._mix.kinds != Mix().kinds:
            raise UserError(next(iter(self.missing.values())), ADD_MATERIALS)
        self.kinds = [kind for kind in asked if kind not in self.missing]

    def pair(self, seed: int, index: int, clips: bool = False, size: Size | None = None, frames: int = 0) -> Pair:
        """The pair numbered `index` of a dataset, at one of the paper's sizes and lengths unless others are given."""
        rng = Random(f"{seed} {index} {clips}")
        kind = self._draw_kind(rng, self.kinds)
        for _ in range(ATTEMPTS // 20):
            # A small library may have nothing that fits a very narrow picture.
            drawn_size, drawn_frames = draw_format(rng, clips)
            if found := self._search(rng, kind, size or drawn_size, frames or drawn_frames, 20):
                staging, edit, (targets, masks) = found
                exact = [cv2.threshold(mask, 0, 255, cv2.THRESH_BINARY, mask)[1] for mask in masks]
                words = phrasing.instruction(rng, edit, clips)
                source = _media(staging.pictures, staging)
                return _pair(source, staging, edit, rendering.Drawn(targets, exact), words, kind, (seed, index))
        raise UserError(self._lack(kind), ADD_MATERIALS)

    def _search(
        self, rng: Random, kind: Kind, size: Size, frames: int, attempts: int
    ) -> tuple[Staging, Edit, rendering.Drawn] | None:
        for _ in range(attempts):
            staging = natural(rng, self._catalogue, kind, size, frames, self._mix.pasted)
            if staging is None:
                continue
            edit = edits.plan(rng, kind, staging, _draw_subject(rng, kind, staging))
            if edit and (drawn := rendering.draw(staging, edit)):
                return staging, edit, drawn
        return None

    def _lack(self, kind: Kind) -> str:
        guests = self._catalogue.everything.guests.names
        if kind in _TEXT_KINDS:
            need = "a photo with room for text"
        elif not guests:
            need = "a whole object, clear of its photo's edge, or a transparent PNG"
        elif kind == Kind.REPLACE and len(guests) < 2:
            need = f"two whole objects with different names, and it has only “{guests[0]}”"
        else:
            need = f"a roomy photo that does not already show the object to be pasted ({', '.join(guests[:5])})"
        return f"To make {kind} pairs, the material library needs {need}."

    def _draw_kind(self, rng: Random, kinds: list[Kind]) -> Kind:
        return rng.choices(kinds, [self._mix.kinds[kind] for kind in kinds])[0]

    def pairs(self, seed: Sequence[int], size: Size, frames: int = 1, count: int = 1) -> list[Pair]:
        """`count` training pairs that share one source, so that whatever is computed from it is computed once.

        The view is close, a name means all that bear it, masks are soft, and some objects are absent. The photo's
        own objects are removed too.
        """
        rng = Random(str([int(part) for part in seed]))
        always_crowded = NEED_GUESTS.issuperset(self.kinds) and (frames > 1 or Kind.REMOVE not in self.kinds)
        for _ in range(ATTEMPTS):
            crowded = always_crowded or rng.random() < self._mix.pasted
            staging = close_up(rng, self._catalogue, self._draw_kind(rng, self.kinds), size, frames, crowded)
            if staging and (pairs := self._taking_turns(rng, staging, count, tuple(map(int, seed)))):
                return pairs
        raise UserError(f"Nothing in the material library can be edited in a picture of {size[0]}×{size[1]} pixels.")

    def _taking_turns(self, rng: Random, staging: Staging, count: int, seed: tuple[int, ...]) -> list[Pair] | None:
        """Each name gets its turn before any gets a second, and the one that the view was framed around goes first."""
        turns = [*subjects.native_groups(staging), *subjects.placed(staging)]
        rng.shuffle(turns)
        focus = staging.setting.focus
        turns.sort(key=lambda subject: not focus or subject.first.name != focus.name)
        turns[1:1] = subjects.unnamed(staging)
        turns = [subject for subject in turns if self._kinds_for(staging, subject)]
        source = _media(staging.pictures, staging)
        pairs = []
        for _ in range(count):
            pair = self._absent(rng, staging, source, seed) if rng.random() < self._mix.absent else None
            for _ in range(0 if pair else 8):
                subject = turns[0] if turns else None
                turns = turns[1:] + turns[:1]
                if pair := self._present(rng, staging, source, subject, seed):
                    break
            if pair is None:
                return None
            pairs.append(pair)
        return pairs

    def _kinds_for(self, staging: Staging, subject: Subject | None) -> list[Kind]:
        return [
            kind
            for kind in self.kinds
            if edits.suits(kind, subject) or (subject and erasing.suits(kind, staging, subject))
        ]

    def _present(
        self, rng: Random, staging: Staging, source: Media, subject: Subject | None, seed: tuple[int, ...]
    ) -> Pair | None:
        if not (kinds := self._kinds_for(staging, subject)):
            return None
        kind = self._draw_kind(rng, kinds)
        edit: Edit | None
        if subject and erasing.suits(kind, staging, subject):
            edit, drawn = Edit("remove", staging, subject), erasing.draw(rng, staging, subject)
        else:
            edit = edits.plan(rng, kind, staging, subject)
            drawn = rendering.draw(staging, edit) if edit else None
        if edit is None or drawn is None:
            return None
        if subject and kind in wording.kinds():
            words = _plainly(rng, kind, subject.first.name, len(subject.props) > 1, str(edit.facts.get("colour")))
        else:
            words = phrasing.instruction(rng, edit, len(source) > 1)
        return _pair(source, staging, edit, drawn, words, kind, seed)

    def _absent(self, rng: Random, staging: Staging, source: Media, seed: tuple[int, ...]) -> Pair | None:
        setting, families = staging.setting, self._catalogue.families
        there = self._catalogue.senses_of(setting.photo.id) | senses_in(prop.name for prop in staging.props)
        names = [name for name in self.names if there.isdisjoint(senses(name))]
        kinds = [kind for kind in self.kinds if kind in wording.kinds()]
        if not names or not kinds:
            return None
        # A cat in a photo of a dog teaches more than a toaster does.
        lookalikes = [name for name in names if setting.focus and families[name] == setting.focus.family]
        names = lookalikes if lookalikes and rng.random() < 0.4 else names
        name = rng.choices(names, [self._weights[name] for name in names])[0]
        kind = self._draw_kind(rng, kinds)
        words = _plainly(rng, kind, name, rng.random() < 0.25, rng.choice(list(BASIC)))
        empty = _media([np.zeros(source.size[::-1], np.uint8)] * len(source), staging)
        return Pair(source, source, empty, words, kind, name, origin=Origin("collage", seed=seed))


def _draw_subject(rng: Random, kind: Kind, staging: Staging) -> Subject | None:
    found = [subject for subject in subjects.placed(staging) if edits.suits(kind, subject)]
    made_for_it = staging.home or any(prop.sort == Sort.SHAPE for prop in staging.props)
    if edits.acts_on(kind, Sort.NATIVE) and not made_for_it:
        found += subjects.single_natives(staging)
    return rng.choice(found) if found else None


def _plainly(rng: Random, kind: Kind, name: str, several: bool, colour: str) -> str:
    variant = 0 if rng.random() < 0.5 else rng.randrange(len(wording.templates(kind)))
    return wording.sentence(kind, name, several, colour, variant)


def _media(frames: list[np.ndarray], staging: Staging) -> Media:
    """A clip keeps the speed of its background."""
    rate = staging.setting.photo.rate
    return Media.of(frames, Fraction(rate).limit_denominator(1001) if rate else RATE)


def _pair(
    source: Media, staging: Staging, edit: Edit, drawn: rendering.Drawn, words: str, kind: Kind, seed: tuple[int, ...]
) -> Pair:
    named = edit.subject.first if edit.subject else edit.new
    assert named
    used = [
        photo for side in (staging, edit.after) for photo in (side.setting.photo, *(p.material for p in side.props))
    ]
    licences = {photo.digest: photo.licence for photo in used if photo}
    settings = {"form": edit.form, "subject": named.sort.value, **edit.facts, "licences": list(licences.values())}
    if edit.subject and edit.subject.which:
        settings["which"] = edit.subject.which
    origin = Origin("collage", seed=seed, materials=tuple(licences), settings=settings)
    target, mask = source.with_frames(lambda: iter(drawn.targets)), source.with_frames(lambda: iter(drawn.masks))
    return Pair(source, target, mask, words, kind, named.name, *phrasing.captions(staging, edit), origin)
