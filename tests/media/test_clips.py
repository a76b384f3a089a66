import subprocess
import sys
import tracemalloc
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.media import Media, read, write
from tests.media.samples import animation, clip, cut_out, difference, numbered, numbers, quadrants


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("a.mov", "prores", "yuv422p10le"),
        ("a.mkv", "libx264", "yuv444p"),
        ("a.webm", "libvpx", "yuv420p"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.avi", "mpeg4", "yuv420p"),
        ("a.avi", "libx264", "yuv420p"),
    ],
)
def test_fifty_frames_in_and_fifty_out(tmp_path, name, codec, pix_fmt):
    source = read(clip(tmp_path / name, numbered(50), codec, pix_fmt=pix_fmt).rename(tmp_path / "misnamed.png"))
    for media in (source, read(write(source, tmp_path / "out.mp4"))):
        assert numbers(media.frames()) == list(range(50))
        assert media.times == tuple(Fraction(index, 10) for index in range(50))
        assert (media.duration, media.sound, media.has_alpha) == (5, None, False)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_phone_clips_are_upright(tmp_path, turns, mirrored):
    path = clip(tmp_path / "a.mp4", [quadrants()] * 2, prepare=lambda s: s.set_display_rotation(90 * turns, mirrored))
    expected = np.rot90(quadrants(), turns)[:, :: -1 if mirrored else 1]
    media = read(path)
    assert media.size == expected.shape[1::-1]
    assert difference(media.first(), expected) < 8
    assert difference(next(media.decode((media.size[0] // 2, media.size[1] // 2))), expected[::2, ::2]) < 8


def test_wide_pixels_are_made_square(tmp_path):
    def anamorphic(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)
        stream.set_display_rotation(90)

    media = read(clip(tmp_path / "a.mp4", [quadrants()] * 2, prepare=anamorphic))
    assert difference(media.first(), np.rot90(quadrants(96, 48))) < 8


def test_a_variable_rate_is_read_exactly(tmp_path):
    ticks = [0, 1, 2, 9, 10, 30, 31, 33]
    media = read(clip(tmp_path / "a.mp4", numbered(8), ticks=ticks))
    assert media.times == tuple(Fraction(tick, 10) for tick in ticks)
    assert numbers(media.frames()) == list(range(8))


@given(st.lists(st.integers(1, 3000), min_size=2, max_size=12), st.sampled_from([".mp4", ".webm"]))
def test_every_frame_keeps_its_time_and_the_last_its_length(tmp_path_factory, milliseconds, suffix):
    *times, duration = accumulate((Fraction(length, 1000) for length in milliseconds), initial=Fraction(0))
    media = replace(Media.of(numbered(len(times))), times=tuple(times), duration=duration)
    back = read(write(media, tmp_path_factory.mktemp("timing") / f"out{suffix}"))
    assert (back.times, back.duration) == (media.times, media.duration)
    assert numbers(back.frames()) == list(range(len(times)))


def test_an_ntsc_rate_stays_exact(tmp_path):
    media = Media.of(numbered(40), Fraction(24000, 1001))
    assert read(write(media, tmp_path / "out.mp4")).times == media.times


def test_frames_that_an_edit_list_trims_are_not_counted(tmp_path):
    media = read(clip(tmp_path / "trimmed.mp4", numbered(20), ticks=range(-7, 13)))
    assert numbers(media.frames()) == list(range(7, 20))
    assert (len(media), media.times[0], media.duration) == (13, 0, Fraction(13, 10))


def test_a_recording_that_starts_between_keyframes_counts_what_decodes(tmp_path):
    whole = clip(tmp_path / "whole.mkv", numbered(30), options={"x264-params": "keyint=10:scenecut=0:open-gop=1"})
    with av.open(str(whole)) as source, av.open(str(tmp_path / "late.mkv"), "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in [packet for packet in source.demux() if packet.size][4:]:
            packet.stream = stream
            output.mux(packet)
    media = read(tmp_path / "late.mkv")
    assert (len(media), numbers(media.frames())) == (20, list(range(10, 30)))


def test_a_live_recording_needs_no_stated_length(tmp_path):
    path = clip(tmp_path / "live.webm", numbered(12), "libvpx", muxer_options={"live": "1"})
    assert numbers(read(path).frames()) == list(range(12))


def test_data_that_a_phone_appends_is_ignored(tmp_path):
    path = clip(tmp_path / "a.mp4", numbered(3))
    path.write_bytes(path.read_bytes() + b"a maker's own trailer")
    assert len(read(path)) == 3


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".png", ".avif"])
def test_an_animated_picture_is_a_clip(tmp_path, suffix):
    media = read(animation(tmp_path / f"a{suffix}", numbered(3), duration=[40, 200, 70]))
    assert numbers(list(media.frames())) == [0, 1, 2]
    assert media.times == (0, Fraction(40, 1000), Fraction(240, 1000))
    assert (media.duration, media.has_alpha) == (Fraction(310, 1000), False)


def test_a_gif_without_delays_plays_as_in_a_browser(tmp_path):
    assert read(animation(tmp_path / "a.gif", numbered(3), duration=0)).duration == Fraction(3, 10)


def test_transparency_in_any_frame_gives_every_frame_alpha(tmp_path):
    media = read(animation(tmp_path / "a.webp", [quadrants(), cut_out()], duration=50, lossless=True))
    assert [frame[0, 0, 3] for frame in media.frames()] == [255, 0]


def test_an_odd_sized_mp4_is_padded_in_place_and_plays_in_a_browser(tmp_path):
    path = write(Media.of([quadrants(61, 45)] * 3), tmp_path / "out.MP4")
    with av.open(str(path)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 62, 46)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    assert difference(read(path).first()[:45, :61], quadrants(61, 45)) < 6


def test_webm_keeps_alpha_and_an_odd_size(tmp_path):
    frame = cut_out()[:47, :63]
    media = read(write(Media.of([frame] * 3), tmp_path / "out.webm"))
    assert media.has_alpha
    assert [difference(back[..., 3], frame[..., 3]) < 2 for back in media.frames()] == [True] * 3


def test_mp4_puts_alpha_on_white(tmp_path):
    assert read(write(Media.of([cut_out()] * 2), tmp_path / "out.mp4")).first()[:, :24].min() > 250


def test_masks_are_written_as_grey(tmp_path):
    media = read(write(Media.of([np.full((16, 16), level, np.uint8) for level in (0, 128, 255)]), tmp_path / "m.mp4"))
    assert [frame.mean() for frame in media.frames()] == pytest.approx([0, 128, 255], abs=1)


def test_the_location_is_dropped(tmp_path):
    source = clip(tmp_path / "a.mp4", numbered(3), sound="aac")
    with av.open(str(source)) as before, av.open(str(write(read(source), tmp_path / "out.mp4"))) as after:
        assert "location" in before.metadata
        assert not any("location" in key for key in after.metadata)


def test_frames_are_not_held(tmp_path):
    frame = quadrants(320, 240)
    source = write(Media.of([frame] * 100), tmp_path / "a.mp4")
    tracemalloc.start()
    write(read(source).with_frames(lambda: map(np.copy, read(source).frames())), tmp_path / "out.mp4")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10 * frame.nbytes


def test_importing_loads_neither_torch_nor_gradio():
    probe = "import sys, engine.media; print({'torch', 'gradio'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"
