"""Inventing what is behind an object, from the rest of one picture."""

from threading import Lock

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from patchmatch import patch_match

from engine.geometry import Box
from engine.layers.scene import blend
from engine.layers.sketches import nearest_pieces, realised
from engine.layers.spread import spread
from engine.media import Frame, Mask, resize

MATCHED_PIXELS = 60_000  # PatchMatch lays out the structure at this size; texture is then copied at full size
TILE, STRIDE = 14, 7  # of the pieces of texture, in those pixels
_matching = Lock()  # PatchMatch has one random generator for the whole process


def fill(frame: Frame, hole: Mask, seed: int = 0, avoid: Mask | None = None, sketch: Frame | None = None) -> Frame:
    """The RGB frame with `hole` filled. The masks may be smaller than the frame. Nothing is copied from `avoid`.

    A `sketch`, RGBA at the masks' size, gives the fill's broad shapes in place of PatchMatch.
    """
    size, mask_size = (frame.shape[1], frame.shape[0]), (hole.shape[1], hole.shape[0])
    bounds = Box.around(hole).rescaled(mask_size, size)
    if not bounds.area:
        return frame
    window = Box(*map(round, bounds.grown(max(0.55 * bounds.area**0.5, 0.04 * max(size), 16)).within(size)))
    picture, opening = frame[window.window], resize(hole, size)[window.window]
    scale = min(1.0, (MATCHED_PIXELS / window.area) ** 0.5)
    small_size = max(1, round(window.width * scale)), max(1, round(window.height * scale))
    small = resize(np.ascontiguousarray(picture), small_size)
    unknown = cv2.dilate((resize(opening, small_size) > 0).view(np.uint8), None)
    banned = np.zeros_like(unknown)
    if avoid is not None:
        banned = resize(avoid[window.rescaled(size, mask_size).window], small_size) >> 7
        banned = cv2.dilate(banned, None) & (1 - unknown)
        banned *= (banned | unknown).mean() < 0.8  # better a copy of a neighbour than nothing to copy

    sources = _source_tiles(unknown | banned)
    if sketch is not None:
        part = sketch[window.rescaled(size, mask_size).window]
        layout = realised(small, unknown, banned, resize(np.ascontiguousarray(part), small_size))
    elif len(sources):
        with _matching:
            patch_match.set_random_seed(seed)
            layout = patch_match.inpaint(small, unknown, global_mask=banned, patch_size=3)
    else:
        layout = spread(small, 1 - unknown).astype(np.uint8)
    filled = _with_texture(picture, layout, unknown, sources) if len(sources) else resize(layout, picture.shape[1::-1])
    result = frame.copy()
    result[window.window] = blend(picture, filled, opening)
    return result


def _source_tiles(unusable: Mask) -> np.ndarray:
    """(row, column) of the tiles that lie wholly in the known picture."""
    if min(unusable.shape) < TILE:
        return np.empty((0, 2), int)
    touched = cv2.dilate(unusable, np.ones((TILE, TILE), np.uint8), anchor=(0, 0))
    return np.argwhere(touched[: 1 - TILE : 2, : 1 - TILE : 2] == 0) * 2


def _with_texture(picture: Frame, layout: Frame, unknown: Mask, sources: np.ndarray) -> Frame:
    """PatchMatch averages many patches, which blurs. This keeps its broad shapes and takes detail from real tiles."""
    height, width = picture.shape[:2]
    rows, columns = (np.unique(np.minimum(np.arange(0, side, STRIDE), side - TILE)) for side in unknown.shape)
    targets = np.array([(r, c) for r in rows for c in columns if unknown[r : r + TILE, c : c + TILE].any()])
    tiles = sliding_window_view(layout, (TILE, TILE), axis=(0, 1))
    matches = sources[nearest_pieces(tiles[*targets.T], tiles[*sources.T])]

    zoom = np.array([height, width]) / unknown.shape
    extent = (TILE * zoom).astype(int)
    taper = np.outer(*(np.hanning(side + 2)[1:-1] ** 2 for side in extent)).astype(np.float32) + 1e-6
    broad = resize(cv2.GaussianBlur(layout, (0, 0), 1.6), (width, height))
    bounds = Box(*(targets.min(0) * zoom).astype(int)[::-1], *((targets.max(0) * zoom).astype(int) + extent)[::-1])
    detail = np.zeros((int(bounds.height), int(bounds.width), 3), np.float32)
    energy = np.full(detail.shape[:2], 1e-12, np.float32)
    taper3 = cv2.merge([taper] * 3)
    for target, match in zip((targets * zoom).astype(int), (matches * zoom).astype(int), strict=True):
        here = Box(0, 0, *extent[::-1]).moved(target[1] - bounds.left, target[0] - bounds.top).window
        there = Box(0, 0, *extent[::-1]).moved(*match[::-1]).window
        detail[here] += cv2.subtract(picture[there], broad[there], dtype=cv2.CV_32F) * taper3
        energy[here] += taper**2
    # Dividing by the root of the summed squares keeps the contrast where unrelated textures overlap.
    detail *= (1 / np.sqrt(energy))[..., None]
    broad[bounds.window] = cv2.add(broad[bounds.window], detail, dtype=cv2.CV_8U)
    return broad
