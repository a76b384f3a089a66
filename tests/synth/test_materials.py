import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as rle

from engine.errors import UserError
from engine.progress import Progress
from synth.materials.intake import add_folder
from synth.materials.library import Library
from tests.samples import coco_folder, disc, texture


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


def test_a_file_that_is_not_coco_is_named(add):
    with pytest.raises(UserError, match=r"changed\.json is not a COCO instances file: categories"):
        add(lambda coco: coco.pop("categories"))


def test_cutouts_and_backgrounds_are_named_by_their_files(tmp_path):
    Image.fromarray(np.dstack([texture(60, 60), disc((60, 60), (30, 30), 20)])).save(tmp_path / "Beach_Ball-2.png")
    Image.fromarray(texture(60, 60)).save(tmp_path / "sandy beach.jpg")
    add_folder(Library(), tmp_path, None, Progress())
    assert (Library().names(), list(Library().backdrops())) == (["beach ball"], ["sandy beach"])


def test_reading_an_empty_library_creates_nothing(workspace):
    assert Library().names() == []
    assert not workspace.exists()


def test_a_library_from_a_newer_release_is_left_alone(library):
    with closing(sqlite3.connect(library.path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(UserError, match="newer release"):
        library.names()
