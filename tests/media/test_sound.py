import av
import pytest

from engine.media import read, write
from tests.media.samples import beep_time, clip, numbered


def sound_of(path):
    with av.open(str(path)) as container:
        return container.streams.audio[0].codec.canonical_name, [bytes(p) for p in container.demux(audio=0) if p.size]


@pytest.mark.parametrize(
    ("source", "video", "sound", "result"),
    [
        ("a.mov", "libx264", "aac", "out.mp4"),
        ("a.mkv", "libx264", "libmp3lame", "out.mp4"),
        ("a.webm", "libvpx", "libopus", "out.webm"),
    ],
)
def test_playable_sound_is_copied_bit_for_bit(tmp_path, source, video, sound, result):
    path = clip(tmp_path / source, numbered(10), video, sound=sound)
    written = write(read(path), tmp_path / result)
    assert sound_of(written) == sound_of(path)
    assert beep_time(written) == pytest.approx(beep_time(path), abs=0.005)


@pytest.mark.parametrize(("suffix", "codec"), [(".mp4", "aac"), (".webm", "opus")])
@pytest.mark.parametrize(("first_tick", "sound_from"), [(0, 0), (3, 0), (0, 0.3), (50, 5)])
@pytest.mark.parametrize(("name", "sound"), [("a.mp4", "aac"), ("a.mkv", "libopus"), ("a.mov", "pcm_s16le")])
def test_sound_stays_in_step(tmp_path, name, sound, first_tick, sound_from, suffix, codec):
    ticks = [first_tick + tick for tick in (0, 1, 5, 6, 9)]
    path = clip(tmp_path / name, numbered(5), ticks=ticks, sound=sound, sound_from=sound_from)
    written = write(read(path), tmp_path / f"out{suffix}")
    assert sound_of(written)[0] == codec
    assert beep_time(written) == pytest.approx(beep_time(path), abs=0.005)
    assert read(written).times == read(path).times


def test_new_pixels_keep_the_sound(tmp_path):
    path = clip(tmp_path / "a.avi", numbered(10), "mpeg4", sound="libmp3lame")
    written = write(read(path).with_frames(lambda: reversed(numbered(10))), tmp_path / "out.mp4")
    assert beep_time(written) == pytest.approx(beep_time(path), abs=0.005)
