"""How much an edit changes from one frame to the next, beyond what motion explains."""

from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import cv2
import numpy as np

from engine.media import Frame, evenly_spaced
from engine.perception.flow import pixel_grid
from eval.metrics.sample import Sample
from eval.metrics.score import Undefined

SIDE = 256
MOST_STEPS = 24


@dataclass(frozen=True)
class _Step:
    """Two neighbouring frames."""

    earlier: Frame
    later: Frame

    @cached_property
    def origins(self) -> np.ndarray:
        """Where each pixel of the later frame was in the earlier one."""
        greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in (self.later, self.earlier))
        flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST).calc(*greys, None)
        return flow + pixel_grid((SIDE, SIDE))

    def change(self, origins: np.ndarray) -> np.ndarray:
        carried = cv2.remap(self.earlier, origins, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return self.later.astype(np.float32) - carried


class Flicker:
    """From 0 to 1. A pixel is steady if it changes as the source's does, or not at all along the result's own motion.

    So a removed object that moved, an added one that moves and a lamp that blinks in the source all count for nothing.
    """

    def __init__(self, source: Sample) -> None:
        self._source = source

    @cached_property
    def _source_steps(self) -> list[_Step]:
        return _steps(self._source)

    def of(self, result: Sample) -> float:
        before, after = len(self._source.media), len(result.media)
        if after == 1:
            raise Undefined("needs a clip")
        if before != after:
            raise Undefined(f"needs clips of one length, and these have {before} and {after} frames")
        return fmean(map(_unexplained, self._source_steps, _steps(result)))


def _steps(sample: Sample) -> list[_Step]:
    starts = evenly_spaced(len(sample.media) - 1, MOST_STEPS)
    frames = sample.frames_at([start + offset for start in starts for offset in (0, 1)], (SIDE, SIDE))
    return list(map(_Step, frames[::2], frames[1::2]))


def _unexplained(source: _Step, result: _Step) -> float:
    unlike_source = np.abs(result.change(source.origins) - source.change(source.origins)).mean(-1)
    unsteady = np.abs(result.change(result.origins)).mean(-1)
    return float(np.minimum(unlike_source, unsteady).mean()) / 255
