"""The compact editor's own parts. Its edits are tested with those of `layers`."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from engine.diffusion.cards import read_card
from engine.diffusion.checkpoint import Card, load_checkpoint, save_checkpoint
from engine.diffusion.model import EditingModel
from engine.editors.base import Request
from engine.editors.dreamve.editor import SHIPPED, DreamVE
from engine.editors.dreamve.painter import view_of
from engine.editors.dreamve.prompt import prompts_for
from engine.errors import Beyond, Refusal
from engine.geometry import Box, Point, Selection
from engine.language.steps import Kind
from engine.language.understand import understand
from engine.layers.scene import solid
from engine.media import Media, read
from engine.progress import Progress
from studio.api import edit
from tests.samples import CHEETAH, MOTORCYCLE, assert_identical_outside_region, bluish, disc, texture


@given(size=st.tuples(st.integers(1, 1280), st.integers(1, 1280)), shares=st.lists(st.floats(0, 1), min_size=4))
def test_a_view_holds_its_object_and_stays_in_the_frame(size, shares):
    xs, ys = (sorted(round(share * side) for share in shares[i : i + 2]) for i, side in zip((0, 2), size, strict=True))
    box = Box(xs[0], ys[0], xs[1], ys[1])
    view = view_of(box, size)
    assert view.area and view.within(size) == view == view.join(box)


def test_it_asks_only_for_what_its_card_has():
    def prompts(instruction, **taught):
        return prompts_for(understand(instruction)[0], read_card(SHIPPED, Card).model_copy(update=taught), "dreamve")

    assert prompts("get rid of the puppy") == ["remove the dog", "remove the object"]
    assert prompts("paint the armadillo green") == ["make the object green"]
    for taught, message in (({"kinds": [Kind.MASK]}, "beyond"), ({"colours": []}, "green"), ({"names": []}, "a dog")):
        with pytest.raises(Beyond, match=message):
            prompts("make the dog green", **taught)


def test_an_object_whose_name_it_never_saw_is_edited():
    assert "cheetah" not in read_card(SHIPPED, Card).names
    painted = bluish(edit(CHEETAH, "make the cheetah blue", "dreamve").media.first())
    assert Box.around(painted.view(np.uint8)).iou(Box(85, 112, 380, 231)) > 0.7


@pytest.mark.parametrize("frames", [1, 3])
def test_a_removal_takes_the_grounds_colour_and_texture(frames):
    ground = texture(400, 240) // 4 + solid((400, 240), (150, 120, 40))
    frame, ball = ground.copy(), disc((400, 240), (200, 120), 40) > 0
    frame[ball] = 20, 40, 240
    source = Media.of([frame] * frames)
    result = edit(source, "remove this", "dreamve", selection=Selection((Point(200, 120),)))
    for filled in result.media.frames():
        assert not bluish(filled).any()
        assert filled[ball].mean(0) == pytest.approx(ground[ball].mean(0), abs=25)
        assert np.abs(np.diff(filled[..., 0].astype(int), axis=0))[ball[1:]].mean() > 0
    assert_identical_outside_region(source, result)


def test_the_region_and_the_colour_are_the_models(tmp_path):
    """With weights that say nothing, the detector and SAM 2 do not make the edit by themselves."""
    card, request = load_checkpoint(SHIPPED)[1], Request(read(MOTORCYCLE), "make the motorcycle blue")
    blank = EditingModel(card.architecture)
    save_checkpoint(blank, card, tmp_path / "undecided.safetensors")
    result = DreamVE(checkpoint=tmp_path / "undecided.safetensors").edit(request, Progress())
    assert not bluish(result.media.first())[result.region.first() == 255].any()
    torch.nn.init.constant_(blank.backbone.transformer.proj_out.bias, -2)
    save_checkpoint(blank, card, tmp_path / "shut.safetensors")
    with pytest.raises(Refusal, match="could not make out"):
        DreamVE(checkpoint=tmp_path / "shut.safetensors").edit(request, Progress())
