"""Clean plates: a clip's frames without an object.

Each keyframe's hole is filled from the other keyframes that show that part of the background, and what none shows
is invented once and reused. The frames between keyframes fade from one plate to the next, so the fill holds steady.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache

import cv2
import numpy as np

from engine.geometry import Box
from engine.layers.matching import matched
from engine.layers.scene import blend
from engine.layers.spread import grow
from engine.media import Frame, Mask, Media, resize
from engine.perception import motion
from engine.perception.footage import Footage
from engine.progress import Progress
from engine.spool import Spool

Invent = Callable[[int, Frame, Mask], Frame]  # fills a hole in the frame of that number, from that frame alone
KEY_STRIDE = 4
DONOR_DISTANCES = (1, 2, 3, 4, 6, 8, 11, 15, 20, 28, 40, 60)  # in keyframes, either way
INVENTIONS_TRIED = 4
MARGIN = 5  # around a hole, where pixels may be the object's or a fill's


class Plates:
    def __init__(self, media: Media, footage: Footage, holes: Spool, invent: Invent, progress: Progress) -> None:
        """`holes` has a soft mask, at the footage's size, for each frame that needs filling."""
        self._size, self._small, self._holes, self._invent = media.size, footage.size, holes, invent
        self._footage = footage
        self._maps: dict[int, motion.Affine] = {}
        self._keys: list[int] = []
        for shot in footage.shots:
            if any(index in holes for index in shot):
                self._maps |= motion.chain(footage, shot, self._surroundings, progress)
                self._keys += sorted({*shot[::KEY_STRIDE], shot[-1]})
        self._originals, self._plates = Spool(".jpg"), Spool(".jpg")
        keys = set(self._keys)
        for index, frame in enumerate(progress.over(media.frames(), "Gathering the background", len(media))):
            if index in keys:
                self._originals[index] = np.ascontiguousarray(frame[..., :3])
        self._original: Callable[[int], Frame] = lru_cache(8)(self._originals.__getitem__)
        self._plate: Callable[[int], Frame] = lru_cache(INVENTIONS_TRIED + 2)(self._plates.__getitem__)
        self._clear: Callable[[int], Mask] = lru_cache(64)(lambda index: 255 - grow(self._hole(index), MARGIN))
        self._invented: list[int] = []
        for position, key in enumerate(progress.over(self._keys, "Filling the background", len(self._keys))):
            self._plates[key] = self._build(position)

    def behind(self, index: int, frame: Frame) -> Frame:
        """The RGB frame with its hole filled."""
        if index not in self._holes:
            return frame
        position = bisect_right(self._keys, index) - 1
        before = self._keys[position]
        window = self._window(self._holes[index])
        patch, seen = self._warp(self._plate(before), before, index, window), self._in_view(before, index, window)
        if index != before:
            after = self._keys[position + 1]
            share = (index - before) / (after - before)
            later, earlier = share * self._in_view(after, index, window), (1 - share) * seen
            weight = (255 * (later + 1e-3 * share) / (later + earlier + 1e-3)).astype(np.uint8)
            patch = blend(patch, self._warp(self._plate(after), after, index, window), _sized_like(weight, patch))
        return self._pasted(frame, patch, window, self._holes[index], self._clear(index))

    def _hole(self, index: int) -> Mask:
        return self._holes[index] if index in self._holes else np.zeros(self._small[::-1], np.uint8)

    def _surroundings(self, index: int, _: motion.Affine) -> Mask:
        """The background next to the hole, whose motion matters most where there is parallax."""
        hole = self._hole(index)
        box = Box.around(hole)
        near = box.grown(max(0.4 * box.area**0.5, 40)) if box.area else Box(0, 0, *self._small)
        return cv2.subtract(motion.box_mask(near, self._small), grow(hole, 8))

    def _build(self, position: int) -> Frame:
        key = self._keys[position]
        plate, missing = self._original(key), (self._hole(key) > 0).view(np.uint8) * 255
        slight = 0.02 * cv2.countNonZero(missing)
        whole = Box(0, 0, *self._small)
        for donor, invented in self._donors(position):
            if not missing.any():
                break
            valid = np.full_like(missing, 255) if invented else self._clear(donor)
            offered = cv2.erode(self._warp_mask(valid, donor, key, whole), None)
            gain = cv2.min(missing, offered) >> 7
            if cv2.countNonZero(gain) > (0 if invented else min(slight, 0.5 * cv2.countNonZero(missing))):
                window = self._window(gain)
                patch = self._warp(self._plate(donor) if invented else self._original(donor), donor, key, window)
                opening = cv2.min(grow(gain * 255, 0, feather=4), cv2.max(offered, gain * 255))
                plate = self._pasted(plate, patch, window, opening, cv2.subtract(offered, grow(missing, MARGIN)))
                missing[gain > 0] = 0
        if missing.any():
            plate = self._invent(key, plate, grow(missing, 1, feather=2))
            self._invented.append(key)
        return plate

    def _donors(self, position: int) -> Iterator[tuple[int, bool]]:
        """Real keyframes from near to far, and then plates that hold inventions, which must be kept to."""
        key = self._keys[position]
        shot = self._footage.shot_of(key)
        nearby = (position + side * distance for distance in DONOR_DISTANCES for side in (-1, 1))
        real = dict.fromkeys(
            min(max(self._keys[min(max(at, 0), len(self._keys) - 1)], shot[0]), shot[-1]) for at in nearby
        )
        donors = [(donor, False) for donor in real] + [
            (donor, True) for donor in self._invented[: -INVENTIONS_TRIED - 1 : -1]
        ]
        for donor, invented in donors:
            if donor != key and donor in shot and 0.5 < np.linalg.det(self._between(donor, key)) < 2:
                yield donor, invented

    def _between(self, source: int, target: int) -> motion.Affine:
        return self._maps[target] @ np.linalg.inv(self._maps[source])

    def _window(self, mask: Mask) -> Box:
        """In the footage's pixels, with a rim of background to compare colours on."""
        return Box.around(mask).grown(12).within(self._small)

    def _full(self, window: Box) -> Box:
        return Box(*map(round, window.rescaled(self._small, self._size)))

    def _warp(self, picture: Frame, source: int, target: int, window: Box) -> Frame:
        zoom = np.diag([*np.divide(self._size, self._small), 1])
        affine = zoom @ self._between(source, target) @ np.linalg.inv(zoom)
        return _warped(picture, affine, self._full(window), cv2.INTER_CUBIC, cv2.BORDER_REFLECT)

    def _warp_mask(self, mask: Mask, source: int, target: int, window: Box) -> Mask:
        return _warped(mask, self._between(source, target), window, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT)

    def _in_view(self, source: int, target: int, window: Box) -> np.ndarray:
        everything = np.ones(self._small[::-1], np.uint8)
        return cv2.blur(self._warp_mask(everything, source, target, window).astype(np.float32), (7, 7))

    def _pasted(self, frame: Frame, patch: Frame, window: Box, opening: Mask, comparable: Mask) -> Frame:
        """`patch` through `opening`, made to meet the frame where both show the background."""
        there = self._full(window).window
        patch = matched(patch, frame[there], comparable[window.window])
        result = frame.copy()
        result[there] = blend(frame[there], patch, _sized_like(opening[window.window], patch))
        return result


def _sized_like(field: np.ndarray, picture: Frame) -> np.ndarray:
    return resize(field, (picture.shape[1], picture.shape[0]))


def _warped(picture: Frame, affine: motion.Affine, window: Box, interpolation: int, border: int) -> Frame:
    into_window = affine[:2] - [[0, 0, window.left], [0, 0, window.top]]
    size = int(window.width), int(window.height)
    return cv2.warpAffine(picture, into_window, size, flags=interpolation, borderMode=border)
