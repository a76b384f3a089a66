"""Removing a photo's own object, with the `layers` editor's fill as the teacher.

A model that only ever removes what was pasted learns to look for the paste. The fill is a guess, so these pairs are
for training and never go into a dataset.
"""

from random import Random

from engine.language.steps import Kind
from engine.layers.fill import fill
from engine.layers.scene import blend, coverage
from engine.layers.spread import grow
from engine.media import fit_within, resize
from synth.collage.props import Sort
from synth.collage.rendering import Drawn
from synth.collage.staging import Staging
from synth.collage.subjects import Subject

SIDE = 56  # the compact editor learns only a fill's broad shapes, and at this size they cost little
LARGEST_SHARE = 0.55  # of the picture; more leaves too little to fill it from


def suits(kind: Kind, staging: Staging, subject: Subject) -> bool:
    """Only in stills, since frames that are filled one by one flicker."""
    return (
        kind == Kind.REMOVE and subject.first.sort == Sort.NATIVE and not staging.props and staging.setting.frames == 1
    )


def draw(rng: Random, staging: Staging, subject: Subject) -> Drawn | None:
    (source,), size = staging.pictures, staging.setting.size
    hole = grow(coverage(tuple(prop.layers[0] for prop in subject.props), size), 0.01 * max(size))
    if not 0 < hole.mean() / 255 <= LARGEST_SHARE:
        return None
    small = fit_within(size, SIDE)
    filled = fill(resize(source, small), grow(resize(hole, small), 1), rng.getrandbits(16))
    return Drawn([blend(source, resize(filled, size), hole)], [hole])
