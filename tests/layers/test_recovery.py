"""Recovering a scene from pixels: edges, fills, shadows and clean plates."""

import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st

from engine.layers.fill import fill
from engine.layers.matching import matched
from engine.layers.matte import lift
from engine.layers.plates import Plates
from engine.layers.scene import blend, solid
from engine.layers.shadows import cast_shadow
from engine.layers.spread import grow, spread, tidied
from engine.media import Media, resize
from engine.perception.footage import Footage
from engine.progress import Progress
from engine.spool import Spool
from tests.samples import disc, texture


def roughness(pixels):
    return np.abs(cv2.Laplacian(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.CV_32F))


@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 99))
def test_spreading_keeps_known_values_and_stays_within_them(width, height, seed):
    rng = np.random.default_rng(seed)
    values, known = rng.uniform(10, 20, (height, width, 3)), rng.random((height, width)) < 0.1
    known[0, 0] = True
    result = spread(values, known)
    assert np.allclose(result[known], values[known], atol=1e-3)
    assert result.min() >= 9.99
    assert result.max() <= 20.01


def test_tidying_drops_specks_and_pinholes_but_not_real_holes():
    ring = disc((200, 200), (100, 100), 60) - disc((200, 200), (100, 100), 25)
    flawed = ring.copy()
    flawed[5:8, 5:8], flawed[100, 55] = 255, 0
    assert np.array_equal(tidied(flawed), ring)


def test_a_rough_outline_is_fitted_to_the_true_edge_without_a_fringe():
    true = cv2.GaussianBlur(disc((900, 900), (450, 450), 300), (0, 0), 1.5)
    frame = blend(solid((900, 900), (0, 200, 0)), solid((900, 900), (200, 40, 40)), true)
    rough = disc((300, 300), (150, 150), 101)
    layer = lift(frame, rough)
    error, error_before = (
        np.abs(m.astype(int) - true).sum() for m in (layer.mask((900, 900)), resize(rough, (900, 900)))
    )
    assert error < 0.5 * error_before
    edge = layer.alpha * (layer.alpha < 255)
    fringe, uncleared = (np.average(p[..., 1] - 40.0, weights=edge) for p in (layer.pixels, frame[layer.box.window]))
    assert fringe < 0.5 * uncleared


@pytest.mark.parametrize("side", [256, 1024])
def test_a_fill_is_as_rough_as_its_surroundings_and_leaves_them(side):
    ground = np.dstack([np.tile(skimage.data.gravel(), (2, 2))[:side, :side]] * 3)
    hole = disc((side, side), (side // 2, side // 2), side // 6)
    frame = blend(ground, solid((side, side), (255, 0, 0)), hole)
    filled = fill(frame, grow(hole, 2))
    assert np.array_equal(filled[grow(hole, 2) == 0], frame[grow(hole, 2) == 0])
    assert np.ptp(filled.astype(int), axis=2).max() < 30
    assert 0.6 < roughness(filled)[hole > 0].mean() / roughness(ground).mean() < 1.5
    assert np.array_equal(filled, fill(frame, grow(hole, 2)))


def test_a_sketch_gives_a_fill_its_shapes_and_the_picture_its_texture():
    ground = np.dstack([skimage.data.gravel()[:256, :256]] * 3)
    hole, sketch = disc((128, 128), (64, 64), 30), solid((128, 128), (60, 60, 60, 255))
    sketch[:, 64:, :3] = 190
    filled, mirrored = (fill(ground, hole, sketch=one) for one in (sketch, sketch[:, ::-1]))
    assert filled[108:148, 104:120].mean() + 20 < mirrored[108:148, 104:120].mean()
    assert filled[108:148, 136:152].mean() > mirrored[108:148, 136:152].mean() + 20
    assert roughness(filled)[108:148, 136:152].mean() > 0.4 * roughness(ground).mean()
    assert np.array_equal(filled[:60], ground[:60])


@pytest.mark.parametrize("size", [(1, 1), (9, 300), (40, 40)])
def test_a_fill_with_nothing_to_copy_still_returns_a_picture(size):
    assert fill(texture(*size), np.full(size[::-1], 255, np.uint8)).shape == (*size[::-1], 3)


def test_a_cast_shadow_is_found_but_a_dark_floor_is_not():
    frame, mask = solid((400, 300), (170, 160, 140)), np.zeros((300, 400), np.uint8)
    mask[80:220, 170:230] = 255
    shadow = cv2.ellipse(np.zeros_like(mask), (235, 220), (55, 12), 0, 0, 360, 255, -1) & ~mask
    shaded, floored = frame.copy(), frame.copy()
    shaded[shadow > 0] //= 2
    floored[210:228] //= 2
    assert (cast_shadow(shaded, mask)[shadow > 0] > 127).mean() > 0.9
    assert not cast_shadow(floored, mask).any()


def plates_of(backgrounds, masks):
    frames = [
        blend(ground, solid(mask.shape[::-1], (255, 0, 0)), mask)
        for ground, mask in zip(backgrounds, masks, strict=True)
    ]
    media, holes = Media.of(frames), Spool()
    for index, mask in enumerate(masks):
        holes[index] = grow(mask, 3, feather=2)
    plates = Plates(media, Footage(media, Progress()), holes, lambda _, frame, hole: fill(frame, hole), Progress())
    return [plates.behind(index, frame).astype(int) for index, frame in enumerate(frames)]


def test_plates_show_the_real_background_under_a_panning_camera():
    world = texture(400, 160, grain=10)
    backgrounds = [world[:, 4 * i : 4 * i + 240].copy() for i in range(22)]
    masks = [disc((240, 160), (100 + i, 80), 18) for i in range(22)]
    for plate, truth, mask in zip(plates_of(backgrounds, masks), backgrounds, masks, strict=True):
        assert np.abs(plate - truth)[mask > 0].mean() < 10


def test_what_no_frame_shows_is_invented_once():
    mask = disc((240, 160), (100, 80), 18)
    plates = np.array(plates_of([texture(240, 160)] * 14, [mask] * 14))
    assert np.abs(plates - plates[0])[:, mask > 0].mean() < 2
    assert not ((plates[..., 0] > 240) & (plates[..., 1] < 20)).any()


def test_background_from_another_frame_takes_on_smoke_but_is_otherwise_kept():
    clear, ring = texture(120, 120, grain=3), 255 - disc((120, 120), (60, 60), 30)
    smoky = cv2.addWeighted(clear, 0.15, clear, 0, 200)
    assert np.array_equal(matched(clear, clear, ring), clear)
    assert np.abs(matched(clear, smoky, ring).astype(int) - smoky)[ring == 0].mean() < 10
