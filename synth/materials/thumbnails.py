"""Small pictures of materials, for browsing. A clip is shown by its middle frame."""

from engine.media import Frame, fit_within, resize
from synth.materials.library import Library
from synth.materials.records import StoredObject, StoredPhoto

SIDE = 192


def photo_thumbnail(library: Library, photo: StoredPhoto, side: int = SIDE) -> Frame:
    return _shrunk(library.photo_pixels(photo.id, photo.frames // 2), side)


def object_thumbnail(library: Library, stored: StoredObject, side: int = SIDE) -> Frame:
    """RGBA."""
    return _shrunk(library.material(stored, stored.frames // 2).pixels, side)


def _shrunk(pixels: Frame, side: int) -> Frame:
    return resize(pixels, fit_within((pixels.shape[1], pixels.shape[0]), side))
