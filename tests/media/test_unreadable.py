import struct
import zlib

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import UserError
from engine.media import faults, read
from tests.media.samples import animation, beep, clip, noise, numbered, picture, quadrants

MAKERS = {
    **dict.fromkeys(
        ["a.jpg", "a.png", "a.webp", "a.gif", "a.heic", "a.avif", "a.bmp", "a.tiff"],
        lambda path: picture(path, noise()[0]),
    ),
    **dict.fromkeys(["moving.gif", "moving.webp", "moving.png"], lambda path: animation(path, noise(3))),
    **dict.fromkeys(["a.mp4", "a.mkv", "a.avi"], lambda path: clip(path, noise(6), sound="aac")),
    "faststart.mp4": lambda path: clip(path, noise(6), muxer_options={"movflags": "faststart"}),
    "fragments.mp4": lambda path: clip(path, noise(6), muxer_options={"movflags": "frag_every_frame"}),
    "a.webm": lambda path: clip(path, noise(6), "libvpx"),
}


@pytest.fixture(scope="module", params=MAKERS)
def whole(request, tmp_path_factory):
    return MAKERS[request.param](tmp_path_factory.mktemp("whole") / request.param)


def refusal(path):
    with pytest.raises(UserError) as caught:
        read(path)
    message = str(caught.value)
    assert path.name in message
    assert "\n" not in message
    return message


@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
def test_a_cut_off_file(tmp_path, whole, share):
    content = whole.read_bytes()
    (tmp_path / whole.name).write_bytes(content[: int(len(content) * share)])
    assert "cut off" in refusal(tmp_path / whole.name)


@given(data=st.data())
@pytest.mark.filterwarnings("ignore:::PIL")
def test_a_damaged_file_is_read_whole_or_refused(whole, data):
    content = bytearray(whole.read_bytes())
    content[data.draw(st.integers(len(content) // 8, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path = whole.with_stem("damaged")
    path.write_bytes(content)
    try:
        media = read(path)
        assert sum(1 for _ in media.frames()) == len(media)
    except UserError as error:
        assert path.name in str(error)


def test_a_missing_file_a_folder_and_an_empty_file(tmp_path):
    (tmp_path / "empty.png").touch()
    assert "No such file" in refusal(tmp_path / "missing.png")
    assert "a folder" in refusal(tmp_path)
    assert "it is empty" in refusal(tmp_path / "empty.png")


@pytest.mark.parametrize(
    "text",
    ["Dear diary", "ffconcat version 1.0\nfile real.mp4\n", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.mp4\n"],
    ids=["prose", "concat list", "playlist"],
)
def test_text_is_not_media_even_if_it_names_a_clip(tmp_path, text):
    clip(tmp_path / "real.mp4", numbered(3))
    (tmp_path / "list.mp4").write_text(text)
    assert "it is not a JPEG" in refusal(tmp_path / "list.mp4")


def test_formats_that_are_not_documented_stay_closed(tmp_path):
    assert "it is not a JPEG" in refusal(picture(tmp_path / "a.png", quadrants(), format="PPM"))
    assert "it is not a JPEG" in refusal(clip(tmp_path / "a.ts", numbered(3)))


@pytest.mark.parametrize(
    ("name", "codec"), [("a.m4a", "aac"), ("a.webm", "libopus"), ("a.wav", "pcm_s16le"), ("a.mp3", "libmp3lame")]
)
def test_sound_alone(tmp_path, name, codec):
    with av.open(str(tmp_path / name), "w") as output:
        output.mux(beep(output, codec))
    assert "sound but no picture" in refusal(tmp_path / name)


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    content = bytearray(picture(tmp_path / "huge.png", quadrants()).read_bytes())
    struct.pack_into(">II", content, 16, 20_000, 20_000)
    struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    assert "limit of 250 megapixels" in refusal(tmp_path / "huge.png")


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_FRAME_PIXELS", "MAX_FRAMES", "MAX_HOURS"])
@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "moving.gif"])
def test_a_clip_past_a_limit(tmp_path, monkeypatch, name, limit):
    monkeypatch.setattr(faults, limit, 0)
    assert "over the limit" in refusal(MAKERS[name](tmp_path / name))


@pytest.mark.parametrize("name", ["a.mp4", "moving.gif"])
def test_a_clip_that_vanishes_after_it_was_opened(tmp_path, name):
    media = read(MAKERS[name](tmp_path / name))
    (tmp_path / name).unlink()
    with pytest.raises(UserError, match="No such file"):
        media.first()
