import resource
from pathlib import Path

import numpy as np
import pytest

from engine.errors import Cancelled, UserError
from engine.media import Media, check_destination, default_suffix, read, write
from engine.progress import Progress
from tests.media.samples import clip, noise, numbered, numbers, picture, quadrants

STILL, CLIP = Media.of(noise()), Media.of(noise(6))


def test_default_suffixes():
    assert (default_suffix(STILL), default_suffix(CLIP)) == (".png", ".mp4")


@pytest.mark.parametrize(
    ("media", "name", "remedy"),
    [(STILL, "out.mp4", ".png"), (STILL, "out", ".png"), (CLIP, "out.png", ".mp4"), (CLIP, "out.gif", ".mp4")],
)
def test_a_suffix_that_does_not_fit(tmp_path, media, name, remedy):
    with pytest.raises(UserError, match=f"ends in {remedy}"):
        check_destination(media, tmp_path / name)


def test_a_folder_and_a_path_through_a_file(tmp_path):
    (tmp_path / "folder.png").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="it is a folder"):
        check_destination(STILL, tmp_path / "folder.png")
    with pytest.raises(UserError, match="file is not a folder"):
        check_destination(STILL, tmp_path / "file" / "new" / "out.png")


def test_a_picture_too_wide_for_its_format(tmp_path):
    with pytest.raises(UserError, match="16,383 pixels"):
        check_destination(Media.of([np.zeros((1, 17_000, 3), np.uint8)]), tmp_path / "panorama.webp")


@pytest.mark.parametrize("name", ["photo.png", "soft.png", "hard.png", "here/photo.png", "new/../photo.png"])
def test_the_source_is_never_overwritten(tmp_path, name):
    source = picture(tmp_path / "photo.png", quadrants())
    (tmp_path / "soft.png").symlink_to(source)
    (tmp_path / "hard.png").hardlink_to(source)
    (tmp_path / "here").symlink_to(tmp_path)
    with pytest.raises(UserError, match="overwrite the source"):
        write(read(source).with_frames(STILL.frames), tmp_path / name)
    assert np.array_equal(read(source).first(), quadrants())


def test_names_are_only_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write(Media.of(numbered(3)), "take:2/été 100%d.mp4")
    media = read(path)
    monkeypatch.chdir(tmp_path.parent)
    assert (path, numbers(media.frames())) == (Path("take:2/été 100%d.mp4"), [0, 1, 2])


@pytest.mark.parametrize("media", [STILL, CLIP], ids=["still", "clip"])
def test_frames_are_read_once(tmp_path, media):
    passes = []
    write(media.with_frames(lambda: passes.append(1) or media.frames()), tmp_path / f"out{default_suffix(media)}")
    assert len(passes) == 1


def test_progress_counts_the_frames(tmp_path):
    updates = []
    write(CLIP, tmp_path / "out.mp4", Progress(updates.append))
    assert [(u.stage, u.done, u.total) for u in updates] == [("Writing the clip", done, 6) for done in range(7)]


def test_cancelling_leaves_the_earlier_file_and_nothing_else(tmp_path):
    media = read(clip(tmp_path / "a.mp4", numbered(60), sound="aac"))
    (tmp_path / "out.mp4").write_text("earlier")
    progress = Progress(lambda update: update.done == 50 and progress.cancel())
    with pytest.raises(Cancelled):
        write(media, tmp_path / "out.mp4", progress)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.mp4", "out.mp4"]
    assert (tmp_path / "out.mp4").read_text() == "earlier"


@pytest.mark.parametrize(("media", "name"), [(STILL, "out.png"), (CLIP, "out.mp4"), (CLIP, "out.webm")])
def test_a_disk_that_fills_is_one_line_and_leaves_nothing(tmp_path, media, name):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(UserError, match=rf"^Cannot write .*{name}: File too large\.$"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
        try:
            write(media, tmp_path / name)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())
