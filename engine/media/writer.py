"""One writer for stills and clips. The suffix picks the format, and a file appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
from PIL import Image

from engine.errors import UserError
from engine.files import atomic, same_file
from engine.media.clip import Media
from engine.media.colour import flatten
from engine.media.encoding import MP4, WEBM, encode_clip
from engine.progress import Progress


@dataclass(frozen=True)
class StillFormat:
    name: str
    options: dict[str, Any]
    keeps_alpha: bool
    longest_side: int


PNG = StillFormat("PNG", {"compress_level": 1}, keeps_alpha=True, longest_side=2**31 - 1)
JPEG = StillFormat("JPEG", {"quality": 95, "subsampling": "4:4:4"}, keeps_alpha=False, longest_side=65_500)
WEBP = StillFormat(
    "WEBP", {"lossless": True, "exact": True, "method": 0, "quality": 0}, keeps_alpha=True, longest_side=16_383
)

STILL_FORMATS = {".png": PNG, ".jpg": JPEG, ".jpeg": JPEG, ".webp": WEBP}
CLIP_FORMATS = {".mp4": MP4, ".webm": WEBM}


def default_suffix(media: Media) -> str:
    return ".png" if media.is_still else ".mp4"


def check_destination(media: Media, path: str | Path) -> None:
    """Refuse now what `write` would refuse, before any work goes into the frames."""
    path = Path(path)
    kind, formats = ("still", STILL_FORMATS) if media.is_still else ("clip", CLIP_FORMATS)
    with _writing(path):
        if path.is_dir():
            raise UserError(f"Cannot write {path}: it is a folder. Name a file.")
        if any(source and same_file(source, path) for source in (media.origin, media.sound)):
            raise UserError(f"Cannot write {path}: that would overwrite the source. Choose another name.")
        nearest = next(parent for parent in path.absolute().parents if parent.exists())
        if not nearest.is_dir():
            raise UserError(f"Cannot write {path}: {nearest.name} is not a folder.")
    form = formats.get(path.suffix.lower())
    if form is None:
        *others, last = formats
        raise UserError(f"Cannot write {path}: a {kind} needs a name that ends in {', '.join(others)} or {last}.")
    if max(media.size) > form.longest_side:
        raise UserError(f"Cannot write {path}: {path.suffix} holds at most {form.longest_side:,} pixels a side.")


def write(media: Media, path: str | Path, progress: Progress | None = None) -> Path:
    """Write the pixels, timing, profile and sound, and no other tag. Each frame is read once."""
    path = Path(path)
    check_destination(media, path)
    suffix = path.suffix.lower()
    with _writing(path), atomic(path) as scratch:
        if media.is_still:
            _save_still(media, scratch, STILL_FORMATS[suffix])
        else:
            frames = (progress or Progress()).over(media.frames(), "Writing the clip", len(media))
            encode_clip(media, frames, scratch, CLIP_FORMATS[suffix])
    return path


def _save_still(media: Media, path: Path, form: StillFormat) -> None:
    frame = media.first()
    picture = Image.fromarray(frame if form.keeps_alpha else flatten(frame))
    picture.save(path, form.name, icc_profile=media.profile if frame.ndim == 3 else None, **form.options)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, av.FFmpegError) as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error
