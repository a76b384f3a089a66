"""Media made ready for analysis, and what has been learned about it."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Hashable
from functools import lru_cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING

import cv2
import numpy as np
from cachetools import LRUCache

from engine.media import Frame, Media, fit_within, flatten, resize
from engine.perception.look import Look
from engine.progress import Progress
from engine.spool import Spool

if TYPE_CHECKING:
    from engine.perception.track import Track

STILL_SIDE, CLIP_SIDE = 1280, 768
REMEMBERED = 4
SEARCHES_REMEMBERED = 16  # of each; every new click is a search
MOMENT = 0.1  # seconds, over which motion is measured

_recent: OrderedDict[bytes, "Footage"] = OrderedDict()
_lock = threading.Lock()


class Footage:
    """Small, opaque copies of the frames in any order, and the shots that they fall into."""

    def __init__(self, media: Media, progress: Progress) -> None:
        self.size = fit_within(media.size, STILL_SIDE if media.is_still else CLIP_SIDE)
        self.rate = float(len(media) / media.duration) if media.duration else 1.0
        self.tracks: LRUCache[Hashable, list[Track]] = LRUCache(SEARCHES_REMEMBERED)
        frames: Spool | dict[int, Frame] = {} if media.is_still else Spool(".jpg")
        digest = hashlib.blake2b(repr(media.size).encode())
        changes, previous = [], None
        for index, frame in enumerate(progress.over(media.frames(self.size), "Reading", len(media))):
            frames[index] = frame = np.ascontiguousarray(flatten(frame))
            digest.update(frame.data)
            glance = _glance(frame)
            changes.append(_change(previous or glance, glance))
            previous = glance
        self._frames = frames
        self.digest = digest.digest()
        self.shots = [range(start, stop) for start, stop in pairwise([0, *_cuts(np.array(changes)), len(media)])]
        # No reference back to the footage, so that its frames go as soon as it does.
        self.look = lru_cache(maxsize=6)(partial(_look, frames, self.shots, max(1, round(MOMENT * self.rate))))

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: int) -> Frame:
        return self._frames[index]

    def shot_of(self, index: int) -> range:
        return next(shot for shot in self.shots if index in shot)


def footage_of(media: Media, progress: Progress) -> Footage:
    """The same pixels give the same `Footage`, so that a second edit reuses the first one's analysis."""
    fresh = Footage(media, progress)
    with _lock:
        footage = _recent.setdefault(fresh.digest, fresh)
        _recent.move_to_end(fresh.digest)
        if len(_recent) > REMEMBERED:
            _recent.popitem(last=False)
    return footage


def forget_footage() -> None:
    with _lock:
        _recent.clear()


def _look(frames: Spool | dict[int, Frame], shots: list[range], gap: int, index: int) -> Look:
    shot = next(shot for shot in shots if index in shot)
    return Look(frames[index], next((frames[i] for i in (index + gap, index - gap) if i in shot), None))


def _glance(frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    thumbnail = resize(frame[::4, ::4], (32, 24))
    histogram = cv2.calcHist([thumbnail], [0, 1, 2], None, [5] * 3, [0, 256] * 3)
    return thumbnail.astype(np.float32) / 255, histogram / histogram.sum()


def _change(before: tuple[np.ndarray, np.ndarray], after: tuple[np.ndarray, np.ndarray]) -> float:
    return float(2 * np.abs(before[0] - after[0]).mean() + np.abs(before[1] - after[1]).sum() / 2)


def _cuts(changes: np.ndarray) -> list[int]:
    """Frames that differ from the one before far more than their neighbours do, which fast motion does not."""
    return [
        index
        for index in map(int, np.flatnonzero(changes > 0.35))
        if changes[index] > 2.5 * np.median(np.delete(changes[max(index - 3, 0) : index + 4], min(index, 3)))
    ]
