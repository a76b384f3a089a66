"""ICC profiles and alpha."""

import io
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageCms

from engine.media.clip import Frame, Media

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def to_srgb(frame: Frame, profile: bytes | None) -> Frame:
    return frame if profile is None else _convert(frame, profile, SRGB)


def from_srgb(frame: Frame, profile: bytes | None) -> Frame:
    return frame if profile is None else _convert(frame, SRGB, profile)


def srgb(media: Media) -> Media:
    """The same media in sRGB."""
    if media.profile is None:
        return media
    return replace(media, profile=None, decode=lambda size: (to_srgb(f, media.profile) for f in media.frames(size)))


def flatten(frame: Frame) -> Frame:
    """The frame as it looks over white. One without alpha comes back as it is."""
    if frame.shape[2:] != (4,):
        return frame
    picture = Image.fromarray(frame)
    white = Image.new("RGB", picture.size, "white")
    white.paste(picture, mask=picture)
    return np.array(white)


def with_alpha(frame: Frame) -> Frame:
    return frame if frame.shape[2] == 4 else cv2.cvtColor(frame, cv2.COLOR_RGB2RGBA)


@lru_cache(maxsize=16)
def distinct_profile(profile: bytes | None) -> bytes | None:
    """`profile`, unless it is sRGB in effect or, as viewers would find too, of no use for RGB values."""
    if not profile:
        return None
    levels = np.linspace(0, 255, 9).astype(np.uint8)
    swatches = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3)
    try:
        # Going from sRGB clips nothing in a wider gamut, and going to it clips nothing in a narrower one.
        shift = min(np.abs(go(swatches, profile).astype(int) - swatches).max() for go in (from_srgb, to_srgb))
    except ImageCms.PyCMSError:
        return None
    return profile if shift > 2 else None


def rendered_in_srgb(picture: Image.Image, profile: bytes | None) -> Image.Image:
    """A grey or CMYK picture as sRGB, through its profile if that is usable."""
    try:
        return _transform(profile, SRGB, picture.mode).apply(picture) if profile else picture.convert("RGB")
    except ImageCms.PyCMSError:
        return picture.convert("RGB")


def _convert(frame: Frame, source: bytes, target: bytes) -> Frame:
    picture = Image.fromarray(frame)
    return np.array(_transform(source, target, picture.mode).apply(picture))


@lru_cache(maxsize=32)
def _transform(source: bytes, target: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    # Without LittleCMS's one-pixel cache, threads can share a transform.
    into = "RGBA" if mode == "RGBA" else "RGB"
    return ImageCms.buildTransform(io.BytesIO(source), io.BytesIO(target), mode, into, flags=ImageCms.Flags.NOCACHE)
