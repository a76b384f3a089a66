"""What the library offers to collages, indexed so that a draw takes the same time in a library of any size."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from random import Random
from threading import Lock

import cv2
import numpy as np
from cachetools import LRUCache, cached

from engine.errors import Remedy, UserError
from engine.geometry import Box
from engine.language.inflection import plural
from engine.layers.paint import relit
from engine.layers.scene import Layer
from engine.layers.shadows import contact_shadow
from engine.media import Mask, resize
from synth.collage.vocabulary import is_sort, place_in, senses, senses_in
from synth.materials.library import CUTOUT, Library, StoredObject, StoredPhoto

ADD_MATERIALS = Remedy("Run: dreamve materials add FOLDER", "Add more under Synthesize, in Materials.")
SMALLEST_OBJECT = 300  # pixels in its photo; less is a speck that cannot be recognised
SHARP_OBJECT = 3500  # pixels that still look good in a 512 px picture


class Pool:
    """Draws objects so that rare names come up nearly as often as common ones, and large objects most."""

    def __init__(self, objects: Iterable[StoredObject], power: float = 1) -> None:
        self._named: dict[str, list[StoredObject]] = defaultdict(list)
        for stored in objects:
            self._named[stored.name].append(stored)
        self.names = sorted(self._named)
        self.weights = {name: len(self._named[name]) ** 0.35 for name in self.names}
        self._name_shares = list(accumulate(self.weights.values()))
        self._shares = {
            name: list(accumulate(min(stored.area, 20_000) ** power for stored in named))
            for name, named in self._named.items()
        }

    def __len__(self) -> int:
        return len(self.names)

    def draw_names(self, rng: Random, count: int) -> list[str]:
        return rng.choices(self.names, cum_weights=self._name_shares, k=count)

    def draw(self, rng: Random, name: str | None = None) -> StoredObject:
        name = name or self.draw_names(rng, 1)[0]
        return rng.choices(self._named[name], cum_weights=self._shares[name])[0]


class Shelf:
    """Some of the library's photos, with their objects sorted by what they are good for."""

    def __init__(self, photos: list[StoredPhoto], own: dict[int, list[StoredObject]]) -> None:
        self.photos = [photo for photo in photos if photo.origin != CUTOUT]
        self._shares = list(accumulate(_roominess(photo, own[photo.id]) for photo in self.photos))
        subjects = [(stored, photo) for photo in self.photos for stored in _nameable(photo, own[photo.id])]
        self.nameable = frozenset(stored.id for stored, _ in subjects)
        self.subjects = Pool((stored for stored, _ in subjects), power=0.5)
        self.prominent = Pool((stored for stored, photo in subjects if _is_prominent(stored, photo)))
        # A background edit takes an object out of its photo, and has to say where that photo was taken.
        self.travellers = Pool(
            (s for s, photo in subjects if s.whole and _pastes_well(s, own[photo.id]) and place_in(photo.caption))
        )
        whole = [s for photo in photos for s in own[photo.id] if s.whole and s.area >= 2 * SMALLEST_OBJECT]
        good = [stored for stored in whole if _pastes_well(stored, own[stored.photo])]
        self.guests = Pool(good if len({stored.name for stored in good}) >= 4 else whole)

    def draw_photos(self, rng: Random, count: int = 1) -> list[StoredPhoto]:
        return rng.choices(self.photos, cum_weights=self._shares, k=count)


