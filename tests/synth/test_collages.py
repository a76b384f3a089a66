"""Pairs are checked from their pixels. Each object in the drawn library has a hue of its own, on a grey ground."""

import json
import re
import tracemalloc
from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import UserError
from engine.geometry import Box
from engine.language.colours import BASIC
from engine.language.steps import Kind
from synth.collage.pairs import KINDS, Collages, Mix
from synth.collage.sizes import CLIP_LENGTHS, CLIP_SIZES, STILL_SIZES
from synth.collage.vocabulary import place_in, senses
from synth.materials.library import Library
from synth.materials.records import ANNOTATED, BACKGROUND, CUTOUT, FOUND, NewObject, NewPhoto
from tests.samples import disc, texture

HUES = {"dog": 0, "cat": 30, "horse": 60, "cow": 90, "sheep": 120, "zebra": 150}
PHOTO, SMALL = (320, 240), (192, 160)
FOUR = Mix(kinds={Kind.RECOLOUR: 4, Kind.MASK: 2, Kind.BACKGROUND: 1.5, Kind.REMOVE: 3}, absent=0.22)
seeds = st.integers(0, 10**6)


def photo(seed, *things, frames=1, origin=ANNOTATED, **fields):
    """`things` are (name, centre) of discs, which in a clip move right."""
    ground = cv2.cvtColor(texture(*PHOTO, seed)[..., 0] // 4 + 90 + 22 * seed, cv2.COLOR_GRAY2RGB)
    pictures, objects = [np.roll(ground, frame, 0) for frame in range(frames)], []
    for name, (x, y) in things:
        masks = [disc(PHOTO, (x + 2 * frame, y), 36) for frame in range(frames)]
        for picture, mask in zip(pictures, masks, strict=True):
            picture[mask > 0] = cv2.cvtColor(np.uint8([[[HUES[name], 255, 230]]]), cv2.COLOR_HSV2RGB)
        objects.append(NewObject(name, masks, whole=True, caption=f"round {name}"))
    return NewPhoto(pictures, origin, objects, rate=12 * (frames > 1), **fields)


def filled(folder, *photos):
    library = Library(folder)
    for number, new in enumerate(photos):
        library.add(f"digest{number}", f"{number}.png", new)
    return library


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    return filled(
        tmp_path_factory.mktemp("farm"),
        photo(0, ("dog", (160, 130)), caption="A dog in a grassy field.", licence="CC BY"),
        photo(1, ("cat", (80, 140)), ("cat", (240, 140)), caption="Two cats on a street"),
        photo(2, ("horse", (100, 150)), ("cow", (230, 120))),
        photo(3, ("sheep", (120, 130)), frames=12, origin=FOUND, caption="a sheep on a beach"),
        photo(4, ("zebra", (160, 120)), origin=CUTOUT),
        photo(5, origin=BACKGROUND, caption="a grey wall", backdrop=True),
    )


@pytest.fixture(scope="module")
def only(farm):
    return {kind: Collages(farm, Mix(kinds={kind: 1})) for kind in KINDS}


def stack(media):
    return np.stack(list(media.frames()))


def where(frame, name):
    hue, saturation, value = cv2.split(cv2.cvtColor(frame, cv2.COLOR_RGB2HSV))
    return ((np.abs((hue.astype(int) - HUES[name] + 90) % 180 - 90) < 8) & (saturation > 190) & (value > 90)).view("u1")


def blobs(frame, name):
    """Boxes of the things of that name, from left to right. Those that touch are parted at their waist."""
    mask = where(frame, name)
    depth = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    _, _, stats, _ = cv2.connectedComponentsWithStats((depth > max(0.75 * depth.max(), 2)).view("u1"))
    return sorted(Box(x, y, x + w, y + h) for x, y, w, h, _ in stats[1:])


def near(pixels, colour):
    return np.abs(pixels.astype(int) - BASIC[colour]).max(-1) < 12


def check_kind(pair, source, target, mask):
    facts, name = pair.origin.settings, pair.name
    if facts["subject"] in ("text", "shape"):
        assert name in pair.instruction
        assert (name in pair.source_caption) == (pair.kind != Kind.ADD_TEXT)
        return
    before, after = where(source, name), where(target, name)
    old, new = Box.around(before), Box.around(after)
    if pair.kind == Kind.ADD:
        assert not before.any() and after.any()
    elif pair.kind in (Kind.REMOVE, Kind.REPLACE):
        assert len(blobs(source, name)) == 1
        assert after.sum() < 0.02 * before.sum()  # where two other hues meet, a few pixels may have this one
        newcomers = [n for n in HUES if (where(target, n) > where(source, n))[old.window].mean() > 0.4]
        assert pair.kind == Kind.REMOVE or any(n in pair.instruction and n in pair.target_caption for n in newcomers)
    elif pair.kind == Kind.COUNT:
        change = facts["change"] if facts["form"] == "more" else -facts["change"]
        assert (len(blobs(source, name)), len(blobs(target, name))) == (facts["total"] - change, facts["total"])
    elif pair.kind == Kind.RESIZE:
        factor = 1 + facts["percent"] / (100 if facts["form"] == "larger" else -100)
        assert (after.sum() / before.sum()) ** 0.5 == pytest.approx(factor, abs=0.09)
    elif pair.kind == Kind.MOVE:
        right, down = np.subtract(new.centre, old.centre)
        moved = {"left": -right, "right": right, "up": -down, "down": down}
        assert max(moved, key=moved.get) == facts["direction"] and facts["direction"] in pair.instruction
    elif pair.kind == Kind.MASK:
        assert near(target[(mask > 0) & (before > 0)], facts["colour"]).mean() > 0.8
        assert before[mask > 0].mean() > 0.6
    elif pair.kind == Kind.BOX:
        assert near(target[mask > 0], facts["colour"]).all() and before[Box.around(mask).window].mean() > 0.3
    elif pair.kind == Kind.BACKGROUND:
        assert (before & after).any() and mask.mean() > 100
        assert facts["form"] == "background" or near(target, facts["colour"]).mean() > 0.5
    else:
        assert before[mask > 0].mean() > 0.6
    assert "colour" not in facts or facts["colour"] in pair.instruction


def check(pair):
    source, target, mask = stack(pair.source), stack(pair.target), stack(pair.mask)
    assert np.array_equal(source[mask == 0], target[mask == 0])
    assert not mask[mask < 255].any()
    assert pair.source_caption != pair.target_caption
    assert not re.search(r"[{}()|=]|  | a [aeiou]", pair.instruction + pair.source_caption + pair.target_caption)
    json.dumps(dict(pair.origin.settings))
    for frame in {0, len(source) // 2, len(source) - 1}:
        assert (cv2.absdiff(source[frame], target[frame]).max(-1) > 24).mean() > 0.001
        check_kind(pair, source[frame], target[frame], mask[frame])


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=25)
@given(seed=seeds)
def test_a_still_shows_what_its_instruction_says_and_nothing_else(only, kind, seed):
    pair = only[kind].pair(seed, 0, size=(256, 224))
    assert pair.kind == kind
    check(pair)


@pytest.mark.parametrize("kind", KINDS)
def test_a_clip_does_so_throughout(only, kind):
    for index in range(2):
        pair = only[kind].pair(0, index, clips=True, size=SMALL)
        assert len(pair.source) == len(pair.target) == len(pair.mask) in CLIP_LENGTHS
        assert not np.array_equal(*stack(pair.source)[[0, 5]])
        check(pair)


def test_one_of_two_namesakes_is_named_by_its_side(only):
    pairs = [only[Kind.MASK].pair(1, index, size=(256, 192)) for index in range(120)]
    told_apart = 0
    for pair in pairs:
        source, mask = pair.source.first(), pair.mask.first()
        other = where(source, pair.name) & (mask == 0)
        if other.sum() > 30:
            side = "left" if Box.around(mask).centre[0] < Box.around(other).centre[0] else "right"
            assert side in pair.instruction
            told_apart += 1
    assert told_apart > 3


def test_what_was_seen_but_not_outlined_is_neither_named_nor_pasted(tmp_path):
    puppies = photo(0, ("dog", (80, 130)), origin=FOUND, others=["puppy"], caption="Dogs and two cows")
    cutouts = [photo(1, (name, (160, 120)), origin=CUTOUT) for name in ("cow", "cat")]
    collages = Collages(filled(tmp_path, puppies, *cutouts), Mix(kinds={Kind.MASK: 1, Kind.REMOVE: 1, Kind.ADD: 1}))
    assert {collages.pair(0, index, size=SMALL).name for index in range(40)} == {"cat"}


def test_a_pair_depends_only_on_its_seed_and_index(farm):
    forwards, backwards = Collages(farm), Collages(Library(farm.path.parent, cache_bytes=1 << 20))
    later = {index: backwards.pair(3, index) for index in reversed(range(30))}
    for index, twin in sorted(later.items()):
        pair = forwards.pair(3, index)
        assert (pair.instruction, pair.origin) == (twin.instruction, twin.origin)
        assert np.array_equal(stack(pair.target), stack(twin.target))
    assert [forwards.pair(4, index).instruction for index in range(5)] != [later[i].instruction for i in range(5)]


def test_the_default_mix_has_every_kind_every_bin_and_many_wordings(farm):
    collages, sizes, kinds, subjects, wordings = Collages(farm), set(), set(), set(), set()
    for index in range(700):
        pair = collages.pair(0, index)
        sizes.add(pair.source.size), kinds.add(pair.kind), wordings.add(pair.instruction)
        subjects.add((pair.kind, pair.origin.settings["subject"]))
    assert (sizes, kinds) == (set(STILL_SIZES), set(KINDS))
    assert {(Kind.RECOLOUR, sort) for sort in ("native", "pasted", "shape")} <= subjects
    assert len(wordings) > 600
    assert len(STILL_SIZES) == 31 and all(0.95 < width * height / 512**2 < 1.05 for width, height in STILL_SIZES)
    assert collages.pair(0, 0, clips=True).source.size in CLIP_SIZES


def test_a_background_edit_gives_an_object_its_own_photo_back(only):
    pairs = [only[Kind.BACKGROUND].pair(0, index, size=SMALL) for index in range(40)]
    places = {"dog": "a grassy field", "cat": "a street", "sheep": "a beach"}
    restored = [pair for pair in pairs if pair.origin.settings["form"] == "background"]
    assert restored
    for pair in restored:
        assert places[pair.name] in pair.instruction and places[pair.name] in pair.target_caption
        assert places[pair.name] not in pair.source_caption and len(pair.origin.materials) == 2


def test_pasted_objects_are_feathered_lit_and_shadowed(tmp_path):
    def added(level):
        wall = NewPhoto([np.full((240, 320, 3), level, np.uint8)], BACKGROUND)
        library = filled(tmp_path / str(level), wall, photo(1, ("dog", (160, 120)), origin=CUTOUT))
        return Collages(library, Mix(kinds={Kind.ADD: 1})).pair(0, 0, size=(320, 240)).target.first()

    bright, dim = added(220), added(70)
    box = Box.around(where(bright, "dog"))
    assert dim[..., 0].max() < 0.7 * bright[..., 0][where(bright, "dog") > 0].mean()
    assert bright[int(box.bottom) + 2, int(box.centre[0])].max() < 210
    green = bright[int(box.centre[1]), :, 1]
    assert ((green > 30) & (green < 190)).sum() >= 2


def test_clips_of_the_library_play_at_their_own_speed(only):
    rates = {round(1 / only[Kind.ADD_TEXT].pair(0, index, True, SMALL).source.times[1]) for index in range(10)}
    assert rates == {12, 24}


def test_memory_does_not_grow_with_the_count(farm):
    collages, held = Collages(farm), []
    tracemalloc.start()
    for start in (0, 150):
        for index in range(start, start + 150):
            collages.pair(0, index, size=SMALL)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] < held[0] + 400_000


