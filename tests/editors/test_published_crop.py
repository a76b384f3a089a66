"""Confining an editor to a selection."""

import numpy as np
import pytest

from engine.editors.base import Chosen, Provenance, Request, Result
from engine.editors.crop import edit_selection
from engine.errors import Refusal
from engine.geometry import Box, Selection
from engine.media import Media
from engine.progress import Progress

WIDTH, HEIGHT = 401, 303


def noise(count=1, channels=3):
    return np.random.default_rng(0).integers(0, 256, (count, HEIGHT, WIDTH, channels), np.uint8)


def masks(*boxes):
    stack = np.zeros((len(boxes), HEIGHT, WIDTH), np.uint8)
    for mask, box in zip(stack, boxes, strict=True):
        mask[Box(*box).window] = 255
    return stack


def run(source, selected, paint=np.invert, changed=255):
    """The result of an editor that applies `paint` to each frame, and the request that it got."""
    requests = []

    def edit(request, progress):
        requests.append(request)
        frames = [paint(frame) for frame in request.media.frames()]
        region = Media.of([np.full(frame.shape[:2], changed, np.uint8) for frame in frames])
        return Result(Media.of(frames), region, Provenance("paint"), chosen=(Chosen("it", Box(1, 2, 3, 4)),))

    request = Request(Media.of(list(source)), "paint it", selection=Selection(box=Box(0, 0, 9, 9)))
    return edit_selection(edit, request, Media.of(list(selected)), Progress()), requests[0]


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(
    "boxes",
    [
        [(150, 100, 250, 180)],
        [(0, 0, 1, 1)],
        [(380, 250, WIDTH, HEIGHT)],
        [(0, 0, WIDTH, HEIGHT)],
        [(60, 60, 100, 100), (0, 0, 0, 0), (260, 160, 300, 200)],
    ],
    ids=["middle", "one pixel", "corner", "everything", "moving and hidden"],
)
def test_the_selection_is_edited_and_all_outside_the_region_is_identical(boxes, channels):
    source, selected = noise(len(boxes), channels), masks(*boxes)
    result, _ = run(source, selected)
    frames, region = np.stack(list(result.media.frames())), np.stack(list(result.region.frames()))
    assert np.array_equal(frames[selected > 0], ~source[selected > 0])
    assert np.array_equal(frames[region == 0], source[region == 0])
    assert np.array_equal(region.any(axis=(1, 2)), selected.any(axis=(1, 2)))


def test_the_editor_sees_one_crop_with_context():
    source = noise(2)
    result, request = run(source, masks((100, 100, 140, 140), (200, 120, 240, 160)))
    assert request.selection is None
    assert np.array_equal(list(request.media.frames()), source[:, 52:208, 52:288])
    assert result.provenance.settings["crop"] == (52, 52, 288, 208)
    assert result.chosen[0].box == Box(53, 54, 55, 56)


def test_the_edge_is_feathered():
    result, _ = run(np.zeros_like(noise()), masks((150, 100, 250, 200)))
    assert result.media.first()[150, 252:259, 0].tolist() == [255, 255, 191, 128, 64, 0, 0]


def test_the_region_leaves_out_what_the_editor_left_alone():
    result, _ = run(noise(), masks((150, 100, 250, 200)), paint=np.copy, changed=0)
    assert not result.region.first().any()


def test_an_editor_may_add_transparency():
    source = noise()
    result, _ = run(source, masks((150, 100, 250, 200)), lambda frame: np.pad(frame, ((0, 0), (0, 0), (0, 1))))
    frame = result.media.first()
    assert result.media.has_alpha
    assert (frame[150, 200, 3], frame[0, 0, 3]) == (0, 255)
    assert np.array_equal(frame[..., :3], source[0])


def test_an_empty_selection_is_refused():
    with pytest.raises(Refusal, match="Nothing is selected"):
        run(noise(), masks((0, 0, 0, 0)))
