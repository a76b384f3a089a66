"""The shadow that an object leaves behind, and the one that a pasted object needs."""

import cv2
import numpy as np

from engine.geometry import Box
from engine.layers.scene import Layer, solid
from engine.layers.spread import grow
from engine.media import Frame, Mask, fit_within, resize

DARKER, DARKER_IF_EVEN = 0.68, 0.83  # than the ground around it
PLAIN_GROUND = 0.72  # the least share of what borders a shadow that looks like lit ground
SIDE = 384


def cast_shadow(frame: Frame, mask: Mask) -> Mask:
    """A dark patch of ground at the object's foot that ends near it. Dark things that go on are not it."""
    shadow = np.zeros_like(mask)
    box = Box.around(mask >> 7)
    reach = box.area**0.5
    ground = Box(
        box.left - 0.9 * reach, box.bottom - 0.4 * box.height, box.right + 0.9 * reach, box.bottom + 0.45 * reach
    )
    ground = Box(*map(round, ground.within((mask.shape[1], mask.shape[0]))))
    if min(ground.width, ground.height) < 8:
        return shadow
    size = fit_within((int(ground.width), int(ground.height)), SIDE)
    colours = cv2.GaussianBlur(resize(frame[ground.window], size), (0, 0), 1).astype(np.float32) + 4
    covered = grow(resize(mask[ground.window], size), 1) > 0
    there = box.moved(-ground.left, -ground.top).rescaled((int(ground.width), int(ground.height)), size)
    rows, columns = np.indices(covered.shape)
    floor = ~covered & (rows > there.bottom - 0.1 * there.height)
    if floor.sum() < 50:
        return shadow
    ratio = colours / np.median(colours[floor], axis=0)
    darkness = ratio.mean(2)
    # On even ground, fainter and detached patches can be believed too.
    even = (abs(darkness[floor] - 1) < 0.1).mean() > 0.6
    darker = darkness < (DARKER_IF_EVEN if even else DARKER)
    # Shade keeps the ground's hue, or turns it a little toward the blue of the sky.
    dark = darker & (np.ptp(ratio, axis=2) < 0.12 + 0.25 * darkness) & ~covered
    lit = ~darker & (darkness < 1.5) & (np.ptp(ratio, axis=2) < 0.3)
    labels, possible = _patches(dark, lit, covered, 0.7 * there.area)
    foot = (rows > there.bottom - 0.15 * there.height) & (grow(covered.view(np.uint8) * 255, 3) > 0)
    belongs = np.isin(np.arange(len(possible)), labels[foot])
    if even:  # The shadow of a body lies between the feet, and that of a head or a tail to one side.
        level = abs(rows - there.bottom + 0.08 * there.height) < 0.13 * there.height
        beneath = np.bincount(labels.ravel(), (level & (abs(columns - there.centre[0]) < 0.8 * there.width)).ravel())
        belongs |= beneath > np.maximum(0.6 * np.bincount(labels.ravel()), 0.002 * there.area)
    found = (possible & belongs)[labels].view(np.uint8) * 255
    shadow[ground.window] = resize(grow(found, 2), (int(ground.width), int(ground.height)))
    return shadow


def _patches(dark: np.ndarray, lit: np.ndarray, covered: np.ndarray, largest: float) -> tuple[np.ndarray, np.ndarray]:
    """A label for each patch of `dark`, and for each label whether the patch could be a shadow."""
    count, labels = cv2.connectedComponents(cv2.morphologyEx(dark.view(np.uint8), cv2.MORPH_OPEN, None))

    def tally(of: np.ndarray) -> np.ndarray:
        return np.bincount(of.ravel(), minlength=count)

    rim = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    owners = cv2.dilate(labels.astype(np.float32), np.ones((11, 11), np.uint8)).astype(int)
    around = (grow((labels > 0).view(np.uint8) * 255, 1) == 0) & ~covered
    # A shadow has lit ground all around it, where dark clothes and furniture have other things.
    possible = tally(owners[around & lit]) >= PLAIN_GROUND * tally(owners[around])
    possible &= (tally(rim) < 0.04 * labels.shape[1]) & (tally(labels) < largest)
    possible[0] = False
    return labels, possible


def contact_shadow(layer: Layer) -> Layer:
    """A soft pool of shade under the lowest part of the layer."""
    box = layer.box
    depth = max(0.1 * min(box.width, box.height), 2)
    pool = Box(box.left - depth, box.bottom - 1.6 * depth, box.right + depth, box.bottom + depth)
    foot = resize(layer.alpha[-max(1, layer.size[1] // 4) :], (64, 1))
    stamp = np.zeros((26, 80), np.uint8)
    stamp[8:18, 8:72] = foot // 2
    stamp = cv2.GaussianBlur(stamp, (15, 15), 3, borderType=cv2.BORDER_CONSTANT)
    return Layer(solid((80, 26), (0, 0, 0)), stamp).fitted(pool)
