import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.media import Media
from synth.exchange.masks import derived
from tests.samples import disc, texture
from tests.store.drawn import pixels

SIZE = 160, 120


@given(st.integers(3, 50), st.sampled_from([1, 5, 30, 128]), st.booleans())
def test_the_mask_of_a_lossless_pair_is_exactly_what_differs(radius, step, inside):
    region = (disc(SIZE, (80, 60), radius if inside else radius + 15) > 0) == inside
    before = texture(*SIZE)
    after = np.where(region[..., None], before + np.uint8(step), before)
    assert np.array_equal(derived(Media.of([before]), Media.of([after])).first() > 0, region)


def test_a_new_wall_that_is_partly_like_the_old_one():
    thing = disc(SIZE, (40, 60), 20)[..., None] > 0
    wall = np.full((*SIZE[::-1], 3), 100, np.uint8)
    new_wall = wall + np.linspace(1, 24, SIZE[0]).astype(np.uint8)[:, None]
    before, after = (Media.of([np.where(thing, texture(*SIZE), behind)]) for behind in (wall, new_wall))
    assert np.array_equal(derived(before, after).first() == 0, thing[..., 0])


def test_noise_is_no_edit_in_a_frame_where_the_edit_is_out_of_view():
    before, region = texture(*SIZE), disc(SIZE, (80, 60), 20) > 0
    noisy = (before + np.random.default_rng(0).integers(-5, 6, before.shape)).clip(0, 255).astype(np.uint8)
    masks = pixels(derived(Media.of([before] * 2), Media.of([noisy, np.where(region[..., None], 0, noisy)])))
    assert not masks[0].any()
    assert masks[1][region].all() and masks[1].mean() < 0.15 * 255
