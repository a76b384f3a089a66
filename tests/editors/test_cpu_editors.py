"""The layers, dreamve and auto editors with their real models, on photos that none of them was trained on."""

import numpy as np
import pytest
from PIL import Image

from engine.editors.layers.targets import search_key
from engine.errors import Beyond, Cancelled, ModelUnavailable, Refusal, UserError
from engine.geometry import Box, Point, Selection, mask_iou
from engine.language.understand import understand
from engine.layers.lettering import lettering
from engine.layers.scene import Scene, solid
from engine.media import Media, read, resize
from engine.perception import detector, segmenter
from engine.progress import Progress
from studio.api import edit
from synth.materials.intake import add_folder
from synth.materials.library import Library
from tests.media.samples import display_p3_profile
from tests.samples import (
    CAT,
    COFFEE,
    MOTORCYCLE,
    assert_identical_outside_region,
    bluish,
    disc,
    panning,
    pixels,
    texture,
)

TANK, WALL = (215, 400), (20, 20)  # row and column, in the motorcycle photo
BALL = Media.of([np.dstack([solid((80, 80), (20, 40, 240)), disc((80, 80), (40, 40), 36)])])


@pytest.fixture(scope="module")
def cups():
    """Two cups, far apart on a plain table."""
    frame = solid((900, 400), (200, 195, 185))
    cup = resize(pixels(COFFEE), (300, 200))
    frame[150:350, 20:320] = frame[150:350, 580:880] = cup
    return Media.of([frame])


@pytest.mark.parametrize("editor", ["dreamve", "layers"])
def test_recolouring_keeps_detail_and_everything_else(editor):
    source = read(MOTORCYCLE)
    result = edit(source, "could you paint the motorbike blue?", editor)
    frame, inside = result.media.first(), result.region.first() == 255
    assert bluish(frame)[inside].mean() > 0.7
    assert inside[TANK]
    assert not result.region.first()[WALL]
    assert np.corrcoef(frame[inside].mean(1), source.first()[inside].mean(1))[0, 1] > 0.8
    assert_identical_outside_region(source, result)
    assert result.provenance.editor == editor


@pytest.mark.parametrize("editor", ["dreamve", "layers"])
def test_a_plain_background(editor):
    source = read(MOTORCYCLE)
    result = edit(source, "put the motorcycle on a white background", editor)
    assert result.media.first()[WALL].min() > 225
    assert result.media.first()[:50, 320:480].min() > 225  # shelves, which the detector's box takes in
    assert np.array_equal(result.media.first()[TANK], source.first()[TANK])


@pytest.mark.parametrize("editor", ["dreamve", "layers"])
def test_a_clip_is_edited_on_every_frame_with_an_early_preview(editor):
    source, updates = Media.of(panning(MOTORCYCLE, 6, (370, 250), 3)), []
    result = edit(source, "make the motorcycle blue", editor, progress=Progress(updates.append))
    shares = [bluish(frame).mean() for frame in result.media.frames()]
    assert min(shares) > 0.1
    assert np.ptp(shares) < 0.04
    assert any(update.preview is not None for update in updates)
    assert_identical_outside_region(source, result)


@pytest.mark.parametrize("editor", ["dreamve", "auto"])
@pytest.mark.parametrize(
    ("instruction", "reason"),
    [
        ("make the giraffe green", "no giraffe"),
        ("make the cat wear a hat", "beyond"),
        ("make the cat blue and let it smile", "beyond"),
        ("don't make the cat blue", "no change"),
    ],
)
def test_refusals_say_why(editor, instruction, reason):
    with pytest.raises(Refusal, match=reason):
        edit(CAT, instruction, editor)


def test_a_name_that_the_detector_lacks_is_found():
    result = edit(COFFEE, "mask the saucer in blue")
    assert result.region.first()[330, 200]
    assert not result.region.first()[20, 20]


@pytest.mark.parametrize("editor", ["dreamve", "layers"])
def test_position_number_and_clicks_choose_the_object(cups, editor):
    def sides(instruction, selection=None):
        region = edit(cups, instruction, editor, selection=selection).region.first()
        return [bool(half.any()) for half in np.hsplit(region, 2)]

    assert sides("make the cup on the left green") == [True, False]
    assert sides("make both cups green") == [True, True]
    assert sides("make the cup on the left green", Selection((Point(725, 250),))) == [False, True]
    assert sides("make this green", Selection(box=Box(100, 155, 230, 310))) == [True, False]


@pytest.mark.parametrize("editor", ["dreamve", "layers"])
def test_two_steps_are_both_done(cups, editor):
    result = edit(cups, "remove the cup on the left and make the cup on the right blue", editor)
    left, right = np.hsplit(result.media.first(), 2)
    assert len(result.understood) == len(result.chosen) == 2
    assert not bluish(left).any()
    assert bluish(right).sum() > 3000
    assert np.abs(left.astype(int) - cups.first()[:, :450])[result.region.first()[:, :450] == 255].mean() > 15
    assert_identical_outside_region(cups, result)


@pytest.mark.parametrize(
    ("instruction", "factor", "shift"),
    [("move this to the right", 1, 80), ("make this half the size", 0.25, 0), ("duplicate this", 2, None)],
)
def test_moving_resizing_and_copying(instruction, factor, shift):
    frame, mask = texture(400, 240) // 8 + 150, disc((400, 240), (100, 140), 40)
    frame[mask > 0] = 20, 40, 240
    found = bluish(edit(Media.of([frame]), instruction, selection=Selection((Point(100, 140),))).media.first())
    assert found.sum() == pytest.approx(factor * (mask > 0).sum(), rel=0.15)
    assert shift is None or np.nonzero(found)[1].mean() == pytest.approx(100 + shift, abs=3)


