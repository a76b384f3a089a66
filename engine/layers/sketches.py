"""Making a blurred guess at a fill out of pieces of the picture itself."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.layers.spread import spread
from engine.media import Frame, Mask, fit_within, resize

PIECE = 7  # pixels a side
ROUNDS = {56: 5, 112: 3, 224: 2}  # by the picture's longer side: broad shapes settle first
MOST_OFFERED = 6000


def realised(picture: Frame, unknown: Mask, banned: Mask, sketch: Frame) -> Frame:
    """`picture` with its `unknown` part after the RGBA `sketch`, and nothing taken from what is `banned`."""
    size = picture.shape[1], picture.shape[0]
    guess = cv2.GaussianBlur(spread(sketch[..., :3], sketch[..., 3] == 255), (0, 0), 0.02 * max(size))
    guess += spread(picture - guess, unknown == 0)  # so that it meets the picture at the hole's rim
    for side, rounds in ROUNDS.items():
        small = fit_within(size, side)
        hole, unusable = (resize(255 * mask, small) > 0 for mask in (unknown, unknown | banned))
        guess = np.where(hole[..., None], resize(guess, small), resize(picture, small)).astype(np.float32)
        guess = _pieced(guess, hole, unusable, rounds)
    return np.where(unknown[..., None], resize(guess, size).clip(0, 255).astype(np.uint8), picture)


def nearest_pieces(wanted: np.ndarray, offered: np.ndarray) -> np.ndarray:
    """For each of the blurred pieces `wanted`, the index of the best of those `offered`. Both are (count, 3, h, w)."""
    wanted, flat = (pieces.reshape(len(pieces), -1).astype(np.float32, copy=False) for pieces in (wanted, offered))
    # Plain distance prefers flat pieces; counting their contrast for less undoes that.
    cost = np.square(flat).sum(1) - 0.35 * flat.shape[1] * flat.reshape(len(flat), 3, -1).var(2).mean(1)
    return np.argmin(cost - 2 * wanted @ flat.T, axis=1)


def _pieced(guess: np.ndarray, hole: np.ndarray, unusable: np.ndarray, rounds: int) -> np.ndarray:
    """Each round gives the hole the mean of the known pieces that are nearest to its own."""
    if min(hole.shape) < PIECE:
        return guess
    wanted = np.argwhere(sliding_window_view(hole, (PIECE, PIECE))[::2, ::2].any((2, 3))) * 2
    sources = np.argwhere(~sliding_window_view(unusable, (PIECE, PIECE)).any((2, 3)))
    if not len(sources) or not len(wanted):
        return guess
    pieces = sliding_window_view(guess, (PIECE, PIECE), axis=(0, 1))
    offered = pieces[*sources[:: 1 + len(sources) // MOST_OFFERED].T]
    # Pieces on the rim hold real pixels, so they lead and those deeper in follow.
    depth = cv2.distanceTransform(hole.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3)
    weight = 1.3 ** -np.minimum(depth[*(wanted + PIECE // 2).T], 40)[:, None]
    for _ in range(rounds):
        nearest = nearest_pieces(pieces[*wanted.T], offered)
        votes = np.zeros((*hole.shape, 4), np.float32)
        for offset in np.ndindex(PIECE, PIECE):
            votes[*(wanted + offset).T] += np.hstack([weight * offered[nearest, :, *offset], weight])
        voted = hole & (votes[..., 3] > 0)
        guess[voted] = votes[voted, :3] / votes[voted, 3:]
    return guess
