"""Choosing objects that suit a setting, and pasting them so that they seem to belong."""

import math
from collections.abc import Iterator, Sequence
from random import Random

import cv2
import numpy as np

from engine.geometry import Box
from engine.layers.scene import Layer
from synth.collage.camera import mapped, projected, whole_pixels
from synth.collage.catalogue import Pool, timeline
from synth.collage.placing import clearest, find_spot
from synth.collage.props import Prop, Sort
from synth.collage.setting import Setting
from synth.collage.vocabulary import is_sort, metres, senses, senses_in
from synth.materials.library import StoredObject

SIDES = (0.24, 0.6)  # the range of a guest's longer side, as a share of the picture's mean side
LEAST_SHARE = 0.012  # of the picture, that a guest covers
MOST_ENLARGEMENT = 2.2
_CANDIDATES = 8


def invite(rng: Random, setting: Setting, others: Sequence[Prop], largest: float = SIDES[1]) -> Prop | None:
    """An object of which the picture has none yet, at the size that it would have where it stands."""
    width, height = setting.size
    foot = rng.uniform(setting.ground, 0.97 * height)
    scale, mean_side = setting.pixels_per_metre(foot), (width * height) ** 0.5
    smallest, largest = SIDES[0] * mean_side, min(largest * mean_side, 0.85 * min(width, height))
    taken = setting.catalogue.senses_of(setting.photo.id) | senses_in(prop.name for prop in others)
    stored = _choose(rng, setting, taken, (smallest / scale, largest / scale))
    if stored is None:
        return None
    size = metres(stored.name)
    side = size * scale * rng.uniform(0.9, 1.1) if size else rng.uniform(smallest, largest)
    guest = _guest(rng, setting, stored)
    longer, least = max(guest.spot.width, guest.spot.height), (LEAST_SHARE * width * height / stored.area) ** 0.5
    zoom = min(max(side / longer, smallest / longer, least), largest / longer, MOST_ENLARGEMENT)
    if zoom < 0.8 * least:
        return None
    row = foot if guest.stands else rng.uniform(0.2, 0.6) * height
    spot = find_spot(rng, setting, others, zoom * guest.spot.width, zoom * guest.spot.height, row)
    return spot and guest.at(spot)


def successor(rng: Random, setting: Setting, old: Prop, others: Sequence[Prop]) -> Prop | None:
    """Another sort of object for the place of `old`, at its size."""
    size = max(old.spot.width, old.spot.height) / setting.pixels_per_metre(old.spot.bottom)
    taken = senses_in(prop.name for prop in [old, *others])
    # One that the photo has already is no less true, and a small library may offer no other.
    if rng.random() < 0.9:
        taken |= setting.catalogue.senses_of(setting.photo.id)
    drawn = [stored for _ in range(2) if (stored := _choose(rng, setting, taken, (0.7 * size, 1.4 * size)))]
    if not drawn:
        return None
    shape = old.spot.width / old.spot.height
    new = _guest(rng, setting, min(drawn, key=lambda s: abs(math.log(s.box.width / s.box.height / shape))))
    width, height = new.spot.width, new.spot.height
    zoom = min((old.spot.area / new.spot.area) ** 0.5, 1.3 * old.spot.width / width, 1.3 * old.spot.height / height)
    spots = [Box.standing_at(old.spot.centre[0], old.spot.bottom, z * width, z * height) for z in (zoom, 0.85 * zoom)]
    spot = clearest(spots[:1], setting, others) or clearest(spots[1:], setting, others)
    return new.at(spot) if spot and new.stands == old.stands and zoom <= 1.3 * MOST_ENLARGEMENT else None


def copies(rng: Random, setting: Setting, original: Prop, others: Sequence[Prop], count: int) -> list[Prop] | None:
    """More of a prop, about level with it, and each far enough from the rest to be counted."""
    made: list[Prop] = []
    for _ in range(count):
        foot = original.spot.bottom + rng.uniform(-0.02, 0.02) * setting.size[1]
        zoom = rng.uniform(0.92, 1.05)
        spot = find_spot(rng, setting, [*others, *made], zoom * original.spot.width, zoom * original.spot.height, foot)
        if spot is None:
            return None
        made.append(original.at(spot))
    return made


