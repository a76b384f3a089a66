"""A list of pictures kept on disk, so that memory does not grow with a clip's length."""

import tempfile
import threading
import weakref
from collections.abc import Iterator
from typing import Literal

import cv2
import numpy as np

from engine.media import Frame

_FULL_COLOUR = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
_ENCODING = {".png": [], ".jpg": [cv2.IMWRITE_JPEG_QUALITY, 97, *_FULL_COLOUR]}


class Spool:
    """Pictures by index. PNG is exact and suits masks; JPEG suits frames that are only looked at."""

    def __init__(self, encoding: Literal[".png", ".jpg"] = ".png") -> None:
        self._encoding = encoding
        self._file = tempfile.SpooledTemporaryFile(max_size=1 << 22)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._spans: dict[int, tuple[int, int]] = {}
        self._lock = threading.Lock()

    def __setitem__(self, index: int, pixels: Frame) -> None:
        data = cv2.imencode(self._encoding, pixels, _ENCODING[self._encoding])[1]
        with self._lock:
            self._spans[index] = self._file.seek(0, 2), data.size
            self._file.write(data.tobytes())

    def __getitem__(self, index: int) -> Frame:
        with self._lock:
            start, length = self._spans[index]
            self._file.seek(start)
            data = self._file.read(length)
        return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)

    def __contains__(self, index: int) -> bool:
        return index in self._spans

    def __len__(self) -> int:
        return len(self._spans)

    def __iter__(self) -> Iterator[Frame]:
        return (self[index] for index in sorted(self._spans))
