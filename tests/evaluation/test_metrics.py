import numpy as np
import pytest
import pytorch_msssim
import torch

from engine.media import Media
from eval.scoring import score_results
from tests.samples import texture


def ms_ssim(source, result):
    return score_results(source, [result], metrics=["ms_ssim"]).scores[0]["ms_ssim"]


def test_ms_ssim_is_the_librarys_over_five_frames():
    before = [texture(200, 170, seed) for seed in range(9)]
    after = [np.roll(frame, shift, axis=1) for shift, frame in enumerate(before)]
    x, y = (torch.tensor(np.stack(frames[::2])).permute(0, 3, 1, 2) / 255 for frames in (before, after))
    expected = pytorch_msssim.ms_ssim(x, y, data_range=1).item()
    assert ms_ssim(Media.of(before), Media.of(after)).value == pytest.approx(expected, abs=1e-4)


def test_ms_ssim_gives_a_number_or_a_reason():
    frame, small = texture(200, 200), Media.of([texture(100, 100)])
    assert ms_ssim(Media.of([frame]), Media.of([255 - frame])).value == 0
    assert ms_ssim(small, small).value is None
    assert "161" in ms_ssim(small, small).reason