class Catalogue:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.photos = {photo.id: photo for photo in library.photos()}
        self.own: dict[int, list[StoredObject]] = {key: [] for key in self.photos}
        for stored in sorted(library.objects(), key=lambda stored: -stored.area):
            self.own.setdefault(stored.photo, []).append(stored)
        self.everything = Shelf(list(self.photos.values()), self.own)
        self.clips = Shelf([photo for photo in self.photos.values() if photo.frames > 1], self.own)
        if not self.everything.photos:
            lack = "only cut-outs, and no photo to put them on" if self.photos else "no photos"
            raise UserError(f"The material library has {lack}.", ADD_MATERIALS)
        self._photos_with: dict[str, list[StoredPhoto]] = defaultdict(list)
        for photo in self.everything.photos:
            for name in set(photo.present):
                self._photos_with[name].append(photo)
        self.families = {stored.name: stored.family for own in self.own.values() for stored in own}
        self.senses_of = lru_cache(maxsize=4096)(self._senses_of)
        cutouts: LRUCache = LRUCache(library.cache_bytes * 9 // 32, lambda cutout: 4 * cutout.alpha.size + 512)
        outlines: LRUCache = LRUCache(library.cache_bytes * 3 // 32, lambda alpha: alpha.size + 512)
        self.cutout = cached(cutouts, _key, Lock())(self._cutout)
        self.outline = cached(outlines, _key, Lock())(self._outline)
        self.shadow = lru_cache(maxsize=1 << 14)(self._shadow)
        self.light = lru_cache(maxsize=1 << 14)(self._light)

    def shelf(self, rng: Random, frames: int) -> Shelf:
        """Clips for a clip, as far as there are enough of them not to show the same few in every pair."""
        count = len(self.clips.photos)
        return self.clips if frames > 1 and rng.random() < count / (count + 1.5) else self.everything

    def company(self, rng: Random, name: str) -> tuple[str, ...]:
        """What was seen together with `name` in some photo."""
        return rng.choice(self._photos_with[name]).present

    def box(self, stored: StoredObject, frame: int) -> Box:
        return self.library.box_at(stored, frame) if frame else stored.box

    def _senses_of(self, photo_id: int) -> frozenset[str]:
        return senses_in(self.photos[photo_id].present, self.photos[photo_id].caption)

    def _cutout(self, stored: StoredObject, frame: int) -> Layer:
        """A copy, so that the photo need not stay in memory."""
        box = self.box(stored, frame)
        pixels = self.library.photo_pixels(stored.photo, frame)[box.window].copy()
        return Layer(pixels, self.library.alpha(stored.id, frame), int(box.left), int(box.top))

    def _shadow(self, stored: StoredObject, frame: int) -> tuple[Box, Mask]:
        """Where the cut-out's shadow lies in its photo, and how dark it is."""
        shadow = contact_shadow(self.cutout(stored, frame))
        return shadow.box, resize(shadow.alpha, (48, 16))

    def _light(self, photo_id: int) -> np.ndarray:
        """The colour matrix that brings an object into a photo's light. Measured on every frame, it would flicker."""
        white: np.ndarray = np.ones((1, 1, 3), np.float32)
        return np.diag(relit(white, resize(self.library.photo_pixels(photo_id)[::8, ::8], (24, 24)))[0, 0])

    def _outline(self, stored: StoredObject, frame: int) -> Mask:
        """An object's mask without the smaller objects on it, which annotators often leave in."""
        box, alpha = self.box(stored, frame), self.library.alpha(stored.id, frame)
        for other in self.own[stored.photo]:
            there = self.box(other, frame).moved(-box.left, -box.top)
            if other.area < stored.area and there.within(alpha.shape[1::-1]).area:
                mask = self.library.alpha(other.id, frame)
                cover = Layer(mask, mask, int(there.left), int(there.top)).mask(alpha.shape[1::-1])
                alpha = cv2.subtract(alpha, cover)
        return alpha


def _key(stored: StoredObject, frame: int) -> tuple[int, int]:
    return stored.id, frame


def timeline(rng: Random, stored_frames: int, frames: int) -> list[int]:
    """Which stored frame to show in each of `frames`. A clip that is too short plays forth and back."""
    if stored_frames == 1:
        return [0] * frames
    start, last = rng.randint(0, max(stored_frames - frames, 0)), stored_frames - 1
    return (last - np.abs(np.arange(start, start + frames) % (2 * last) - last)).tolist()


def _roominess(photo: StoredPhoto, own: list[StoredObject]) -> float:
    taken = sum(stored.box.area for stored in own if not is_sort(stored.name, "surfaces"))
    return (2 if photo.backdrop else 1) * max(1 - taken / (photo.size[0] * photo.size[1]), 0.3) ** 1.5


def _nameable(photo: StoredPhoto, own: list[StoredObject]) -> Iterator[StoredObject]:
    """Only an object whose namesakes all have masks can be told from them."""
    masked = Counter(stored.name for stored in own)
    unmasked = senses_in(Counter(photo.present) - masked)
    for stored in own:
        if not stored.crowd and stored.area >= SMALLEST_OBJECT and unmasked.isdisjoint(senses(stored.name)):
            several = plural(stored.name)
            if masked[stored.name] > 1 or several == stored.name or several not in photo.caption.lower():
                yield stored


def _is_prominent(stored: StoredObject, photo: StoredPhoto) -> bool:
    share = stored.area / (photo.size[0] * photo.size[1])
    return 0.01 <= share <= 0.6 and photo.present.count(stored.name) <= 4


def _pastes_well(stored: StoredObject, neighbours: list[StoredObject]) -> bool:
    """Sharp, free-standing, and with no bite taken out of it by something in front."""
    if stored.area < SHARP_OBJECT or is_sort(stored.name, "fixtures"):
        return False
    shares = (
        stored.box.meet(other.box).area / stored.box.area
        for other in neighbours
        if other is not stored and not is_sort(other.name, "surfaces") and other.area > 0.04 * stored.area
    )
    return sum(shares) < 0.2