def test_a_library_that_lacks_something_says_what(tmp_path):
    with pytest.raises(UserError, match=r"no photos.*dreamve materials add"):
        Collages(Library())
    dog, wall = photo(1, ("dog", (160, 120)), origin=CUTOUT), photo(0, origin=BACKGROUND)
    with pytest.raises(UserError, match="only cut-outs"):
        Collages(filled(tmp_path / "dog", dog))
    with pytest.raises(UserError, match=r"remove pairs.*a whole object"):
        Collages(filled(tmp_path / "wall", wall), Mix(kinds={Kind.REMOVE: 1}))
    both = filled(tmp_path / "both", dog, wall)
    with pytest.raises(UserError, match="two whole objects with different names"):
        Collages(both, Mix(kinds={Kind.REPLACE: 1, Kind.ADD: 1}))
    collages = Collages(both, Mix.model_validate_json(Mix().model_dump_json()))
    assert list(collages.missing) == [Kind.REPLACE]
    assert {collages.pair(0, index, size=SMALL).kind for index in range(120)} == set(KINDS) - {Kind.REPLACE}


@pytest.mark.parametrize(
    ("one", "other", "confusable"),
    [("puppy", "dog", True), ("bear", "teddy bear", True), ("truck", "car", True), ("dog", "cat", False)],
)
def test_names_that_could_mean_the_same(one, other, confusable):
    assert bool(senses(one) & senses(other)) == confusable


