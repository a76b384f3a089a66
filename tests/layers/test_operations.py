import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import Beyond
from engine.geometry import Box
from engine.language.colours import BASIC
from engine.layers import backdrops
from engine.layers import operations as ops
from engine.layers.lettering import ink_colour, lettering
from engine.layers.paint import LUMA, relit, repaint
from engine.layers.scene import Layer, Scene, changed_region, solid
from tests.samples import disc, texture

SIZE = 96, 64
colours = st.sampled_from(list(BASIC.values()))
shifts = st.integers(-120, 120)


def ball(left=30, top=20, radius=10, seed=1):
    side = 2 * radius + 1
    return Layer(texture(side, side, seed, grain=3), disc((side, side), (radius, radius), radius), left, top)


balls = st.builds(ball, st.integers(-5, 80), st.integers(-5, 50), st.integers(6, 20), st.integers(1, 9))
operations = st.one_of(
    st.just(ops.Remove()),
    st.builds(ops.Recolour, colours, st.booleans()),
    st.builds(ops.DrawMask, colours),
    st.builds(ops.DrawBox, colours),
    st.builds(ops.Resize, st.floats(0.05, 8)),
    st.builds(ops.Move, shifts, shifts),
    st.builds(ops.Copy, st.tuples(st.tuples(shifts, shifts))),
    st.builds(ops.Replace, balls),
    st.builds(ops.Add, balls, st.just((Box(50, 10, 120, 40),))),
    st.builds(ops.Overlay, balls),
    st.builds(ops.SetBackground, st.one_of(st.builds(backdrops.plain, colours), st.just(backdrops.blurred))),
)


@given(st.lists(balls, min_size=1, max_size=3), operations)
def test_nothing_changes_outside_the_changed_region(layers, operation):
    before = Scene(texture(*SIZE), tuple(layers))
    original = before.render()
    after = operation(before, [0])
    untouched = changed_region(before, after) == 0
    assert np.array_equal(after.render()[untouched], original[untouched])
    assert np.array_equal(before.render(), original)


@given(colours, st.sampled_from([12, 128, 240]))
def test_repainting_keeps_shading_and_reaches_the_colour_from_black_or_white(colour, level):
    shading = np.linspace(level - 12, level + 12, 50).astype(np.uint8)
    layer = Layer(np.repeat(shading[None, :, None], 3, 2), np.full((1, 50), 255, np.uint8))
    painted = repaint(layer.pixels, layer.tone, colour)[0].astype(float)
    brightness = painted @ LUMA
    assert np.diff(brightness).min() > -1
    assert np.ptp(brightness) > 12
    assert np.abs(painted.mean(0) - colour).max() < 35


def test_a_new_colour_spares_dark_trim_unless_all_is_dark():
    def recoloured(paint):
        pixels = solid((40, 40), paint)
        pixels[32:] = 15
        car = Layer(pixels, np.full((40, 40), 255, np.uint8))
        return ops.Recolour(BASIC["red"], spares_trim=True)(Scene(pixels, (car,)), [0]).render().astype(int)

    silver, black = recoloured((190, 190, 195)), recoloured((20, 20, 20))
    assert (silver[35:] == 15).all()
    assert (silver[:29, :, 0] > silver[:29, :, 1] + 60).all() and (black[..., 0] > black[..., 1] + 60).all()


def test_a_resized_object_keeps_its_foot():
    scene = Scene(texture(*SIZE), (ball(),))
    old, new = scene.layers[0].box, ops.Resize(1.5)(scene, [0]).layers[0].box
    assert (new.bottom, new.centre[0], new.width) == pytest.approx((old.bottom, old.centre[0], 1.5 * old.width), abs=1)


def test_an_object_cut_by_the_edge_stays_at_the_edge():
    assert ops.Resize(0.5)(Scene(texture(*SIZE), (ball(left=0),)), [0]).layers[0].left == 0


def test_a_transparent_background_keeps_the_colour_of_soft_edges():
    layer = Layer(solid((4, 4), (200, 0, 0)), np.full((4, 4), 100, np.uint8))
    frame = ops.SetBackground(backdrops.plain(backdrops.TRANSPARENT))(Scene(texture(*SIZE), (layer,)), [0]).render()
    assert frame[0, 0].tolist() == [200, 0, 0, 100]
    assert frame[10, 10, 3] == 0


def test_a_blurred_background_has_no_glow_of_the_object():
    frame, mask = solid((400, 300), (20, 20, 20)), disc((400, 300), (200, 150), 60)
    frame[mask > 0] = 255
    assert backdrops.blurred(Scene(frame, (Layer.lift(frame, mask),))).max() <= 21


def test_a_picture_backdrop_is_cropped_and_not_squashed():
    picture = np.dstack([disc((300, 100), (150, 50), 30)] * 3)
    box = Box.around(backdrops.picture(picture)(Scene(texture(100, 100)))[..., 0].copy())
    assert box.width == pytest.approx(box.height, abs=2)


def test_a_newcomer_is_darker_in_a_dark_room():
    pixels = solid((4, 4), (200, 200, 200))
    assert relit(pixels, texture(64, 64) // 4).mean() < 0.7 * relit(pixels, texture(64, 64)).mean()


@given(st.text("abcXYZ éñж!?%", min_size=1, max_size=60).filter(str.strip), st.integers(20, 400), st.integers(10, 200))
def test_lettering_fits_its_box(text, width, height):
    layer = lettering(text, Box(10, 10, 10 + width, 10 + height), (255, 0, 0), rim=True)
    assert layer.alpha.any()
    assert layer.box.meet(Box(9, 9, 11 + width, 11 + height)) == layer.box


def test_letters_that_the_font_lacks_are_refused():
    with pytest.raises(Beyond, match="好"):
        lettering("hello 好", Box(0, 0, 200, 50), (0, 0, 0))


def test_the_ink_of_writing_is_found():
    sign = Scene(solid((200, 60), (20, 60, 160)), (lettering("OPEN", Box(10, 10, 190, 50), (250, 220, 0)),)).render()
    assert ink_colour(sign) == (250, 220, 0)
