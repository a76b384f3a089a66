"""Boxes, points and what the user marks with them. Coordinates are pixels, from the top left."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from engine.media import Mask, Size


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, mask: np.ndarray) -> "Box":
        """The bounds of all that is not zero. An empty mask gives a box without area."""
        left, top, width, height = cv2.boundingRect(mask)
        return cls(left, top, left + width, top + height)

    @classmethod
    def standing_at(cls, x: float, bottom: float, width: float, height: float) -> "Box":
        return cls(x - width / 2, bottom - height, x + width / 2, bottom)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return max(self.width, 0) * max(self.height, 0)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    @property
    def window(self) -> tuple[slice, slice]:
        """Rows and columns, to index a frame with."""
        return slice(round(self.top), round(self.bottom)), slice(round(self.left), round(self.right))

    def rescaled(self, old: Size, new: Size) -> "Box":
        x, y = new[0] / old[0], new[1] / old[1]
        return Box(self.left * x, self.top * y, self.right * x, self.bottom * y)

    def moved(self, right: float, down: float) -> "Box":
        return Box(self.left + right, self.top + down, self.right + right, self.bottom + down)

    def join(self, *others: "Box") -> "Box":
        lefts, tops, rights, bottoms = zip(self, *others, strict=True)
        return Box(min(lefts), min(tops), max(rights), max(bottoms))

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def meet(self, other: "Box") -> "Box":
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(left, top, max(left, min(self.right, other.right)), max(top, min(self.bottom, other.bottom)))

    def within(self, size: Size) -> "Box":
        return self.meet(Box(0, 0, *size))

    def iou(self, other: "Box") -> float:
        shared = self.meet(other).area
        return shared / max(self.area + other.area - shared, 1e-9)


def mask_iou(one: Mask, other: Mask) -> float:
    """Soft masks count by their weight. Two empty masks agree."""
    union = cv2.sumElems(cv2.max(one, other))[0]
    return cv2.sumElems(cv2.min(one, other))[0] / union if union else 1.0


class Point(NamedTuple):
    x: float
    y: float
    inside: bool = True  # False says that the point is not part of the object


@dataclass(frozen=True)
class Selection:
    """Clicks, a box or both, on one frame of the source."""

    points: tuple[Point, ...] = ()
    box: Box | None = None
    frame: int = 0

    def rescaled(self, old: Size, new: Size) -> "Selection":
        x, y = new[0] / old[0], new[1] / old[1]
        points = tuple(Point(p.x * x, p.y * y, p.inside) for p in self.points)
        return Selection(points, self.box and self.box.rescaled(old, new), self.frame)