@pytest.mark.parametrize(
    ("caption", "place"),
    [
        ("A moped on a dirt road.", "on a dirt road"),
        ("Skiing through snow", "in the snow"),
        ("A street sign", ""),
        ("A glass of water", ""),
    ],
)
def test_the_place_in_a_caption(caption, place):
    assert place_in(caption) == place


@given(seed=seeds, frames=st.sampled_from([1, 3]), size=st.sampled_from([(112, 84), (70, 126)]), four=st.booleans())
def test_training_pairs_share_a_source_and_differ_from_it_only_in_their_mask(streams, seed, frames, size, four):
    pairs, again = (streams[four].pairs([seed], size, frames, 3) for _ in range(2))
    assert len(pairs) == 3 and all(pair.source is pairs[0].source for pair in pairs)
    for pair, twin in zip(pairs, again, strict=True):
        source, target, mask = stack(pair.source), stack(pair.target), stack(pair.mask)
        assert source.shape == target.shape == (frames, size[1], size[0], 3)
        assert np.array_equal(source[mask == 0], target[mask == 0])
        assert mask.any() == (source != target).any()
        assert pair.instruction == twin.instruction and np.array_equal(target, stack(twin.target))


@pytest.fixture(scope="module")
def streams(farm):
    return {True: Collages(farm, FOUR), False: Collages(farm)}


