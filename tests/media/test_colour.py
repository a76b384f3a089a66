from dataclasses import replace

import av
import numpy as np
import pytest
from av.video.reformatter import ColorPrimaries, ColorTrc
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from engine.media import Media, flatten, from_srgb, read, srgb, to_srgb, write
from tests.media.samples import clip, difference, display_p3_profile, picture, quadrants, srgb_profile

P3 = display_p3_profile()
ORANGE_IN_P3, ORANGE_IN_SRGB = (200, 100, 50), (215, 93, 31)
rgba_frames = arrays(np.uint8, st.tuples(st.integers(1, 6), st.integers(1, 6), st.just(4)))


def flat(colour, dtype=np.uint8):
    return np.full((48, 64, 3), colour, dtype)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp"])
def test_a_wide_gamut_still_keeps_its_values_and_profile(tmp_path, suffix):
    media = read(picture(tmp_path / "photo.png", flat(ORANGE_IN_P3), icc_profile=P3))
    with Image.open(write(media, tmp_path / f"out{suffix}")) as written:
        assert written.info["icc_profile"] == P3
        assert difference(np.array(written), flat(ORANGE_IN_P3)) < 1


def test_srgb_converts_the_values(tmp_path):
    media = srgb(read(picture(tmp_path / "photo.png", flat(ORANGE_IN_P3), icc_profile=P3)))
    assert media.profile is None
    assert difference(media.first(), flat(ORANGE_IN_SRGB)) < 1


def test_a_clip_with_a_profile_is_written_in_srgb(tmp_path):
    media = replace(Media.of([flat(ORANGE_IN_P3)] * 2), profile=P3)
    assert difference(read(write(media, tmp_path / "out.mp4")).first(), flat(ORANGE_IN_SRGB)) < 2


@pytest.mark.parametrize("profile", [srgb_profile(), b"not a profile"], ids=["sRGB", "broken"])
def test_a_profile_that_changes_nothing_reads_as_none(tmp_path, profile):
    media = read(picture(tmp_path / "photo.png", quadrants(), icc_profile=profile))
    assert media.profile is None
    assert srgb(media) is media


def test_the_common_case_copies_nothing():
    frame = quadrants()
    assert to_srgb(frame, None) is from_srgb(frame, None) is flatten(frame) is frame


@given(rgba_frames)
def test_a_wider_gamut_and_back_keeps_colour_and_alpha(frame):
    frame[..., :3] = frame[..., :3].clip(64, 255)  # 8 bits of P3 cannot tell apart sRGB's darkest values
    back = to_srgb(from_srgb(frame, P3), P3)
    assert np.array_equal(back[..., 3], frame[..., 3])
    assert np.abs(back.astype(int) - frame).max() <= 4


@given(rgba_frames)
def test_flatten_blends_with_white(frame):
    alpha = frame[..., 3:] / 255
    assert np.abs(flatten(frame) - (frame[..., :3] * alpha + 255 * (1 - alpha))).max() <= 1


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_ten_round_trips_do_not_tint(tmp_path, suffix):
    media = Media.of([quadrants(128, 128)] * 2)
    for trip in range(10):
        media = read(write(media, tmp_path / f"{trip}{suffix}"))
    assert np.abs(media.first().astype(int) - quadrants(128, 128))[32::64, 32::64].max() <= 3


def test_clips_are_converted_to_bt709_and_tagged_so(tmp_path):
    with av.open(str(write(Media.of([flat((0, 200, 0))] * 2), tmp_path / "out.mp4"))) as container:
        frame = next(container.decode(video=0))
    assert (frame.colorspace, frame.color_primaries, frame.color_trc, frame.color_range) == (1, 1, 1, 1)
    assert frame.to_ndarray()[0, 0] == pytest.approx(16 + 219 * 0.7152 * 200 / 255, abs=1)


@pytest.mark.parametrize(("size", "matrix"), [((64, 48), "ITU601"), ((1280, 720), "ITU709")])
def test_untagged_video_is_read_as_players_read_it(tmp_path, size, matrix):
    path = clip(tmp_path / "untagged.mp4", [quadrants(*size)], matrix=matrix)
    assert np.abs(read(path).first()[8, 8].astype(int) - quadrants()[0, 0]).max() <= 3


def hdr_colour(path, signal, transfer):
    def tag(stream):
        stream.colorspace, stream.color_primaries, stream.color_trc = 9, ColorPrimaries.BT2020, transfer

    frame = flat(np.rint(np.multiply(signal, 65535)), np.uint16)
    return read(clip(path, [frame], pix_fmt="yuv420p10le", matrix="BT2020", prepare=tag)).first()[24, 32].astype(int)


# ITU-R BT.2408's signal levels for a grey card and for reference white, and sRGB's red at reference white.
@pytest.mark.parametrize(
    ("transfer", "grey", "white", "red"),
    [(ColorTrc.ARIB_STD_B67, 0.38, 0.75, (0.67, 0.28, 0.15)), (ColorTrc.SMPTE2084, 0.38, 0.58, (0.53, 0.33, 0.22))],
    ids=["HLG", "PQ"],
)
def test_hdr_is_not_washed_out(tmp_path, transfer, grey, white, red):
    def shown(signal):
        return hdr_colour(tmp_path / "hdr.mp4", signal, transfer)

    assert shown(0).max() <= 2
    assert shown(grey) == pytest.approx([101] * 3, abs=5)
    assert 200 < shown(white).min() < shown(white + 0.1).min() < shown(1).min()
    assert shown(red)[0] > 200
    assert shown(red)[1:].max() < 70


def test_a_heic_may_state_its_gamut_without_a_profile(tmp_path):
    tags = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 6, "full_range_flag": 1}
    path = picture(tmp_path / "photo.heic", flat(ORANGE_IN_P3), quality=95, save_nclx_profile=True, **tags)
    assert difference(srgb(read(path)).first(), flat(ORANGE_IN_SRGB)) < 3


def test_an_avif_may_state_its_gamut_without_a_profile(tmp_path):
    path = picture(tmp_path / "photo.avif", flat(ORANGE_IN_P3), quality=95)
    path.write_bytes(path.read_bytes().replace(b"colrnclx\0\x01", b"colrnclx\0\x0c"))
    assert difference(srgb(read(path)).first(), flat(ORANGE_IN_SRGB)) < 3
