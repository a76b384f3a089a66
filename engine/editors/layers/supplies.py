"""Objects and backdrops to bring into a scene, from the reference picture or the material library."""

import cv2
import numpy as np

from engine.editors.base import Request
from engine.errors import Beyond, Remedy
from engine.language.steps import Subject
from engine.layers.matte import lift
from engine.layers.paint import repaint
from engine.layers.scene import Layer
from engine.media import Frame, Media, fit_within, flatten
from engine.perception import finder, things
from engine.perception.footage import STILL_SIDE
from engine.perception.look import Look
from engine.perception.outline import outline_sightings
from engine.perception.text import embed_phrases

LONGEST_SIDE = 2048
SAME_PLACE = 0.7  # the least cosine between the words asked for and a backdrop's caption
_REMEDY = Remedy(
    "Attach a reference picture of it, or add one to the library with `dreamve materials add`.",
    "Attach a picture of it as the Reference, or add one under Synthesize.",
)


def newcomer(request: Request, wanted: Subject | None) -> Layer:
    if request.reference is not None:
        return _from_reference(request.reference, wanted)
    if wanted is None:
        raise Beyond("Name the object, or attach a reference picture of it.")
    return _from_library(request, wanted)


def backdrop(request: Request, wanted: Subject | None) -> Frame:
    if request.reference is not None:
        return flatten(request.reference.first())
    if wanted is None:
        raise Beyond("Attach a reference picture to use as the background, or name a colour.")
    stored = request.materials.backdrops() if request.materials else {}
    if request.materials and stored:
        vectors = embed_phrases([wanted.phrase, *stored])
        closeness = (vectors[1:] @ vectors[0]).cpu().numpy() + [
            set(wanted.phrase.split()) <= set(c.split()) for c in stored
        ]
        if closeness.max() >= SAME_PLACE:
            return request.materials.photo_pixels(list(stored.values())[closeness.argmax()])
    raise Beyond(f"The material library has no picture of {things.with_article(wanted.phrase)}.", _REMEDY)


def _from_reference(reference: Media, wanted: Subject | None) -> Layer:
    frame = reference.first(fit_within(reference.size, LONGEST_SIDE))
    if reference.has_alpha and (frame[..., 3] < 128).mean() > 0.02 and frame[..., 3].max() > 127:
        return Layer.lift(frame, np.ascontiguousarray(frame[..., 3]))
    look = Look(flatten(reference.first(fit_within(reference.size, STILL_SIDE))))
    try:
        found = finder.candidates(look, Subject(wanted.noun, wanted.noun)) if wanted else finder.main_subjects(look)
    except finder.NotFound:
        what = f"no {wanted.noun}" if wanted else "no clear subject"
        raise Beyond(f"Found {what} in the reference picture. A cut-out on a transparent background works.") from None
    return lift(flatten(frame), outline_sightings(look, found[:1])[0])


def _from_library(request: Request, wanted: Subject) -> Layer:
    library = request.materials
    names = library.names() if library else []
    fitting = [name for name in [wanted.phrase, *things.meanings(wanted.noun)] if name in names]
    fitting += [name for name in names if name.endswith(f" {wanted.noun}") and things.usual_size(name) is None]
    missing = Beyond(f"The material library has no {wanted.phrase}.", _REMEDY)
    if library is None or not fitting:
        raise missing
    cutouts = [material.pixels for material in library.cutouts(fitting[0])]
    # Any colour can be painted on; other descriptive words must be true of the material already.
    colour_words = set(wanted.colour.name.split()) if wanted.colour and fitting[0] != wanted.phrase else set()
    described = " ".join(word for word in wanted.phrase.split() if word not in colour_words)
    pixels = cutouts[0]
    if len(cutouts) > 1 or described != fitting[0]:
        pixels = _best_described(cutouts, described, fitting[0], things.opposite(wanted.noun), missing)
    layer = Layer(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), _softened(np.ascontiguousarray(pixels[..., 3])))
    if wanted.colour and colour_words:
        return Layer(repaint(layer.pixels, layer.tone, wanted.colour.rgb), layer.alpha)
    return layer


def _best_described(cutouts: list[Frame], described: str, name: str, opposite: str | None, missing: Beyond) -> Frame:
    looks = [Look(flatten(pixels)) for pixels in cutouts]
    scores = np.array([look.likeness(look.whole, [described, opposite or name]) for look in looks])
    fits = scores[:, 0] - scores[:, 1] >= (0 if opposite else finder.MISFIT / 2)
    if not fits.any():
        raise missing
    return cutouts[int(np.argmax(np.where(fits, scores[:, 0], -np.inf)))]


def _softened(alpha: np.ndarray) -> np.ndarray:
    """A traced outline is hard, and takes in a little of its old background."""
    if ((alpha > 0) & (alpha < 255)).any():
        return alpha
    return cv2.min(alpha, cv2.GaussianBlur(cv2.erode(alpha, None, borderValue=0), (0, 0), 0.9))
