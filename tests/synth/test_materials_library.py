import pickle
import tracemalloc

import numpy as np
import pytest
from typer.testing import CliRunner

from engine.errors import UserError
from studio.cli import app
from synth.materials.library import Library
from synth.materials.records import BACKGROUND, FOUND, NewObject, NewPhoto
from synth.materials.thumbnails import object_thumbnail, photo_thumbnail
from tests.samples import disc, texture


def test_pages_cover_the_matches_once(library):
    pages = [library.browse_objects("BALL", offset, 4) for offset in (0, 4, 10**30)]
    assert [page.total for page in pages] == [6, 6, 6]
    assert [stored for page in pages for stored in page.items] == library.objects("ball")[::-1]
    assert [photo.file_name for photo in library.browse_photos("3 png").items] == ["3.png"]


@pytest.mark.parametrize("words", ["%", "b_ll", "' OR 1 --", "!"])
def test_search_words_are_only_words(library, words):
    assert library.browse_objects(words).total == 0


def test_a_new_name_reaches_the_caption_and_the_photo(library):
    ball = library.objects("ball")[0]
    library.caption_object(ball.id, caption=" green\nball ")
    library.caption_object(ball.id, name=r"Globe \1")
    assert library.stored_object(ball.id).caption == r"green globe \1"
    assert library.photo(ball.photo).present == ("box", r"globe \1")
    for bad in ("  ", "x" * 61):
        with pytest.raises(UserError, match="name"):
            library.caption_object(ball.id, name=bad)


def test_a_deleted_object_is_still_in_its_photo(library):
    ball = library.objects()[0]
    library.delete_objects([ball.id, ball.id])
    assert library.photo(ball.photo).present == ("ball", "box")


def test_deleting_photos_takes_all_or_none_and_frees_the_disk(library):
    keys, size = [photo.id for photo in library.photos()], library.path.stat().st_size
    with pytest.raises(UserError, match=f"no photo {10**30}"):
        library.delete_photos([*keys, 10**30])
    assert len(library.objects()) == 12
    library.delete_photos(keys)
    assert (library.photos(), library.objects()) == ([], [])
    assert library.path.stat().st_size < size
    library.add("new", "new.png", NewPhoto([texture(40, 40)], BACKGROUND))
    assert library.photos()[0].id not in keys


def test_a_failure_while_storing_leaves_the_earlier_entry(library):
    before = library.photos()
    broken = NewPhoto([texture(40, 40)], FOUND, [NewObject("ball", [], whole=True)])
    with pytest.raises(IndexError):
        library.add(before[0].digest, "0.png", broken)
    assert library.photos() == before


def test_memory_stays_within_the_budget():
    frames, masks = [texture(200, 200, seed) for seed in range(100)], [disc((200, 200), (100, 100), 90)] * 100
    Library().add("clip", "clip.mp4", NewPhoto(frames, FOUND, [NewObject("ball", masks, whole=True)], rate=24))
    library = pickle.loads(pickle.dumps(Library(cache_bytes=1 << 20)))
    (ball,) = library.objects()
    tracemalloc.start()
    errors = [
        np.abs(library.material(ball, i).pixels[90, :, 0] - frames[i][100, 10:191, 0] / 1).mean() for i in range(100)
    ]
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert max(errors) < 10
    assert held < 1.2 * (1 << 20)


def test_a_backdrop_goes_by_its_caption_and_its_file():
    library = Library()
    library.add("a", "Sandy_beach.jpg", NewPhoto([texture(40, 40)], BACKGROUND, caption="waves", backdrop=True))
    library.add("b", "dog.jpg", NewPhoto([texture(40, 40)], BACKGROUND, caption="a dog on a beach"))
    library.caption_photo(1, "Surf at dawn")
    assert library.backdrops() == {"surf at dawn": 1, "sandy beach": 1}


def test_thumbnails_keep_their_shape(library):
    assert photo_thumbnail(library, library.photos()[0], 80).shape == (60, 80, 3)
    assert object_thumbnail(library, library.objects("box")[0], 20).shape == (20, 20, 4)


def test_the_commands_list_fix_and_delete():
    def run(*words):
        return CliRunner().invoke(app, ["materials", *words], catch_exceptions=False).output

    assert "materials starter" in run("list")
    assert "1 clip" in run("starter")
    key = run("list", "cheetah").split()[0]
    run("caption", key, "[red]fast cat", "--name", "cat")
    assert "[red]fast cat" in run("list", "cat")
    run("delete", key)
    assert "0 of 0" in run("list", "cheetah")
    photo = run("list", "--photos", "cheetah").split()[0]
    assert "a savanna" in run("caption", "--photo", photo, "a savanna")
    run("delete", "--photo", photo)
    assert "0 of 0" in run("list", "--photos", "savanna")
