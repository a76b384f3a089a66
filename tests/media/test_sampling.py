from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.media import Media, evenly_spaced, frames_at, read
from engine.media.presentation import Presentation
from tests.media.samples import clip, numbered, numbers

KINDS = {
    "closed.mp4": {"options": {"g": "10"}},
    "open.mkv": {"options": {"x264-params": "keyint=10:scenecut=0:open-gop=1:b-adapt=0"}},
    "hevc.mov": {"codec": "libx265", "options": {"x265-params": "keyint=10:log-level=none"}},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "10"}},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
}


@pytest.fixture(scope="module", params=KINDS)
def sixty_frames(request, tmp_path_factory):
    return read(clip(tmp_path_factory.mktemp("clips") / request.param, numbered(60), **KINDS[request.param]))


@given(st.lists(st.integers(-60, 59), max_size=6))
def test_any_frames_can_be_picked_in_any_order(sixty_frames, indices):
    assert numbers(frames_at(sixty_frames, indices)) == [index % 60 for index in indices]


def test_only_the_picked_frames_are_converted(sixty_frames, monkeypatch):
    shown, show = [], Presentation.show
    monkeypatch.setattr(Presentation, "show", lambda *args: shown.append(args) or show(*args))
    assert [frame.shape for frame in frames_at(sixty_frames, [3, 58], (32, 24))] == [(24, 32, 3)] * 2
    assert len(shown) == 2


def test_replaced_frames_are_picked_and_not_the_files(sixty_frames):
    assert numbers(frames_at(sixty_frames.with_frames(lambda: reversed(numbered(60))), [0, 59])) == [59, 0]


def test_nothing_past_the_last_pick_is_made():
    frames = iter(numbered(10))
    assert numbers(frames_at(Media.of(numbered(10)).with_frames(lambda: frames), [4, 2])) == [4, 2]
    assert numbers(frames) == [5, 6, 7, 8, 9]


def test_an_index_past_the_end_is_an_error():
    with pytest.raises(IndexError):
        frames_at(Media.of(numbered(3)), [3])


@given(st.integers(2, 5000), st.integers(2, 50))
def test_even_spacing_runs_from_first_to_last(length, count):
    indices = evenly_spaced(length, count)
    gaps = [later - earlier for earlier, later in pairwise(indices)]
    assert (indices[0], indices[-1], len(indices)) == (0, length - 1, min(length, count))
    assert 0 < min(gaps) >= max(gaps) - 1


def test_a_single_pick_is_the_first_frame():
    assert evenly_spaced(1, 5) == evenly_spaced(9, 1) == [0]
