import numpy as np
import pytest

from engine.geometry import Box
from engine.media import Media, write
from engine.perception import captioner
from engine.progress import Progress
from synth.materials import captions, tracking
from synth.materials.discovering import discover
from synth.materials.intake import add_files
from synth.materials.library import Library
from synth.materials.records import ANNOTATED, NewObject, NewPhoto
from synth.materials.shape import is_bitten, is_whole
from tests.samples import CHEETAH, disc, pixels, texture

SIZE = (100, 100)


def test_a_clips_object_is_named_described_and_followed(tmp_path):
    """The detector has no such class, and calls it a giraffe."""
    photo = pixels(CHEETAH)
    write(Media.of([photo[50:290, 6 * i : 6 * i + 440].copy() for i in range(5)]), tmp_path / "VID_1.mp4")
    library = Library()
    assert add_files(library, [tmp_path / "VID_1.mp4"], Progress()).clips == 1
    (cheetah,), (clip,) = library.objects(), library.photos()
    assert (cheetah.name, cheetah.frames, clip.backdrop) == ("cheetah", 5, False)
    assert "cheetah" in cheetah.caption
    assert "cheetah" in clip.caption
    for frame in range(5):
        assert library.box_at(cheetah, frame).iou(Box(85, 62, 380, 181).moved(-6 * frame, 0)) > 0.8


def test_what_annotators_left_unmasked_is_discovered_once(monkeypatch):
    lists = {"names": ["cheetah", "kettle"], "fixtures": [], "surroundings": []}
    monkeypatch.setattr("synth.materials.discovering.vocabulary", lambda: lists)
    photo, library = pixels(CHEETAH), Library()
    size = photo.shape[1::-1]
    for name, mask in (("frisbee", disc(size, (20, 20), 9)), ("giraffe", disc(size, (230, 170), 170))):
        library.add(name, f"{name}.jpg", NewPhoto([photo], ANNOTATED, [NewObject(name, [mask], whole=False)]))
    assert discover(library, Progress())[1] == 2
    (cheetah,) = (stored for stored in library.objects() if stored.box.iou(Box(85, 112, 380, 231)) > 0.8)
    assert (cheetah.photo, cheetah.name, cheetah.whole) == (library.photos()[0].id, "cheetah", False)
    assert discover(library, Progress()) == (0, 0)


def test_wholeness():
    middle = disc(SIZE, (50, 50), 20)
    assert is_whole(middle)
    assert not is_whole(disc(SIZE, (10, 50), 20))
    assert not is_whole(middle | disc(SIZE, (85, 85), 8))
    assert is_whole(middle | disc(SIZE, (85, 85), 2), crumbs=0.02)
    post = np.zeros_like(middle)
    post[45:, 44:56] = 255
    assert is_bitten(middle & ~post, [post])
    assert not is_bitten(middle, [disc(SIZE, (85, 50), 14)])


def test_a_clip_is_cut_to_where_its_object_is_whole(monkeypatch):
    def leaving(index):
        return disc(SIZE, (2 * index, 50), 10)

    def lost_at_30(index):
        return disc(SIZE, (50, 20), 10 if index < 30 else 4)

    class Shot:
        def shot_of(self, index):
            return range(60)

    monkeypatch.setattr(tracking, "propagate", lambda _, __, path: ((i, [leaving(i), lost_at_30(i)]) for i in path[1:]))
    runs = tracking.whole_runs(Shot(), 25, [leaving(25), lost_at_30(25)], Progress())
    assert [sorted(run) for run in runs] == [list(range(6, 44)), list(range(30))]
    assert tracking.best_span(runs, range(60)) == range(6, 44)
    assert tracking.best_span([{25: leaving(25)}], range(60)) == range(60)


@pytest.fixture
def witnesses(monkeypatch):
    """A captioner that says `said`, and a recogniser that sees only the words in `true`."""

    def arrange(said, true):
        neutral = {"a", "and", "with", "wearing", "on", "in", "the", "is"}

        def fit(look, phrase):
            return sum(2 if word in true.split() else -3 for word in phrase.split() if word not in neutral)

        monkeypatch.setattr(captioner, "ask", lambda *_, **__: said)
        monkeypatch.setattr(captions, "_fit", fit)

    return arrange


@pytest.mark.parametrize(
    ("name", "said", "true", "caption"),
    [
        ("bottle", "white bottle with a green cap.", "white bottle cap", "white bottle"),
        ("cup", "tall, glass mug with a metal rim.", "cup glass metal rim", "glass cup with a metal rim"),
        ("cow", "black and white one.", "cow black white", "black and white cow"),
        ("car", "red car.", "blue car", "car"),
        ("car", "car.", "blue car", "blue car"),
        ("camel", "horse.", "camel", "camel"),
        ("dog", "brown dog on a white background.", "brown dog white background", "brown dog"),
        ("bus", "red bus with the number 10.", "red bus number 10", "red bus"),
        ("person", "a hat and a scarf is standing.", "person hat scarf standing", "person wearing a hat and a scarf"),
        ("dog", "", "dog", "dog"),
    ],
)
def test_only_words_that_are_borne_out_stay(witnesses, name, said, true, caption):
    witnesses(said, true)
    assert captions.describe_object(texture(32, 32), name) == caption


def test_a_scenes_caption_ends_before_its_first_false_clause(witnesses):
    witnesses("a dog on a beach with a kite in the warm evening sun.", "dog beach warm evening sun")
    assert captions.describe_scene(captions.Look(texture(32, 32))) == "a dog on a beach"
    witnesses("a toy train.", "dog")
    assert captions.describe_scene(captions.Look(texture(32, 32))) == ""