def test_adding_and_replacing_from_a_reference(cups):
    added = edit(cups, "add a ball", reference=BALL, selection=Selection(box=Box(400, 250, 500, 350)))
    assert mask_iou(bluish(added.media.first()).astype(np.uint8), disc((900, 400), (450, 300), 50) // 255) > 0.9
    replaced = edit(cups, "replace the cup on the right with a ball", reference=BALL)
    ball = bluish(replaced.media.first()) & ~bluish(cups.first())
    assert Box.around(ball.astype(np.uint8)).iou(replaced.chosen[0].box) > 0.6


def test_the_library_supplies_objects_and_backgrounds(cups, tmp_path):
    with pytest.raises(Beyond, match="dreamve materials add"):
        edit(cups, "add a ball")
    Image.fromarray(BALL.first()).save(tmp_path / "ball.png")
    Image.fromarray(solid((90, 60), (0, 120, 0))).save(tmp_path / "forest.png")
    add_folder(Library(), tmp_path, None, Progress())
    assert bluish(edit(cups, "add a ball").media.first()).sum() > 1000
    assert edit(MOTORCYCLE, "change the background to a forest").media.first()[WALL] == pytest.approx(
        [0, 120, 0], abs=3
    )


def test_a_transparent_result_is_not_flattened_silently(tmp_path):
    result = edit(MOTORCYCLE, "remove the background")
    with pytest.raises(UserError, match=r"\.png"):
        result.save(tmp_path / "cut.jpg")
    alpha = np.array(Image.open(result.save(tmp_path / "cut.png")))[..., 3]
    assert (alpha[WALL], alpha[TANK]) == (0, 255)


def test_text_is_written_erased_and_replaced():
    wall, marked = solid((400, 200), (230, 220, 200)), Selection(box=Box(90, 60, 310, 140))
    sign = Media.of([Scene(wall, (lettering("SHUT", Box(100, 70, 300, 130), (20, 40, 240)),)).render()])
    assert bluish(edit(Media.of([wall]), 'write "Hello" in blue at the top').media.first())[:50].any()
    assert np.abs(edit(sign, "remove the text", selection=marked).media.first().astype(int) - wall).max() < 6
    replaced = bluish(edit(sign, 'replace the text with "OPEN"', selection=marked).media.first())
    assert replaced.sum() > 1000
    assert mask_iou(replaced.astype(np.uint8), bluish(sign.first()).astype(np.uint8)) < 0.7
    with pytest.raises(Beyond, match="Draw a box"):
        edit(sign, "remove the text")


def test_a_second_edit_reuses_the_analysis(monkeypatch):
    first = edit(MOTORCYCLE, "make the motorcycle blue")
    monkeypatch.setattr(detector, "detect", None)
    monkeypatch.setattr(segmenter.CloseUp, "__init__", None)
    assert edit(MOTORCYCLE, "mask the motorcycle in red").chosen == first.chosen


def test_alpha_and_the_colour_profile_are_kept(tmp_path):
    frame = np.dstack([pixels(MOTORCYCLE), np.full((500, 741), 255, np.uint8)])
    frame[:30, :, 3] = 90
    Image.fromarray(frame).save(tmp_path / "wide.png", icc_profile=display_p3_profile())
    source = read(tmp_path / "wide.png")
    result = edit(source, "make the motorcycle blue")
    assert result.media.profile == source.profile is not None
    assert np.array_equal(result.media.first()[..., 3], frame[..., 3])
    assert_identical_outside_region(source, result)


def test_cancelling_stops_the_edit():
    progress = Progress(lambda update: update.stage.startswith("Looking") and progress.cancel())
    with pytest.raises(Cancelled):
        edit(Media.of(panning(CAT, 6, (300, 200), 2)), "remove the cat", progress=progress)


def test_a_missing_model_is_announced_and_then_named_with_the_remedy(workspace):
    workspace.mkdir()
    (workspace / "settings.toml").write_text(f"[models]\ndetector = '{workspace}/gone'")
    updates = []
    with pytest.raises(ModelUnavailable, match=r"detector.*gone.*settings\.toml"):
        edit(Media.of([texture(64, 64, 7)]), "make the cat blue", progress=Progress(updates.append))
    assert updates[-1].stage.startswith(f"Downloading {workspace}/gone")


def test_grass_is_outlined_by_a_click_and_never_guessed_at():
    frame = np.vstack([solid((320, 100), (120, 170, 235)), texture(320, 140, grain=2) // 6 + np.uint8([40, 110, 30])])
    with pytest.raises(Beyond, match="Click it"):
        edit(Media.of([frame]), "make the grass red")
    region = edit(Media.of([frame]), "make the grass red", selection=Selection((Point(60, 180),))).region.first()
    assert (region[105:] > 127).mean() > 0.95
    assert (region[:90] > 127).mean() < 0.02


def test_what_a_person_holds_is_remembered_for_backgrounds_only():
    def same_objects(name):
        steps = (understand(text)[0] for text in (f"make the {name} red", f"put the {name} on a white background"))
        return len({search_key(step, None) for step in steps}) == 1

    assert not same_objects("man")
    assert same_objects("car")
