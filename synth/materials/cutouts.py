"""Making a material of a picture or clip with a transparent background."""

import numpy as np

from engine.errors import UserError
from engine.layers.spread import spread
from engine.media import Frame
from synth.materials.excerpt import Excerpt
from synth.materials.records import CUTOUT, NewObject, NewPhoto
from synth.materials.shape import on_white

LEAST_CLEAR = 0.02  # of the picture; less is a photo with rounded corners


def is_cutout(excerpt: Excerpt) -> bool:
    first = excerpt.frames[0]
    return first.shape[2] == 4 and (first[..., 3] < 128).mean() > LEAST_CLEAR


def from_cutout(excerpt: Excerpt, name: str) -> NewPhoto:
    """Without a name, the captioner gives one."""
    frames = [frame for frame in excerpt.frames if frame[..., 3].max() >= 128]
    if not frames:
        raise UserError("it is transparent all over")
    masks = [np.ascontiguousarray(frame[..., 3]) for frame in frames]
    colours, caption = [_bled(frame) for frame in frames], ""
    if not name:
        from synth.materials.captions import describe_object
        from synth.materials.naming import recognised_name

        shown = on_white(colours[len(frames) // 2], masks[len(frames) // 2])
        if not (name := recognised_name(shown)):
            raise UserError("could not tell what it shows. Name the file after the object, such as dog.png")
        caption = describe_object(shown, name)
    rate = excerpt.rate if len(frames) > 1 else 0
    return NewPhoto(colours, CUTOUT, [NewObject(name, masks, True, caption)], caption=caption or name, rate=rate)


def _bled(frame: Frame) -> Frame:
    """The object's colours in place of what its transparency hides, which JPEG and resizing would mix into its edge."""
    return spread(frame[..., :3], frame[..., 3] > 0).round().clip(0, 255).astype(np.uint8)
