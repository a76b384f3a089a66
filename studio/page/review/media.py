"""A stored pair's pictures. Their addresses carry the pair's digest, so browsers keep them."""

import mimetypes
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import cv2
import numpy as np
from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from filelock import FileLock

from engine.errors import UserError
from engine.media import Frame, Media, fit_within, flatten, read, resize, srgb, write
from studio.page import previews
from studio.page.access import ForAnnotators
from studio.page.jobs import Json
from studio.page.media_routes import UNCHANGING, changing_picture, picture_response, timing
from studio.page.review.finding import dataset_of
from studio.page.synthesize.datasets import PairId
from studio.page.synthesize.showing import glimpse
from synth.store import StoredPair

if TYPE_CHECKING:
    from synth.pair import Pair

Side = Literal["source", "target"]
PANEL_SIDE = 960
KEPT_SHEETS = 200  # for each dataset
LOCKS = 64
# By the square root, so that a faint change shows too.
_LEVELS = np.sqrt(np.arange(256)[:, None] * 255).astype(np.uint8)
_HEAT = cv2.cvtColor(cv2.applyColorMap(_LEVELS, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)

router = APIRouter(prefix="/datasets/{key}/pairs/{pair_id}", route_class=ForAnnotators)


@router.get("/thumbnail/{side}")
def thumbnail(key: int, pair_id: PairId, side: Side, v: str = "") -> Response:
    pixels = glimpse(read(_file(dataset_of(key).get(pair_id), side)))
    return picture_response(previews.encoded(pixels)) if v else changing_picture(pixels)


@router.get("/picture/{part}")
def picture(key: int, pair_id: PairId, part: Literal[Side, "difference", "outline"]) -> Response:
    """Of a clip, the first frame. A still goes as it is stored, so that no artefact on the screen is ours."""
    stored = dataset_of(key).get(pair_id)
    if part in ("difference", "outline"):
        pair = _loaded(stored)
        return picture_response(previews.frame(_difference(pair) if part == "difference" else _outline(pair), 0))
    path = _file(stored, part)
    if stored.frames == 1 and previews.TINY_SIDE < max(stored.size) <= previews.STILL_SIDE and path.is_file():
        return picture_response(previews.Picture(path.read_bytes(), mimetypes.types_map[path.suffix]))
    return picture_response(previews.frame(previews.enlarged(read(path)), 0))


@router.get("/timing")
def frame_times(key: int, pair_id: PairId) -> Json:
    return timing(read(dataset_of(key).get(pair_id).files.source))


@router.get("/sheet")
def sheet(key: int, pair_id: PairId) -> FileResponse:
    """One clip of four panels, which cannot fall out of step: source and target, over difference and outline."""
    dataset = dataset_of(key)
    stored = dataset.get(pair_id)
    path = dataset.previews / f"{stored.digest}.mp4"
    with FileLock(dataset.previews / f"{pair_id % LOCKS}.lock"):  # a browser asks for a clip several times over
        if not path.exists():
            _make_room(dataset.previews)
            write(_sheet(_loaded(stored)), path)
    return FileResponse(path, headers=UNCHANGING)


def _file(stored: StoredPair, side: str) -> Path:
    if path := getattr(stored.files, side):
        return path
    raise UserError("This pair has no target.")


def _loaded(stored: StoredPair) -> "Pair":
    pair = stored.load()
    source, target, mask = map(previews.enlarged, (pair.source, pair.target, pair.mask))
    return replace(pair, source=source, target=target, mask=mask)


def _make_room(folder: Path) -> None:
    with suppress(OSError):  # another request is doing the same
        for path in sorted(folder.glob("*.mp4"), key=lambda path: -path.stat().st_mtime)[KEPT_SHEETS:]:
            path.unlink()


def _sides(pair: "Pair") -> Iterator[tuple[Frame, Frame]]:
    return zip(*(map(flatten, srgb(side).frames()) for side in (pair.source, pair.target)), strict=True)


def _heat(before: Frame, after: Frame) -> Frame:
    """The largest difference of any channel."""
    red, green, blue = cv2.split(cv2.absdiff(before, after))
    return cv2.applyColorMap(cv2.max(cv2.max(red, green), blue), _HEAT)


def _difference(pair: "Pair") -> Media:
    return srgb(pair.source).with_frames(lambda: (_heat(*sides) for sides in _sides(pair)), has_alpha=False)


def _outline(pair: "Pair") -> Media:
    return replace(previews.spotlight(pair.mask), has_alpha=False, profile=None)


def _sheet(pair: "Pair") -> Media:
    width, height = (side + side % 2 for side in fit_within(pair.source.size, PANEL_SIDE))  # colour has half the rows

    def frames() -> Iterator[Frame]:
        for sides, outline in zip(_sides(pair), _outline(pair).frames((width, height)), strict=True):
            before, after, heat = (resize(panel, (width, height)) for panel in (*sides, _heat(*sides)))
            yield np.vstack([np.hstack([before, after]), np.hstack([heat, outline])])

    return Media((2 * width, 2 * height), pair.source.times, pair.source.duration, lambda _: frames())
