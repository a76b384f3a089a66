"""Files for training, which must decode to the same pixels in every library."""

import os
import struct
from pathlib import Path

import cv2
from PIL import Image, UnidentifiedImageError

from engine.media.clip import Media
from engine.media.colour import to_srgb
from engine.media.containers import open_container
from engine.media.encoding import LOSSLESS_MP4, encode_clip
from engine.media.orientation import Orientation
from engine.media.tonemap import Signal

# Less than half the time of Pillow's quickest setting, for files 4% larger.
_PNG = (
    *(cv2.IMWRITE_PNG_COMPRESSION, 1),
    *(cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE),
    *(cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP),
)
_PLAIN_PNG_CHUNKS = {"dpi", "aspect", "gamma", "chromaticity", "srgb", "interlace"}


def write_exact(media: Media, path: Path) -> None:
    """Write sRGB without loss: a still as PNG, a clip as RGB H.264 in MP4. The caller makes it atomic."""
    if not media.is_still:
        encode_clip(media, media.frames(), path, LOSSLESS_MP4)
        return
    frame = media.first()
    if frame.ndim == 3:
        order = cv2.COLOR_RGBA2BGRA if frame.shape[2] == 4 else cv2.COLOR_RGB2BGR
        frame = cv2.cvtColor(to_srgb(frame, media.profile), order)
    path.write_bytes(cv2.imencode(".png", frame, _PNG)[1])


def plain_suffix(media: Media) -> str | None:
    """`.png`, `.jpg` or `.mp4` if the file just read is one that needs no turning or colour management."""
    assert media.origin
    if media.profile is not None:
        return None
    return _plain_picture(media.origin) if media.is_still else _plain_video(media.origin, media)


def _plain_picture(path: Path) -> str | None:
    try:
        picture = Image.open(path, formats=("PNG", "JPEG"))
    except UnidentifiedImageError:
        return None
    with picture:
        if picture.mode not in ("RGB", "RGBA", "L"):
            return None
        if picture.format != "PNG":
            return ".jpg" if Orientation.of_picture(picture) == Orientation() else None
        if not _ends_with_its_pixels(path):
            picture.load()  # Pillow reaches the later chunks only by decoding
        return ".png" if set(picture.info) <= _PLAIN_PNG_CHUNKS else None  # others may hold a name, a place or a turn


def _ends_with_its_pixels(png: Path) -> bool:
    kinds: set[bytes] = set()  # of the chunks from the first pixels on
    with png.open("rb") as file:
        file.seek(8)
        while len(header := file.read(8)) == 8:
            length, kind = struct.unpack(">I4s", header)
            if kinds or kind == b"IDAT":
                kinds.add(kind)
            file.seek(length + 4, os.SEEK_CUR)  # past the checksum
    return kinds == {b"IDAT", b"IEND"}


def _plain_video(path: Path, media: Media) -> str | None:
    with path.open("rb") as file:
        header = file.read(12)
    if header[4:8] != b"ftyp" or header[8:] in (b"qt  ", b"avis"):
        return None
    with open_container(path) as container:
        first = next(container.decode(video=0))
        is_plain = (
            (first.width, first.height) == media.size
            and Orientation.of_video(first) == Orientation()
            and Signal(first.color_primaries, first.color_trc).is_srgb
            and not any("location" in tag.lower() for tag in container.metadata)
        )
    return ".mp4" if is_plain else None
