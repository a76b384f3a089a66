"""The metrics that need no model."""

import numpy as np
import pytest
import pytorch_msssim
import torch
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import peak_signal_noise_ratio

from engine.errors import Cancelled, UserError
from engine.media import Media, resize
from engine.progress import Progress
from eval.scoring import score_results
from tests.samples import disc, texture

PLAIN = ["ms_ssim", "psnr_outside", "target_distance", "flicker"]


def score(key, before, after, **more):
    more = {name: Media.of(frames) for name, frames in more.items()}
    return score_results(Media.of(before), [Media.of(after)], metrics=[key], **more).scores[0][key]


def test_ms_ssim_is_the_librarys_over_five_frames():
    before = [texture(200, 170, seed) for seed in range(9)]
    after = [np.roll(frame, shift, axis=1) for shift, frame in enumerate(before)]
    x, y = (torch.tensor(np.stack(frames[::2])).permute(0, 3, 1, 2) / 255 for frames in (before, after))
    expected = pytorch_msssim.ms_ssim(x, y, data_range=1).item()
    assert score("ms_ssim", before, after).value == pytest.approx(expected, abs=1e-4)


def test_ms_ssim_of_inverted_small_and_resized_pictures():
    frame, small = texture(200, 200), [texture(100, 100)]
    assert score("ms_ssim", [frame], [255 - frame]).value == 0
    assert "161" in score("ms_ssim", small, small).reason
    assert score("ms_ssim", [frame], [resize(frame, (500, 300))]).value > 0.99


def test_a_still_result_is_held_against_every_scored_frame():
    clip = [texture(170, 170, seed) for seed in range(5)]
    assert score("ms_ssim", clip, clip[:1]).value < 0.5


def test_psnr_is_scikit_images_outside_the_region():
    before, region = texture(60, 40), disc((60, 40), (30, 20), 12)
    after = before + np.random.default_rng(0).integers(0, 9, before.shape, np.uint8)
    after[region > 0] = 0
    expected = peak_signal_noise_ratio(before[region == 0], after[region == 0])
    assert score("psnr_outside", [before], [after], region=[region]).value == pytest.approx(expected)
    assert score("psnr_outside", [before], [after], region=[np.dstack([region] * 3)]).value == pytest.approx(expected)
    green = region[..., None] * np.uint8([0, 1, 0])
    assert score("psnr_outside", [before], [after], region=[green]).value == pytest.approx(expected)
    assert score("psnr_outside", [before], [before], region=[region]).value == 60
    assert "whole picture" in score("psnr_outside", [before], [after], region=[region | 1]).reason


def test_target_distance_is_the_mean_absolute_difference():
    source, result, target = (texture(60, 40, seed) for seed in range(3))
    expected = np.abs(result.astype(int) - target).mean() / 255
    assert score("target_distance", [source], [result], target=[target]).value == pytest.approx(expected)


def test_flicker_is_unsteadiness_and_not_motion():
    wall = texture(160, 96, grain=10)
    pan = [wall[:, 3 * step : 3 * step + 128] for step in range(6)]
    with_ball = [
        np.where(disc((128, 96), (20 + 9 * step, 48), 16)[..., None], np.uint8(255), frame)
        for step, frame in enumerate(pan)
    ]
    blinking = [frame + np.uint8(20 * (step % 2)) for step, frame in enumerate(pan)]
    assert score("flicker", blinking, blinking).value == 0
    assert score("flicker", pan, blinking).value == pytest.approx(20 / 255, rel=0.1)
    for before, after in [(pan, [frame + np.uint8(20) for frame in pan]), (with_ball, pan), (pan, with_ball)]:
        assert score("flicker", before, after).value < 2 / 255
    assert "6 and 4 frames" in score("flicker", pan, pan[:4]).reason


@st.composite
def noise(draw):
    side = st.sampled_from([1, 2, 17, 161])
    shape = draw(st.integers(1, 3)), draw(side), draw(side), draw(st.sampled_from([3, 4]))
    return Media.of(list(np.random.default_rng(0).integers(0, draw(st.sampled_from([1, 256])), shape, np.uint8)))


@given(noise(), noise(), noise())
def test_any_media_gives_a_finite_number_or_a_reason(source, result, other):
    [scores] = score_results(source, [result], region=other, target=other, metrics=PLAIN).scores
    assert set(scores) == set(PLAIN)
    for found in scores.values():
        assert found.reason if found.value is None else np.isfinite(found.value) and found.value >= 0


def test_an_unknown_metric_and_a_cancel_stop_the_work():
    still, progress = Media.of([texture(20, 20)]), Progress()
    with pytest.raises(UserError, match="no metric named 'lpips'"):
        score_results(still, [still], metrics=["lpips"])
    progress.cancel()
    with pytest.raises(Cancelled):
        score_results(still, [still], metrics=PLAIN, progress=progress)
