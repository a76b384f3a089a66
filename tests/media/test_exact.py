import io
import struct
import zlib

import pytest
from PIL import Image, PngImagePlugin

from engine.media import read
from engine.media.exact import plain_suffix
from tests.samples import texture

END = 12  # bytes of a PNG's closing chunk


def png(path, kind=b"", body=b""):
    """With a chunk after the pixels, where some programs put theirs."""
    Image.fromarray(texture(40, 30)).save(saved := io.BytesIO(), "PNG")
    chunk = struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body)) if kind else b""
    path.write_bytes(saved.getvalue()[:-END] + chunk + saved.getvalue()[-END:])
    return read(path)


def test_a_plain_png_is_known_without_decoding_it_again(tmp_path, monkeypatch):
    media = png(tmp_path / "a.png")
    monkeypatch.setattr(PngImagePlugin.PngImageFile, "load", lambda _: pytest.fail("decoded"))
    assert plain_suffix(media) == ".png"


def test_tags_after_a_pngs_pixels_still_count(tmp_path):
    tags = Image.Exif()
    tags[274] = 3
    assert plain_suffix(png(tmp_path / "named.png", b"tEXt", b"Author\0Ann")) is None
    assert plain_suffix(png(tmp_path / "turned.png", b"eXIf", tags.tobytes()[6:])) is None
    assert plain_suffix(png(tmp_path / "dated.png", b"tIME", bytes(7))) == ".png"