def _choose(rng: Random, setting: Setting, taken: frozenset[str], sizes: tuple[float, float]) -> StoredObject | None:
    """Of a few names, the one whose real size lies nearest to `sizes` and that keeps the photo's sort of company."""
    catalogue, present = setting.catalogue, setting.photo.present
    company = {name for _ in range(2 if present else 0) for name in catalogue.company(rng, rng.choice(present))}

    def misfit(name: str, pool: Pool) -> float:
        size = metres(name)
        wrong = max(math.log(sizes[0] / size), math.log(size / sizes[1]), 0) if size else 0.3
        # A name with one cut-out would show that same cut-out wherever it fits.
        return wrong - 0.4 * (name in company) + 0.4 / pool.weights[name] ** 2 + 0.3 * rng.random()

    pools = [catalogue.shelf(rng, setting.frames).guests, catalogue.everything.guests]
    for pool in filter(None, pools):
        names = [*pool.draw_names(rng, _CANDIDATES), *sorted(company.intersection(pool.weights))]
        if free := [name for name in names if taken.isdisjoint(senses(name))]:
            return pool.draw(rng, min(free, key=lambda name: misfit(name, pool)))
    return None


def _guest(rng: Random, setting: Setting, stored: StoredObject) -> Prop:
    """An object whose spot is, so far, the size that it has in its own photo."""
    catalogue = setting.catalogue
    moments = timeline(rng, stored.frames, setting.frames)
    path = _tethered([catalogue.box(stored, moment) for moment in moments], moments)
    reach = Box.join(*path)
    mirror = is_sort(stored.name, "two_sided") and rng.random() < 0.5
    if mirror:
        path = [box.moved(reach.left + reach.right - box.left - box.right, 0) for box in path]

    def boxes(spot: Box) -> Iterator[tuple[int, Box]]:
        for frame, moment in enumerate(moments):
            box = mapped(path[frame], reach, setting.camera.carry(spot, frame))
            yield moment, box if setting.frames > 1 else whole_pixels(box)

    def draw(spot: Box) -> list[Layer]:
        return [_pasted(catalogue.cutout(stored, moment), box, mirror, setting) for moment, box in boxes(spot)]

    def shade(spot: Box) -> list[Layer]:
        shadows = []
        for moment, box in boxes(spot):
            own, darkness = catalogue.shadow(stored, moment)
            pool = mapped(own, catalogue.box(stored, moment), box)
            window = whole_pixels(pool)
            alpha = projected(darkness, pool, window, mirror)
            shadows.append(Layer(np.zeros((*alpha.shape, 3), np.uint8), alpha, int(window.left), int(window.top)))
        return shadows

    shadow = None if is_sort(stored.name, "flying") else shade
    return Prop(Sort.GUEST, stored.name, reach, draw, stored.caption, "", shadow, catalogue.photos[stored.photo])


def _tethered(boxes: list[Box], moments: list[int]) -> list[Box]:
    """An object's own movement with most of its travel taken out, so that it does not need the whole picture."""
    if len(set(moments)) < 4:
        return boxes
    feet = np.array([(box.centre[0], box.bottom) for box in boxes])
    times = np.array(moments) / max(moments)
    travel = np.vander(times, 3) @ np.polyfit(times, feet, 2)
    allowed = np.median([(box.width, box.height) for box in boxes], axis=0) * (0.3, 0.05)
    excess = travel * (1 - np.minimum(allowed / (np.ptp(travel, axis=0) + 1e-6), 1))
    return [box.moved(-right, -down) for box, (right, down) in zip(boxes, excess.tolist(), strict=True)]


def _pasted(cutout: Layer, box: Box, mirror: bool, setting: Setting) -> Layer:
    window = whole_pixels(box)
    width = 5 if box.width > cutout.size[0] else 3
    soft = cv2.GaussianBlur(
        projected(cutout.alpha, box, window, mirror), (width, width), 0, borderType=cv2.BORDER_CONSTANT
    )
    # The feather lies inside the outline, where none of the old background shows.
    alpha = cv2.addWeighted(soft, 1.4, soft, 0, -0.4 * 255)
    pixels = setting.lit(projected(cutout.pixels, box, window, mirror))
    return Layer(pixels, alpha, int(window.left), int(window.top))
