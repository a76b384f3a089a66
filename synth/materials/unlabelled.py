"""Making materials of a still or a clip that comes with no masks."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from engine.layers.matte import lift
from engine.media import Frame, Mask, Media, evenly_spaced, fit_within, resize
from engine.perception import things
from engine.perception.footage import STILL_SIDE, Footage
from engine.perception.look import Look
from engine.progress import Progress
from synth.materials.captions import describe_object, describe_scene
from synth.materials.cutting import Cut, cut_out
from synth.materials.records import BACKGROUND, FOUND, NewObject, NewPhoto
from synth.materials.shape import on_white
from synth.materials.spotting import SEEN, Spot, spot
from synth.materials.tracking import best_span, whole_runs

MOST_IN_STILL, MOST_IN_CLIP = 4, 3
# The shares of a picture from which a creature, or any other thing, is its subject.
CREATURE_SHARE, THING_SHARE = 0.08, 0.25


def from_still(frame: Frame, progress: Progress) -> NewPhoto:
    size = frame.shape[1], frame.shape[0]
    look = Look(resize(frame, fit_within(size, STILL_SIDE)))
    spots = spot(look)
    cuts = list(islice(cut_out(look, spots, progress), MOST_IN_STILL))
    objects = [_described(cut, look, [lift(frame, cut.mask).mask(size)]) for cut in cuts]
    return _assembled([frame], 0, look, spots, objects, _census(spots, cuts))


def from_clip(frames: Sequence[Frame], rate: float, progress: Progress) -> NewPhoto:
    """Keeps the longest shot, or the part of it in which an object stays whole."""
    footage = Footage(Media.of(frames), progress.muted())
    shot = max(footage.shots, key=len)
    tried = []
    for anchor in _anchors(frames, shot):
        look = footage.look(anchor)
        spots = spot(look)
        cuts = list(islice(cut_out(look, spots, progress), MOST_IN_CLIP))
        runs = whole_runs(footage, anchor, [cut.mask for cut in cuts], progress) if cuts else []
        span = best_span(runs, shot)
        lasting = [(cut, run) for cut, run in zip(cuts, runs, strict=True) if span[0] in run and span[-1] in run]
        tried.append((look, spots, cuts))
        if lasting:
            break
    else:
        look, spots, cuts = tried[0]
    size = frames[0].shape[1], frames[0].shape[0]
    objects = [_described(cut, look, [resize(run[index], size) for index in span]) for cut, run in lasting]
    seen = _census(spots, cuts)
    for index in evenly_spaced(len(span), 4):  # things come and go
        progress.check()
        seen |= Counter(sighting.label for sighting in footage.look(span[index]).everything(least=SEEN))
    return _assembled(frames[span.start : span.stop], rate, look, spots, objects, seen)


def _anchors(frames: Sequence[Frame], shot: range) -> list[int]:
    """Frames to look in: the middle one, the one least like the rest, as when a car passes, and an early one."""
    glances = np.stack([resize(frames[index], (32, 24)) for index in shot]).astype(np.float32)
    oddest = int(np.abs(glances - np.median(glances, axis=0)).sum((1, 2, 3)).argmax())
    return list(dict.fromkeys(shot[position] for position in (len(shot) // 2, oddest, len(shot) // 8)))


def _described(cut: Cut, look: Look, masks: list[Mask]) -> NewObject:
    return NewObject(cut.name, masks, whole=True, caption=describe_object(on_white(look.frame, cut.mask), cut.name))


def _census(spots: list[Spot], cuts: list[Cut]) -> Counter[str]:
    """Where one "horse" proved to be a camel, the other "horses" may be either, and count as both."""
    names = {cut.spot: cut.name for cut in cuts}
    renamed = {(cut.spot.label, cut.name) for cut in cuts if cut.name != cut.spot.label}
    seen = Counter(names.get(one, one.label) for one in spots)
    return seen + Counter(name for one in spots if one not in names for label, name in renamed if label == one.label)


def _assembled(
    frames: Sequence[Frame], rate: float, look: Look, spots: list[Spot], objects: list[NewObject], seen: Counter[str]
) -> NewPhoto:
    return NewPhoto(
        frames,
        FOUND if objects else BACKGROUND,
        objects,
        others=list((seen - Counter(new.name for new in objects)).elements()),
        caption=describe_scene(look) or _listing(spots, objects),
        rate=rate,
        backdrop=not any(_dominates(one, look) for one in spots),
    )


def _listing(spots: list[Spot], objects: list[NewObject]) -> str:
    """A plain caption, for when the captioner's was not borne out."""
    names = [new.name for new in objects] or [one.label for one in spots if one.detected]
    listed = " and ".join(things.with_article(name) for name in list(dict.fromkeys(names))[:2])
    return listed and f"a scene with {listed}"


def _dominates(one: Spot, look: Look) -> bool:
    least = CREATURE_SHARE if things.is_a(one.label, "creature") else THING_SHARE
    return not things.is_a(one.label, "surface") and one.box.area > least * look.whole.area
