import json
import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as rle

from engine.errors import Cancelled, ModelUnavailable, UserError
from engine.files import file_digest
from engine.media import Media, resize, write
from engine.progress import Progress
from synth.materials.excerpt import read_excerpt
from synth.materials.fingerprints import fingerprint, match, neighbouring_keys
from synth.materials.intake import add_files, add_folder
from synth.materials.library import Library
from synth.materials.records import BACKGROUND, NewPhoto
from synth.materials.starter import add_starter
from synth.materials.titles import title_of
from tests.samples import CAT, COFFEE, coco_folder, disc, texture


@pytest.fixture
def add(tmp_path):
    """Adds the drawn photos, after `change` has had their annotations."""
    path = coco_folder(tmp_path / "photos")

    def add(change=lambda coco: None):
        coco = json.loads(path.read_text())
        change(coco)
        (tmp_path / "changed.json").write_text(json.dumps(coco), encoding="utf-8-sig")
        return add_folder(Library(), tmp_path / "photos", tmp_path / "changed.json", Progress())

    return add


def test_objects_are_cut_out_and_a_rerun_adds_nothing(add):
    first, second = add(), add()
    assert (first.photos, first.objects, second.photos, second.known) == (6, 12, 0, 6)
    assert Library().names() == ["ball", "book", "box"]
    assert Library().cutouts("box")[0].pixels.shape == (40, 40, 4)


