"""Captions for materials that were taken as they came."""

from engine.perception.look import Look
from engine.progress import Progress
from synth.materials.captions import describe_object, describe_scene
from synth.materials.library import Library
from synth.materials.shape import on_white

SMALLEST_AREA = 48**2  # pixels; the captioner invents what it cannot see


def describe_missing(library: Library, progress: Progress) -> tuple[int, int]:
    """Caption the whole objects and the photos that have none. Returns how many of each got one."""
    objects = [s for s in library.objects() if s.whole and not s.caption and s.area >= SMALLEST_AREA]
    for stored in progress.over(objects, "Describing objects", len(objects)):
        pixels = library.material(stored, stored.frames // 2).pixels
        cutout = on_white(pixels[..., :3], pixels[..., 3].copy())
        library.caption_object(stored.id, caption=describe_object(cutout, stored.name))
    photos, captioned = [photo for photo in library.photos() if not photo.caption], 0
    for photo in progress.over(photos, "Describing photos", len(photos)):
        if caption := describe_scene(Look(library.photo_pixels(photo.id, photo.frames // 2))):
            library.caption_photo(photo.id, caption)
            captioned += 1
    return len(objects), captioned
