"""Lifting an object out of a full-size frame, with its edge fitted to the frame's own pixels."""

import cv2
import numpy as np

from engine.geometry import Box
from engine.layers.scene import Layer
from engine.media import Frame, Mask, resize

BAND = 3  # half the width of the doubtful edge, in pixels of the reduced copy that colours are measured on
MEASURED_SIDE = 384


def lift(frame: Frame, mask: Mask) -> Layer:
    """`mask` may be smaller than the frame. The layer's edge pixels are cleared of the background's colour."""
    full, small = (frame.shape[1], frame.shape[0]), (mask.shape[1], mask.shape[0])
    tight = Box.around(mask)
    if not tight.area:
        return Layer.lift(frame, mask)
    # Whole pixels of the mask, and exactly the same area of the frame.
    box = tight.grown(4 + round(0.03 * max(tight.width, tight.height))).within(small)
    there = Box(*map(round, box.rescaled(small, full)))
    pixels = np.ascontiguousarray(frame[there.window][..., :3])
    prior = _enlarged(mask[box.window], (pixels.shape[1], pixels.shape[0]))
    pixels, alpha = _fit_edge(pixels, prior)
    if frame.shape[2] == 4:
        alpha = np.minimum(alpha, frame[there.window][..., 3])
    layer = Layer.lift(pixels, alpha)
    return layer.fitted(layer.box.moved(there.left, there.top))


def _enlarged(mask: Mask, size: tuple[int, int]) -> Mask:
    """Without steps, and with an edge no softer than a lens would leave it."""
    factor = size[0] / mask.shape[1]
    if factor < 1.5:
        return resize(mask, size)
    smooth = resize(cv2.GaussianBlur(mask, (0, 0), 0.8), size)
    return cv2.addWeighted(smooth, 2, smooth, 0, -127.5)


def _fit_edge(pixels: Frame, prior: Mask) -> tuple[Frame, Mask]:
    """Near the outline, a pixel's alpha is how far its colour lies from the background's toward the object's.

    That is trusted as far as the two are plain and differ. Elsewhere the segmenter's outline stands.
    """
    height, width = prior.shape
    scale = min(1.0, MEASURED_SIDE / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    colours, solid = resize(pixels, size).astype(np.float32), resize(prior, size) >> 7
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * BAND - 1,) * 2)
    inside, outside = cv2.erode(solid, disc), 1 - cv2.dilate(solid, disc)
    doubt = cv2.GaussianBlur((1 - inside - outside).astype(np.float32), (3, 3), 0)
    rows, columns = np.nonzero(resize((255 * doubt).astype(np.uint8), (width, height)))
    if not len(rows):
        return pixels, prior
    front, back = _local_colour(colours, inside), _local_colour(colours, outside)
    gap = np.square(front[..., :3] - back[..., :3]).sum(2)
    measurable = np.minimum(8 * np.minimum(front[..., 4], back[..., 4]), 1)
    trust = doubt * measurable * gap / (gap + 2 * (front[..., 3] + back[..., 3]) + 600)

    def at_edge(field: np.ndarray) -> np.ndarray:
        points = np.stack([(columns + 0.5) * size[0] / width, (rows + 0.5) * size[1] / height], 1) - 0.5
        # OpenCV limits each side of a map, so the points are laid out as a grid.
        grid = np.resize(points.astype(np.float32), (len(rows) // 1024 + 1, 1024, 2))
        sampled = cv2.remap(field, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return sampled.reshape(-1, field.shape[2])[: len(rows)]

    near, far = at_edge(np.dstack([front[..., :3], trust])), at_edge(np.ascontiguousarray(back[..., :3]))
    seen, towards, trusted = pixels[rows, columns].astype(np.float32), near[:, :3] - far, near[:, 3]
    share = ((seen - far) * towards).sum(1) / (np.square(towards).sum(1) + 1)
    opacity = trusted * ((share - 0.1) / 0.8).clip(0, 1) + (1 - trusted) * prior[rows, columns] / 255
    opacity = ((opacity - 0.15) / 0.7).clip(0, 1)
    pixels, alpha = pixels.copy(), prior.copy()
    alpha[rows, columns] = (255 * opacity).round()
    spill = trusted * (1 - share.clip(0, 1)) * ((opacity < 1) | (share < 0.85))
    pixels[rows, columns] = (seen + spill[:, None] * towards).clip(0, 255)
    return pixels, alpha


def _local_colour(colours: np.ndarray, where: Mask) -> np.ndarray:
    """(H, W, 5): the mean colour of `where` nearby, its variance, and how much of it there is."""
    weight = where.astype(np.float32)
    window = (4 * BAND + 1,) * 2
    amount = cv2.blur(weight, window)
    moments = cv2.blur(np.dstack([colours, np.square(colours).sum(2)]) * weight[..., None], window)
    moments /= np.maximum(amount, 1e-4)[..., None]
    return np.dstack([moments[..., :3], (moments[..., 3] - np.square(moments[..., :3]).sum(2)).clip(0), amount])
