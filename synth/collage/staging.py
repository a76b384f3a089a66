"""Dressing a setting with what an edit needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

import cv2

from engine.geometry import Box
from engine.language.steps import Kind
from engine.layers.scene import Layer, Scene
from engine.media import Frame, Size
from synth.collage import graphics, guests
from synth.collage.camera import CENTRED, CLOSE, NATURAL
from synth.collage.catalogue import Catalogue
from synth.collage.props import Prop, Sort
from synth.collage.setting import Setting
from synth.collage.vocabulary import senses_in
from synth.materials.library import StoredObject

SHAPES = 0.35  # the share of recolourings that are of shapes
ELSEWHERE = 0.65  # the share of background edits that give an object its own photo back
CENTRED_VIEWS = 0.7  # the share of close-ups without guests that are framed as the editor frames an object
SMALLEST_CENTRED = 900  # pixels in its photo
NEED_GUESTS = frozenset({Kind.REMOVE, Kind.REPLACE, Kind.RESIZE, Kind.MOVE, Kind.COUNT})
_NEED_TEXT = frozenset({Kind.REMOVE_TEXT, Kind.REPLACE_TEXT})
_ON_NATIVES = frozenset({Kind.RECOLOUR, Kind.MASK, Kind.BOX, Kind.BACKGROUND})
_DEPTHS = {Sort.NATIVE: 0, Sort.GUEST: 1, Sort.SHAPE: 2, Sort.TEXT: 3}


@dataclass(frozen=True, eq=False)
class Staging:
    setting: Setting
    props: tuple[Prop, ...] = ()
    writing: graphics.Writing | None = None  # the style of its text
    home: "Staging | None" = None  # the photo that its one prop was taken out of

    def adding(self, *props: Prop) -> "Staging":
        return replace(self, props=(*self.props, *props))

    def without(self, *props: Prop) -> "Staging":
        return replace(self, props=tuple(prop for prop in self.props if prop not in props))

    def scene(self, frame: int) -> Scene:
        """All shadows lie on the ground, and whatever stands lower in the picture is in front."""
        props = sorted(self.props, key=lambda prop: (_DEPTHS[prop.sort], prop.spot.bottom))
        shadows = [prop.shadows[frame] for prop in props if prop.stands]
        return Scene(self.setting.backgrounds[frame], (*shadows, *(prop.layers[frame] for prop in props)))

    @cached_property
    def pictures(self) -> list[Frame]:
        return [self.scene(frame).render() for frame in range(self.setting.frames)]


def natural(rng: Random, catalogue: Catalogue, kind: Kind, size: Size, frames: int, pasted: float) -> Staging | None:
    """A picture for one edit of a dataset."""
    shelf = catalogue.shelf(rng, frames)
    if kind == Kind.RECOLOUR and rng.random() < SHAPES:
        return _with_shapes(rng, Staging(_roomy(rng, catalogue, size, frames)))
    # With few objects to take out of their photos, the same few would come again and again.
    if kind == Kind.BACKGROUND and rng.random() < ELSEWHERE * min(len(shelf.travellers) / 3, 1):
        return _elsewhere(rng, _around(rng, catalogue, shelf.travellers.draw(rng), size, frames))
    crowded = kind in NEED_GUESTS or rng.random() < pasted
    if kind in _ON_NATIVES and not crowded and shelf.prominent:
        return _around(rng, catalogue, shelf.prominent.draw(rng), size, frames)
    count = rng.choices((1, 2, 3), (4, 4, 1))[0] if crowded else 0
    return _dressed(rng, Staging(_roomy(rng, catalogue, size, frames)), kind, count)


def close_up(rng: Random, catalogue: Catalogue, kind: Kind, size: Size, frames: int, crowded: bool) -> Staging | None:
    """A small picture around one of a photo's own objects, for several edits of which `kind` is one."""
    shelf = catalogue.shelf(rng, frames)
    focus = shelf.subjects.draw(rng) if shelf.subjects else None
    photo = catalogue.photos[focus.photo] if focus else shelf.draw_photos(rng)[0]
    sharp = focus is not None and focus.area >= SMALLEST_CENTRED
    framing = CENTRED if sharp and not crowded and rng.random() < CENTRED_VIEWS else CLOSE
    setting = Setting.of(rng, catalogue, photo, size, frames, framing, focus)
    return _dressed(rng, Staging(setting), kind, rng.randint(1, 2) if crowded else 0)


def _around(rng: Random, catalogue: Catalogue, focus: StoredObject, size: Size, frames: int) -> Staging:
    return Staging(Setting.of(rng, catalogue, catalogue.photos[focus.photo], size, frames, NATURAL, focus))


def _roomy(rng: Random, catalogue: Catalogue, size: Size, frames: int) -> Setting:
    """A view of a whole photo: of a few, the first that need not be enlarged much, or else the sharpest."""
    photos = catalogue.shelf(rng, frames).draw_photos(rng, 3)
    photo = min(photos, key=lambda p: max(size[0] / p.size[0], size[1] / p.size[1], NATURAL.most_enlargement))
    return Setting.of(rng, catalogue, photo, size, frames, NATURAL)


def _dressed(rng: Random, staging: Staging, kind: Kind, count: int) -> Staging | None:
    setting = staging.setting
    if kind == Kind.COUNT and count:
        original = guests.invite(rng, setting, (), largest=0.32)
        more = guests.copies(rng, setting, original, [original], rng.randint(0, 3)) if original else None
        return staging.adding(original, *more) if original and more is not None else None
    for _ in range(count):
        if guest := guests.invite(rng, setting, staging.props):
            staging = staging.adding(guest)
    if kind in _NEED_TEXT:
        writing = graphics.Writing(rng, setting)
        for _ in range(rng.choice((1, 1, 2))):
            text = writing.anywhere(rng, staging.props)
            if text and not _repeats(text, staging.props):
                staging = replace(staging.adding(text), writing=writing)
    return staging


def _repeats(text: Prop, props: Sequence[Prop]) -> bool:
    return any(prop.sort == Sort.TEXT and (text.name in prop.name or prop.name in text.name) for prop in props)


def _with_shapes(rng: Random, staging: Staging) -> Staging:
    for _ in range(rng.randint(2, 4)):
        if shape := graphics.shape(rng, staging.setting, staging.props):
            staging = staging.adding(shape)
    return staging


def _elsewhere(rng: Random, staging: Staging) -> Staging | None:
    """The object in focus in another place, half of the time in another brightness too."""
    home = staging.setting
    catalogue, focus = home.catalogue, home.focus
    native = next((native for native in home.natives if native.stored is focus), None)
    if native is None or native.seen < 0.8 or native.area < 0.03 * home.size[0] * home.size[1]:
        return None
    own = home.prop(native)
    away = _roomy(rng, catalogue, home.size, home.frames)
    # A photo with any of the same things in it may be of the same sort of place.
    if not catalogue.senses_of(away.photo.id).isdisjoint(senses_in([*home.photo.present, home.place.split()[-1]])):
        return None
    gain = rng.choice((rng.uniform(0.7, 0.9), rng.uniform(1.1, 1.3)))

    def draw(_: Box) -> list[Layer]:
        return [replace(layer, pixels=cv2.convertScaleAbs(layer.pixels, alpha=gain)) for layer in own.layers]

    return Staging(away, (replace(own, draw=draw) if rng.random() < 0.5 else own,), home=staging.adding(own))
