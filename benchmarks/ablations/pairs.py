"""The ablations' pairs, all of the drawn world: datasets to train on, and exact edits to judge on."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count as count_from
from itertools import islice
from random import Random

import numpy as np

from engine.media import Media
from synth import world
from synth.generate.job import generate_dataset
from synth.generate.plan import Plan
from synth.pair import Origin, Pair
from synth.store import Status, Store, StoredPair
from synth.world.scenes import empty_scene

STILL = (0,)
CLIP = (0, world.SETTLED // 2, world.SETTLED)  # frames before, during and after what happens


def exact(edit: world.Edit, moments: tuple[int, ...]) -> Pair:
    before, after = ([world.frame_of(scene, at) for at in moments] for scene in (edit.source, edit.target))
    masks = [(one != other).any(2) * np.uint8(255) for one, other in zip(before, after, strict=True)]
    source, target, mask = (Media.of(frames, world.RATE) for frames in (before, after, masks))
    return Pair(source, target, mask, edit.instruction, edit.kind, edit.name, origin=Origin("collage"))


def edits_of(scene: str, moments: tuple[int, ...]) -> list[world.Edit]:
    """One of each kind that a still can show too."""
    return world.random_edits(world.random_scene(scene, still=moments == STILL), scene, still=True)


def still_datasets(count: int) -> dict[str, str]:
    """Their names, by arm. All have the edits of those generated pairs that pass the filter: only pixels differ."""
    store, names = Store(), {arm: f"{arm}-{count}" for arm in ("collage", "generated", "both")}
    plan = Plan.of(generator="compact", clips=False, edits=len(world.KINDS))
    generate_dataset(store, names["generated"], plan, count)
    generated = list(store.dataset(names["generated"]).pairs())
    kept = [pair for pair in generated if pair.status != Status.REJECTED]
    sources = islice(plan.author.sources(), count)
    edits = {(source.number, p.kind): p.truth for source in sources for p in source.prompts if p.truth}
    for arm in ("collage", "both"):
        dataset = store.create(names[arm])
        for place in dataset.missing(arm, len(kept)):
            pair, scene = kept[place], kept[place].description.origin.seed[1]
            is_generated = arm == "both" and scene % 2
            made = pair.load() if is_generated else _collage(edits[scene, pair.description.kind], STILL, place)
            dataset.add(made, (arm, place))
    print(_funnel(generated, kept), flush=True)
    return names


def clip_dataset(count: int) -> str:
    def edits() -> Iterator[world.Edit]:
        for number in count_from():
            yield from edits_of(f"clip {number}", CLIP)

    dataset, chosen = Store().create(f"clips-{count}"), list(islice(edits(), count))
    for place in dataset.missing("clips", count):
        dataset.add(_collage(chosen[place], CLIP, place), ("clips", place))
    return dataset.name


def _collage(edit: world.Edit, moments: tuple[int, ...], seed: int) -> Pair:
    """A collage cannot relight a background. It can only put the objects on another, whose ripples lie elsewhere."""
    if edit.kind == "background":
        edit = replace(edit, target=replace(edit.target, offset=empty_scene(Random(seed)).offset))
    return exact(edit, moments)


def _funnel(generated: list[StoredPair], kept: list[StoredPair]) -> str:
    made, passed = (Counter(pair.description.kind for pair in pairs) for pairs in (generated, kept))
    kinds = ", ".join(f"{kind} {passed[kind]} of {made[kind]}" for kind in sorted(made))
    return f"The filter kept {len(kept)} of {len(generated)} generated pairs: {kinds}."