def test_run_length_masks_are_read(add):
    runs = rle.encode(np.asfortranarray(disc((160, 120), (40, 55), 20) // 255))
    add(lambda coco: coco["annotations"][0].update(segmentation={**runs, "counts": runs["counts"].decode()}))
    assert Library().objects("ball")[0].box == (20, 35, 61, 76)


def test_windows_paths_and_letter_case_do_not_matter(add):
    assert add(lambda coco: coco["images"][0].update(file_name="C:\\data\\0.PNG")).photos == 6


def test_a_photo_does_not_get_the_masks_of_its_namesake_in_another_folder(add):
    def change(coco):
        coco["images"][0]["file_name"], coco["images"][1]["file_name"] = "others/1.png", "photos/1.png"

    intake = add(change)
    assert intake.problems == ["others/1.png: listed, but not in the folder"]
    assert (Library().photos()[0].file_name, Library().photos()[0].present) == ("1.png", ("ball", "book"))


def test_a_photo_that_was_shrunk_after_annotation_keeps_its_masks(add, tmp_path):
    Image.open(tmp_path / "photos/0.png").resize((80, 60)).save(tmp_path / "photos/0.png")
    add()
    assert Library().objects("box")[0].box == (50, 15, 70, 35)


def test_bad_photos_are_listed_and_the_rest_go_on(add, tmp_path):
    (tmp_path / "photos/0.png").write_bytes(b"not a picture")
    Image.fromarray(texture(120, 160)).save(tmp_path / "photos/1.png")
    Image.fromarray(texture(160, 120, 99)).save(tmp_path / "outside.png")
    intake = add(lambda coco: coco["images"][2].update(file_name="../outside.png"))
    assert intake.photos == 3
    assert all(name in " ".join(intake.problems) for name in ("0.png", "1.png", "outside.png"))


@pytest.mark.parametrize(
    "shape",
    [[[0, 0, 50, 0, 1e9, 50]], {"size": [120, 160], "counts": [5, 10**6]}, {"size": [120, 160], "counts": "0PPPPP1"}],
)
def test_a_broken_mask_costs_only_its_photo(add, shape):
    intake = add(lambda coco: coco["annotations"][0].update(segmentation=shape))
    assert (intake.photos, [problem[:5] for problem in intake.problems]) == (5, ["0.png"])


def test_a_coordinate_that_is_no_number_is_named(add):
    with pytest.raises(UserError, match=r"annotations\.0\.segmentation.*finite"):
        add(lambda coco: coco["annotations"][0].update(segmentation=[[0, 0, 50, 0, float("nan"), 50]]))


def test_a_file_that_is_not_coco_is_named(add):
    with pytest.raises(UserError, match=r"changed\.json is not a COCO instances file: categories"):
        add(lambda coco: coco.pop("categories"))


def test_masks_replace_what_the_library_had_without_them(add, tmp_path):
    Library().add(file_digest(tmp_path / "photos/0.png").hex(), "0.png", NewPhoto([texture(160, 120)], BACKGROUND))
    assert add().photos == 6
    assert [photo.present for photo in Library().photos()][:2] == [("ball", "box"), ("ball", "book")]


def save_cutout(path, radius=20, hidden=0):
    alpha = disc((60, 60), (30, 30), radius)
    Image.fromarray(np.dstack([np.where(alpha[..., None], np.uint8([200, 30, 30]), hidden), alpha])).save(path)
    return alpha


def test_a_cutout_keeps_its_alpha_and_takes_its_files_name(tmp_path):
    alpha = save_cutout(tmp_path / "Beach_Ball-2.png", hidden=np.uint8([0, 255, 0]))
    add_folder(Library(), tmp_path, None, Progress(), licence="CC0")
    (cutout,) = Library().cutouts("beach ball")
    assert np.array_equal(cutout.pixels[..., 3], alpha[10:51, 10:51])
    assert cutout.pixels[..., 1].max() < 40  # the hidden green does not bleed in
    assert (Library().photos()[0].licence, Library().backdrops()) == ("CC0", {})


def test_a_transparent_animation_is_a_moving_cutout(tmp_path):
    frames = [Image.fromarray(np.dstack([texture(80, 60), disc((80, 60), (20 + 5 * i, 30), 10)])) for i in range(5)]
    frames[0].save(tmp_path / "ball.png", save_all=True, append_images=frames[1:], duration=50, disposal=1)
    assert add_folder(Library(), tmp_path, None, Progress()).summary.startswith("Added 0 photos and 1 clip with 1 obj")
    (ball,) = Library().objects()
    assert [Library().box_at(ball, frame).left for frame in range(ball.frames)] == [10, 15, 20, 25, 30]
    assert Library().photos()[0].rate == 20


def test_unusable_files_are_listed_and_stray_ones_passed_over(tmp_path):
    save_cutout(tmp_path / "ball.png")
    Image.new("RGBA", (50, 50)).save(tmp_path / "clear.png")
    Image.new("RGB", (8, 8)).save(tmp_path / "speck.png")
    (tmp_path / "lost.jpg").symlink_to(tmp_path / "nowhere")
    (tmp_path / "__MACOSX").mkdir()
    for name in ("cut.mp4", "raw.CR2", "notes.txt", "._ball.png", "__MACOSX/ball.png"):
        (tmp_path / name).write_bytes(b"junk")
    intake = add_folder(Library(), tmp_path, None, Progress())
    named = ["clear.png", "cut.mp4", "lost.jpg", "raw.CR2", "speck.png"]
    assert intake.photos == 1
    assert all(name in problem for name, problem in zip(named, intake.problems, strict=True))


def test_a_file_name_that_is_not_utf8_is_added(tmp_path):
    save_cutout(tmp_path / os.fsdecode(b"ball \xff.png"))
    assert add_folder(Library(), tmp_path, None, Progress()).objects == 1


def test_a_cancelled_run_is_finished_by_the_next(tmp_path):
    coco = coco_folder(tmp_path / "photos")
    progress = Progress(lambda update: update.done == 3 and progress.cancel())
    with pytest.raises(Cancelled):
        add_folder(Library(), tmp_path / "photos", coco, progress)
    intake = add_folder(Library(), tmp_path / "photos", coco, Progress())
    assert (intake.known, intake.photos, len(Library().objects())) == (3, 3, 12)


def test_a_missing_model_stops_the_run_by_name(tmp_path, workspace):
    workspace.mkdir()
    (workspace / "settings.toml").write_text(f'[models]\ndetector = "{tmp_path / "gone"}"')
    with pytest.raises(ModelUnavailable, match="detector"):
        add_files(Library(), [CAT], Progress())


def test_a_smaller_resaved_copy_is_a_duplicate(tmp_path):
    add_starter(Library(), Progress())
    Image.open(COFFEE).resize((300, 200)).save(tmp_path / "copy.jpg", quality=70)
    assert add_files(Library(), [tmp_path / "copy.jpg", COFFEE], Progress()).known == 2


@given(st.integers(0, 10**6), st.integers(0, 200), st.integers(0, 140))
def test_a_small_thing_more_makes_another_picture(seed, x, y):
    frame = texture(240, 180, seed, grain=30)
    other = frame.copy()
    other[y : y + 16, x : x + 16] = 255
    own, copy = fingerprint([frame]), fingerprint([resize(frame, (200, 150))])
    assert match(own, copy)
    assert copy[:2] in neighbouring_keys(own)
    assert not match(own, fingerprint([other]))


@pytest.mark.parametrize(
    ("file_name", "title"),
    [
        ("TeddyBear (1) copy.PNG", "teddy bear"),
        ("paper clip.png", "paper clip"),
        ("dog2-removebg-preview.png", "dog"),
        ("cafe\u0301.png", "café"),
        ("猫.png", "猫"),
        ("IMG_2041.png", ""),
        ("3f9a1c7e.png", ""),
        ("ABCDEFAB-FACE-4B1D-BEEF-0123456789AB.png", ""),
        ("WhatsApp Image 2024-01-02 at 10.11.12 PM.jpeg", ""),
    ],
)
def test_titles(file_name, title):
    assert title_of(file_name) == title


@pytest.mark.parametrize(("length", "rate", "kept"), [(10, 24, range(10)), (300, 60, range(64, 234, 2))])
def test_a_clip_gives_its_middle_at_an_ordinary_rate(tmp_path, length, rate, kept):
    write(Media.of([np.full((32, 32, 3), i % 250, np.uint8) for i in range(length)], rate), tmp_path / "clip.mp4")
    excerpt = read_excerpt(tmp_path / "clip.mp4")
    assert [frame.mean() for frame in excerpt.frames] == pytest.approx(list(kept), abs=3)
    assert excerpt.rate == pytest.approx(rate / kept.step)


def test_the_starter_has_whole_objects_backdrops_and_a_clip():
    library = Library()
    first, second = add_starter(library, Progress()), add_starter(library, Progress())
    assert (first.clips, second.known, second.photos) == (1, first.photos + 1, 0)
    assert len(library.names()) >= 8
    assert "green grass" in library.backdrops()
    assert all(photo.licence for photo in library.photos())
    for stored in library.objects():
        assert stored.name in stored.caption
        assert library.material(stored, stored.frames - 1).pixels[..., 3].mean() > 30


def test_reading_an_empty_library_creates_nothing(workspace):
    assert Library().names() == []
    assert not workspace.exists()


def test_a_library_from_a_newer_release_is_left_alone(library):
    with closing(sqlite3.connect(library.path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(UserError, match="newer release"):
        library.names()
