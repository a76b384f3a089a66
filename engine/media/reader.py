"""One reader for stills and clips, which goes by a file's content and never by its name."""

import stat
from dataclasses import replace
from pathlib import Path

from engine.media import faults
from engine.media.clip import Media
from engine.media.faults import Unreadable, reading
from engine.media.pictures import read_picture
from engine.media.video import read_video

# For picking the media out of a folder.
PICTURE_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".apng", ".webp", ".gif", ".heic", ".heif", ".avif"}
PICTURE_SUFFIXES |= {".bmp", ".tif", ".tiff"}
MEDIA_SUFFIXES = PICTURE_SUFFIXES | {".mp4", ".m4v", ".mov", ".3gp", ".webm", ".mkv", ".avi"}


def read(path: str | Path) -> Media:
    """Upright 8-bit frames. A still is decoded now and a clip as it is used, so a clip's file must stay in place."""
    path = Path(path)
    with reading(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not an ordinary file")
        if status.st_size == 0:
            raise Unreadable("it is empty")
        faults.check_bytes(status.st_size, faults.MAX_FILE_BYTES)
        origin = path.absolute()
        return replace(read_picture(origin) or read_video(origin), origin=origin)
