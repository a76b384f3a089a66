"""An object's masks through a clip."""

import numpy as np

from engine.geometry import Box
from engine.media import Mask, Size
from engine.spool import Spool


class Track:
    """Masks at the footage's size, for the frames that show the object."""

    def __init__(self, label: str, anchor: int, mask: Mask) -> None:
        self.label = label
        self.anchor = anchor  # the frame where it was found
        self.size: Size = mask.shape[1], mask.shape[0]
        self.boxes: dict[int, Box] = {}
        self._masks = Spool()
        self[anchor] = mask

    def __setitem__(self, index: int, mask: Mask) -> None:
        if mask.max() > 127:
            self._masks[index] = mask
            self.boxes[index] = Box.around(mask >> 7)

    def __getitem__(self, index: int) -> Mask:
        return self._masks[index] if index in self else np.zeros(self.size[::-1], np.uint8)

    def __contains__(self, index: int) -> bool:
        return index in self.boxes

    def steady_box(self, index: int) -> Box:
        """The box without the jitter of single frames. The window is symmetric, so steady motion does not lag."""
        near = [self.boxes[index]]
        for step in range(1, 5):
            if index - step not in self or index + step not in self:
                break
            near += [self.boxes[index - step], self.boxes[index + step]]
        return Box(*np.mean(near, axis=0).tolist())
