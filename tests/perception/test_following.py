import numpy as np
import pytest

from engine.geometry import Box, mask_iou
from engine.layers.scene import blend, solid
from engine.media import Media
from engine.perception import motion, tracker
from engine.perception.finder import NotFound
from engine.perception.following import Search, follow
from engine.perception.footage import Footage, footage_of
from engine.perception.segmenter import as_mask
from engine.perception.stir import Stir
from engine.progress import Progress
from tests.samples import ASTRONAUT, COFFEE, disc, panning, texture

SIZE = 256, 192


def footage(frames):
    return Footage(Media.of(frames), Progress())


def rolling(xs, ground):
    masks = [disc(SIZE, (x, 96), 36) for x in xs]
    ball = [np.roll(texture(*SIZE, 5, grain=8) // 4 + np.uint8([190, 0, 0]), x, axis=1) for x in xs]
    return [blend(ground, one, mask) for one, mask in zip(ball, masks, strict=True)], masks


def test_cuts_are_found_and_fast_pans_are_not():
    frames = panning(COFFEE, 8, SIZE, 25) + panning(ASTRONAUT, 6, SIZE, 2)
    assert footage(frames).shots == [range(8), range(8, 14)]


def test_the_same_pixels_share_their_analysis():
    first, again, other = (footage_of(Media.of([texture(*SIZE, seed)]), Progress()) for seed in (1, 1, 2))
    assert first is again
    assert first is not other


def test_a_box_keeps_its_place_as_the_camera_pans():
    path = motion.follow_box(footage(panning(ASTRONAUT, 8, SIZE, 5)), Box(100, 50, 160, 110), 3, 0.5, Progress())
    assert [path[i].left for i in (0, 3, 7)] == pytest.approx([115, 100, 80], abs=1.5)


def test_slow_motion_needs_the_segmenter_on_few_frames(monkeypatch):
    frames, masks = rolling(range(60, 100, 2), texture(*SIZE, grain=24) // 3 + 90)
    calls, call = [], tracker._Follower.__call__
    monkeypatch.setattr(tracker._Follower, "__call__", lambda *arguments: calls.append(1) or call(*arguments))
    followed = dict(tracker.propagate(footage(frames), [masks[0]], range(20)))
    assert sorted(followed) == list(range(1, 20))
    assert min(mask_iou(followed[i][0], masks[i]) for i in followed) > 0.88
    assert len(calls) <= 7


def test_an_object_is_followed_out_of_the_frame_and_found_again_after_a_cut():
    leaving, first = rolling([130, 160, 190, 220, 300, 330], solid(SIZE, (150, 170, 150)))
    later, second = rolling([60, 62, 64], solid(SIZE, (20, 30, 120)))
    masks, firsts = first + second, []

    def find(index):
        if not masks[index].any():
            raise NotFound("no ball")
        return [("ball", masks[index])]

    tracks = follow(footage(leaving + later), Search(find), Progress(), firsts.append)
    assert len(firsts) == 1
    for index, mask in enumerate(masks):
        assert mask_iou(np.max([track[index] for track in tracks], axis=0), mask) > 0.85


def test_what_moves_is_told_from_what_the_camera_passes():
    world, sprite = texture(400, 200, grain=5), texture(40, 40, seed=1, grain=5)
    before, after = world[:, :320].copy(), world[:, 5:325].copy()
    before[80:120, 100:140], after[80:120, 100:140] = sprite, sprite
    stir = Stir(before, after)
    assert stir.within(Box(100, 80, 140, 120)) > 0.9
    assert stir.within(Box(220, 80, 260, 120)) < 0.15


def test_a_mask_that_stops_a_cell_short_of_the_border_reaches_it():
    logits = np.full((16, 16), -8, np.float32)
    logits[1:6, 4:12] = 8
    mask = as_mask(logits, (64, 64))
    assert (mask[0, 20:44] == 255).all() and not mask[30:].any() and not mask[:, :10].any()
