from collections import Counter

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.errors import UserError
from engine.language.steps import Kind
from synth.collage.pairs import KINDS, Collages, Mix
from synth.materials.library import Library


def stack(media):
    return np.stack(list(media.frames()))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 10**6), st.sampled_from([1, 3]), st.sampled_from([(70, 56), (56, 98)]))
def test_pairs_differ_only_inside_their_mask_and_follow_their_seed(library, seed, frames, size):
    pairs, again = (Collages(library).pairs([seed], size, frames, 3) for _ in range(2))
    for pair, twin in zip(pairs, again, strict=True):
        source, target, mask = stack(pair.source), stack(pair.target), stack(pair.mask)
        assert source.shape == target.shape == (frames, size[1], size[0], 3)
        assert np.array_equal(source[mask == 0], target[mask == 0])
        assert mask.any() == (source != target).any()
        assert pair.name in pair.instruction
        assert pair.instruction == twin.instruction
        assert np.array_equal(target, stack(twin.target))


def test_every_kind_comes_both_present_and_absent(library):
    collages = Collages(library)
    pairs = [pair for seed in range(120) for pair in collages.pairs([seed], (70, 56), 1, 3)]
    seen = Counter((pair.kind, bool(pair.mask.first().any())) for pair in pairs)
    assert set(seen) == {(kind, present) for kind in KINDS for present in (True, False)}


def test_only_pasted_objects_are_removed(library):
    collages = Collages(library, Mix(kinds={Kind.REMOVE: 1}, absent=0))
    removed = {
        pair.name for seed in range(30) for pair in collages.pairs([seed], (70, 56), 1, 3) if pair.mask.first().any()
    }
    assert removed == {"box", "book"}  # every photo has a ball of its own


def test_clips_move(library):
    first, _, last = Collages(library).pairs([0], (70, 56), frames=3)[0].source.frames()
    assert not np.array_equal(first, last)


def test_an_empty_library_says_what_to_run():
    with pytest.raises(UserError, match="dreamve materials add"):
        Collages(Library())