def test_the_compact_recipes_stream(streams):
    pairs = [pair for seed in range(250) for pair in streams[True].pairs([seed], (112, 84), 1, 3)]
    seen = Counter((pair.kind, bool(pair.mask.first().any())) for pair in pairs)
    assert set(seen) == {(kind, present) for kind in FOUR.kinds for present in (True, False)}
    assert sum(count for (_, present), count in seen.items() if not present) / 750 == pytest.approx(0.22, abs=0.05)
    assert any("the cats" in pair.instruction and pair.mask.first().any() for pair in pairs)
    assert all(pair.name in pair.instruction for pair in pairs)
    removals = [pair for pair in pairs if pair.kind == Kind.REMOVE and pair.mask.first().any()]
    assert len(removals) > 0.15 * 750
    assert {pair.origin.settings["subject"] for pair in removals} == {"pasted", "native"}
    for pair in (pair for pair in removals if pair.name in HUES):
        assert where(pair.target.first(), pair.name).sum() <= 0.05 * where(pair.source.first(), pair.name).sum()


def test_an_unnamed_object_is_the_one_in_the_middle_without_its_namesakes(streams):
    pairs = [pair for seed in range(80) for pair in streams[True].pairs([seed], (112, 84), 1, 3)]
    masks = [pair.mask.first() >> 7 for pair in pairs if pair.name == "object" and pair.kind != Kind.BACKGROUND]
    assert len(masks) > 10
    assert all(mask[42, 56] and cv2.connectedComponents(mask)[0] == 2 for mask in masks)


def test_the_stream_has_every_kind(streams):
    assert {pair.kind for seed in range(200) for pair in streams[False].pairs([seed], (112, 84), 1, 3)} == set(KINDS)
