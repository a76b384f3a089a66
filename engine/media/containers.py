"""Opening a video file so that FFmpeg sees only that file, as one of three containers, and only if it is whole."""

import io
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer

from engine.media.faults import DAMAGED, Unreadable

UNKNOWN_FORMAT = "it is not a JPEG, PNG, WebP, GIF, HEIC, AVIF, BMP, TIFF, MP4, MOV, WebM, MKV or AVI file"
ONLY_SOUND = "it holds sound but no picture"

_SOUND = re.compile(rb"ID3|fLaC|RIFF....WAVE|\xff[\xf1\xf3\xf9\xfb]|OggS.{24,25}(Opus|vorbis)", re.DOTALL)
_PICTURE = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8|RIFF....WEBP|II\*\0|MM\0\*", re.DOTALL)


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    with path.open("rb") as file:
        demuxer, declared_end = _identify(file.read(64))
        size = file.seek(0, io.SEEK_END)
        if declared_end(file) > size:  # FFmpeg would play what is there and stop without a word
            raise Unreadable("it is cut off")
        file.seek(0)
        # With the demuxer named and no protocol allowed, no content can lead FFmpeg to another file or a URL.
        no_protocols = {"protocol_whitelist": "none"}
        try:
            with av.open(file, "r", demuxer, container_options=no_protocols, metadata_errors="replace") as container:
                yield container
        except av.FFmpegError as error:
            raise Unreadable(DAMAGED) from error


def _identify(header: bytes) -> tuple[str, Callable[[BinaryIO], int]]:
    if header[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip"):
        return "mov", _mov_end
    if header.startswith(b"\x1a\x45\xdf\xa3"):
        return "matroska", _matroska_end
    if header.startswith(b"RIFF") and header[8:12] == b"AVI ":
        return "avi", _avi_end
    if _SOUND.match(header):
        raise Unreadable(ONLY_SOUND)
    raise Unreadable(DAMAGED if _PICTURE.match(header) else UNKNOWN_FORMAT)


def _mov_end(file: BinaryIO) -> int:
    """Where the last box with frames or their index ends. Some phones append data that is not a box."""
    position = end = file.seek(0)
    while len(header := file.read(16)) >= 8:
        size, kind = struct.unpack_from(">I4s", header)
        if size == 1:
            size = int.from_bytes(header[8:])
        if not 8 <= size < 2**48:  # 0 means "to the end of the file"
            break
        position += size
        if kind in (b"moov", b"moof", b"mdat"):
            end = position
        file.seek(min(position, file.seek(0, io.SEEK_END)))
    return end


def _matroska_end(file: BinaryIO) -> int:
    """Where the segment ends. A live recording, such as a browser's, does not say."""
    end = 0
    for _element in ("header", "segment"):
        file.seek(end + 4)  # past the element's id
        field = file.read(8).ljust(8, b"\0")
        width = min(9 - field[0].bit_length(), 8)  # leading zeros count the further bytes
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(field[:width]) & unknown
        if size == unknown:
            break
        end += 4 + width + size
        if end > file.seek(0, io.SEEK_END):
            break
    return end


def _avi_end(file: BinaryIO) -> int:
    """Where the last RIFF chunk ends. A live recording leaves its size at the largest value."""
    end = file.seek(0)
    while (header := file.read(8)).startswith(b"RIFF") and header[4:] != b"\xff" * 4:
        end = file.seek(end + 8 + int.from_bytes(header[4:], "little"))
    return end
