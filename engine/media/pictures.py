"""Reading what Pillow decodes: stills, and animated GIF, WebP, PNG and AVIF."""

import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, UnidentifiedImageError

from engine.media import faults
from engine.media.clip import Frame, Media, Size
from engine.media.colour import distinct_profile, rendered_in_srgb
from engine.media.faults import DAMAGED, Unreadable, reading
from engine.media.orientation import Orientation
from engine.media.tonemap import Signal

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "BMP", "TIFF")  # JPEG opens MPO too
ANIMATED = ("GIF", "WEBP", "PNG", "AVIF")  # in the others, further pictures are pages, previews or depth maps
GREY_MODES = ("1", "L", "LA")

pillow_heif.register_heif_opener()
# Pillow warns at this figure and refuses at twice it. Its default would refuse a 200-megapixel phone photo.
Image.MAX_IMAGE_PIXELS = faults.MAX_PICTURE_PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_picture(path: Path) -> Media | None:
    """None if the file is in none of the picture formats."""
    with path.open("rb") as file, _decoding():
        header = file.read(4096)
        try:
            picture = Image.open(file, formats=FORMATS)
        except UnidentifiedImageError:
            return None
        faults.check_bytes(path.stat().st_size, faults.MAX_PICTURE_BYTES)
        is_rgb = picture.mode in ("RGB", "RGBA", "P", "PA")
        profile = distinct_profile(picture.info.get("icc_profile")) if is_rgb else None
        signal = _signal(picture, header)
        if picture.format in ANIMATED and getattr(picture, "is_animated", False):
            return replace(_animation(path, picture, signal), profile=profile)
        picture.load()
        frame = _pixels(picture, signal, with_alpha=_shows_through(picture))
        return replace(Media.of([frame]), profile=profile)


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise Unreadable(f"it is over the limit of {faults.MAX_PICTURE_PIXELS / 10**6:g} megapixels") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, LookupError, TypeError, struct.error) as error:
        raise Unreadable(DAMAGED) from error  # each of Pillow's plugins fails in its own way


def _animation(path: Path, picture: Image.Image, signal: Signal) -> Media:
    faults.check_frame_size(*picture.size)
    lengths, has_alpha = [], False
    for page in _pages(picture):
        milliseconds = round(page.info.get("duration", 0))
        lengths.append(Fraction(milliseconds if milliseconds > 10 else 100, 1000))  # as browsers play them
        has_alpha = has_alpha or _shows_through(page)
    *times, duration = accumulate(lengths, initial=Fraction(0))
    faults.check_duration(duration)

    def decode(_: Size) -> Iterator[Frame]:
        with reading(path), path.open("rb") as file, _decoding():
            for page in _pages(Image.open(file, formats=ANIMATED)):
                yield _pixels(page, signal, has_alpha)

    return Media(Orientation.of_picture(picture).turn(picture.size), tuple(times), duration, decode, has_alpha)


def _pages(picture: Image.Image) -> Iterator[Image.Image]:
    count = getattr(picture, "n_frames", 1)
    faults.check_frame_count(count)
    first = int(picture.info.get("default_image", False))  # an APNG may start with a poster that is not played
    for index in range(first, count):
        picture.seek(index)
        picture.load()
        yield picture


def _shows_through(picture: Image.Image) -> bool:
    return picture.has_transparency_data and bool(np.asarray(_alpha(picture)).min() < 255)


def _alpha(picture: Image.Image) -> Image.Image:
    return (picture if "A" in picture.getbands() else picture.convert("RGBA")).getchannel("A")


def _pixels(picture: Image.Image, signal: Signal, with_alpha: bool) -> Frame:
    if with_alpha and picture.mode == "RGBA":
        frame = np.array(picture)
    elif with_alpha:
        frame = np.dstack([np.asarray(_colour(picture)), np.asarray(_alpha(picture))])
    else:
        frame = np.array(_colour(picture))
    frame = Orientation.of_picture(picture).upright(frame)
    return frame if signal.is_srgb else signal.to_srgb(frame.astype(np.uint16) * np.uint16(257))


def _colour(picture: Image.Image) -> Image.Image:
    profile = picture.info.get("icc_profile")
    if picture.mode == "RGB":
        return picture
    if picture.mode == "CMYK":
        return rendered_in_srgb(picture, profile)
    if picture.mode in GREY_MODES:
        return rendered_in_srgb(picture.convert("L"), profile)
    if picture.mode.startswith(("I", "F")):  # Pillow would clip these at 255 and not scale them
        levels = np.asarray(picture) * np.float32(255 if picture.mode == "F" else 1 / 257)
        return rendered_in_srgb(Image.fromarray(levels.round().clip(0, 255).astype(np.uint8)), profile)
    return (picture.convert("RGBA") if picture.mode == "P" else picture).convert("RGB")


def _signal(picture: Image.Image, header: bytes) -> Signal:
    """HEIC and AVIF can state their colours as video does, in place of a profile."""
    if picture.info.get("icc_profile"):
        return Signal()
    if nclx := picture.info.get("nclx_profile"):
        return Signal(nclx["color_primaries"], nclx["transfer_characteristics"])
    if picture.format == "AVIF" and (box := re.search(rb"colrnclx(.{4})", header, re.DOTALL)):
        return Signal(*struct.unpack(">HH", box[1]))  # Pillow does not pass this box on
    return Signal()
