"""The eight ways in which stored pixels can differ from the upright picture."""

import struct
from dataclasses import dataclass

import cv2
import numpy as np
from av import VideoFrame
from PIL import ExifTags, Image

from engine.media.clip import Frame, Size


@dataclass(frozen=True)
class Orientation:
    transposed: bool = False
    mirrored: bool = False  # left to right, after transposing
    flipped: bool = False  # top to bottom, after transposing

    @classmethod
    def of_video(cls, frame: VideoFrame) -> "Orientation":
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))  # (x, y) is shown at (ax + cy, bx + dy)
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    @classmethod
    def of_picture(cls, picture: Image.Image) -> "Orientation":
        """Load the picture first: Pillow turns a TIFF by itself as it loads, and then drops the tag."""
        try:
            code = picture.getexif().get(ExifTags.Base.Orientation)
        except (SyntaxError, struct.error):  # viewers show a picture whose tags are broken
            return cls()
        return cls(transposed=code in (5, 6, 7, 8), mirrored=code in (2, 3, 6, 7), flipped=code in (3, 4, 7, 8))

    def turn(self, size: Size) -> Size:
        return (size[1], size[0]) if self.transposed else size

    def upright(self, frame: Frame) -> Frame:
        if self.transposed:
            frame = cv2.transpose(frame)
        if self.mirrored:
            frame = cv2.flip(frame, 1)
        if self.flipped:
            frame = cv2.flip(frame, 0)
        return np.ascontiguousarray(frame)
