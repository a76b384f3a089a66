"""A film of the cases in which the methods differ most: the source and each result side by side, labelled."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import cv2
import numpy as np
from moviepy import VideoClip, concatenate_videoclips

from engine.errors import UserError
from engine.files import atomic
from engine.media import Frame, Media, flatten, read, srgb
from engine.progress import Progress
from eval.compare.comparison import Comparison, StoredCase

MOST_CASES = 12
RATE = 24
STILL_SECONDS, LONGEST_SECONDS = 2.5, 8.0
TILE, GAP, HEAD, LABEL = (456, 360), 16, 64, 40
MOST_COLUMNS = 4
BACKGROUND, INK, WARNING = (17, 17, 22), (237, 237, 243), (255, 171, 176)
_FONT = cv2.FontFace("sans")
# moviepy would write untagged BT.601, which players show in other colours.
_ENCODING = "-vf scale=out_color_matrix=bt709 -colorspace bt709 -color_primaries bt709 -color_trc bt709 -crf 18"


def write_reel(comparison: Comparison, path: Path, progress: Progress) -> None:
    cases = [case for case in comparison.page("spread", 0, MOST_CASES) if not case.fault]
    if not cases:
        raise UserError("None of the first cases can be read, so there is nothing to show.")
    scene = lru_cache(1)(partial(_Scene, comparison))  # only one case's files are open at a time

    def frame(number: int, seconds: float) -> Frame:
        if seconds:  # moviepy asks for each part's first frame before it begins
            progress.report("Making the reel", number, len(cases))
        return scene(cases[number]).at(seconds)

    parts = [VideoClip(partial(frame, number), duration=scene(case).seconds) for number, case in enumerate(cases)]
    with atomic(path.absolute()) as scratch:
        options = [*_ENCODING.split(), "-pix_fmt", "yuv420p", "-movflags", "+faststart", "-f", "mp4"]
        concatenate_videoclips(parts).write_videofile(
            str(scratch), RATE, "libx264", audio=False, preset="veryfast", ffmpeg_params=options, logger=None
        )


class _Scene:
    """The baseline's place is the source's."""

    def __init__(self, comparison: Comparison, case: StoredCase) -> None:
        cells = comparison.cells(case.number)
        self._tiles = [_Tile(read(comparison.archive.path(cell.shown(case)))) for cell in cells]
        source = self._tiles[0].media
        self._length = STILL_SECONDS if source.is_still else float(source.duration)
        self.seconds = min(max(self._length, STILL_SECONDS), LONGEST_SECONDS)  # a short clip repeats

        rows = math.ceil(len(cells) / MOST_COLUMNS)
        columns, (width, height) = math.ceil(len(cells) / rows), TILE
        size = HEAD + rows * (height + LABEL), GAP + columns * (width + GAP), 3
        self._canvas = np.full(size, BACKGROUND, np.uint8)
        self._corners = [
            (GAP + index % columns * (width + GAP), HEAD + index // columns * (height + LABEL))
            for index in range(len(cells))
        ]
        _write(self._canvas, case.instruction, (GAP, 42), 26, size[1] - 2 * GAP, INK)
        for name, cell, (x, y) in zip(["Source", *comparison.names[1:]], cells, self._corners, strict=True):
            label, ink = (name, INK) if cell.status == "edited" else (f"{cell.status.title()}: {name}", WARNING)
            _write(self._canvas, label, (x, y + height + 26), 20, width, ink)

    def at(self, seconds: float) -> Frame:
        for tile, (x, y) in zip(self._tiles, self._corners, strict=True):
            frame = tile.at(seconds / self._length % 1)
            height, width = frame.shape[:2]
            top = y + TILE[1] - height  # standing on its label
            self._canvas[top : top + height, x : x + width] = frame
        return self._canvas


class _Tile:
    def __init__(self, media: Media) -> None:
        self.media = srgb(media)
        scale = min(TILE[0] / media.size[0], TILE[1] / media.size[1])
        self._size = max(1, round(media.size[0] * scale)), max(1, round(media.size[1] * scale))
        self._frames: Iterator[Frame] = iter(())
        self._index = len(media)

    def at(self, share: float) -> Frame:
        """The frame that shows when this share of the clip has played, so that clips of any length keep step."""
        times = self.media.times
        wanted = bisect_right(times, times[0] + share * self.media.duration + 1e-6) - 1
        if wanted < self._index:
            self._frames, self._index = self.media.frames(self._size), -1
        while self._index < wanted:
            self._frame, self._index = flatten(next(self._frames)), self._index + 1
        return self._frame


def _write(canvas: Frame, text: str, corner: tuple[int, int], size: int, room: int, ink: tuple[int, ...]) -> None:
    text = " ".join("".join(c if c.isprintable() else " " for c in text[:300]).split())
    while cv2.getTextSize((0, 0), text, corner, _FONT, size, 500)[2] > room:
        text = f"{text[:-2]}…"
    cv2.putText(canvas, text, corner, ink, _FONT, size, 500)
