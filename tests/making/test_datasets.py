import os
import signal
import subprocess
import threading
from contextlib import suppress

import numpy as np
import psutil
import pytest

from engine.errors import Cancelled, UserError
from engine.language.steps import Kind
from engine.progress import Progress
from synth.collage.pairs import Collages
from synth.making.datasets import make_dataset
from synth.making.recipes import CollageRecipe, library_or_starter, mix_of
from synth.materials.cutouts import from_cutout
from synth.materials.excerpt import Excerpt
from synth.materials.library import Library
from synth.store import Store
from tests.store.drawn import DrawnRecipe, assert_same, assert_tidy, drawn, python, wait_until


def indices(name="set"):
    return [pair.description.origin.seed[1] for pair in Store().dataset(name).pairs()]


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_any_number_of_workers_stores_the_same_collages(library):
    store, recipe = Store(), CollageRecipe.of(library, seed=5)
    for workers in (1, 2):
        assert make_dataset(store, str(workers), recipe, 4, workers).added == 4
    one, two = (list(store.dataset(name).pairs()) for name in "12")
    assert [pair.digest for pair in one] == [pair.digest for pair in two]
    assert one[3].load().instruction == Collages(library).pair(5, 3).instruction
    again = make_dataset(store, "1", recipe, 4)
    assert (again.added, again.known) == (0, 4)


def test_each_seed_mix_and_medium_is_its_own_series(library):
    recipes = [{}, {"seed": 1}, {"clips": True}, {"mix": mix_of("remove")}]
    assert len({CollageRecipe.of(library, **options).series for options in recipes}) == 4


def test_a_changed_library_is_another_series_and_stops_a_job_of_the_old_one(library):
    before = CollageRecipe.of(library)
    assert CollageRecipe.of(library) == before
    library.caption_object(library.objects()[0].id, name="globe")
    assert CollageRecipe.of(library).series != before.series
    with pytest.raises(UserError, match="library changed"):
        before.open()


def test_cut_outs_alone_are_refused_and_not_passed_over_for_the_starter():
    cutout = np.zeros((60, 60, 4), np.uint8)
    cutout[10:50, 10:50] = 255
    Library().add("digest", "tile.png", from_cutout(Excerpt([cutout], 0), "tile"))
    with pytest.raises(UserError, match="only cut-outs"):
        CollageRecipe.of(library_or_starter(Progress())).open()


def test_kinds_as_people_type_them():
    assert mix_of(" Recolor = 2, remove,").kinds == {Kind.RECOLOUR: 2, Kind.REMOVE: 1}
    assert mix_of("remove,mask").model_dump_json() == mix_of("mask,remove").model_dump_json()
    for text in ("paint", "remove=0", "remove=many", "remove=inf", ""):
        with pytest.raises(UserError):
            mix_of(text)


def test_failed_pairs_and_dead_workers_do_not_lose_the_rest(tmp_path):
    for switch in ("raise-1", "die-once-2", "die-4"):
        (tmp_path / switch).touch()
    updates = []
    tally = make_dataset(Store(), "set", DrawnRecipe(tmp_path), 6, 2, Progress(updates.append))
    assert (tally.added, tally.failed, indices()) == (4, 2, [0, 2, 3, 5])
    assert "Pair 1: RuntimeError: no room" in tally.problems[0] and "Pair 4: its worker died" in tally.problems[1]
    assert [(update.done, update.total) for update in updates] == [(done, 6) for done in range(7)]
    assert_tidy(Store())


def test_a_hopeless_job_stops_and_leaves_no_dataset(tmp_path):
    for index in range(20):  # good ones follow at once, and so share a batch with these
        (tmp_path / f"raise-{index}").touch()
    with pytest.raises(UserError, match="No pair could be made"):
        make_dataset(Store(), "set", DrawnRecipe(tmp_path), 10**6, 1)
    assert Store().datasets() == []


def test_a_cancel_stops_workers_in_the_middle_of_a_pair(tmp_path):
    (tmp_path / "hang-2").touch()
    progress = Progress()
    canceller = threading.Thread(
        target=lambda: (wait_until(lambda: any(tmp_path.glob("hanging-*"))), progress.cancel())
    )
    canceller.start()
    with pytest.raises(Cancelled):
        make_dataset(Store(), "set", DrawnRecipe(tmp_path), 50, 1, progress)
    (hanging,) = tmp_path.glob("hanging-*")
    assert not psutil.pid_exists(int(hanging.name.split("-")[1]))
    assert not list((Store().folder / "incoming").iterdir())


JOB = """
import pathlib, signal, sys
from synth.making.datasets import make_dataset
from synth.store import Store
from tests.store.drawn import DrawnRecipe
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    make_dataset(Store(), "set", DrawnRecipe(pathlib.Path(sys.argv[1])), 12, 2)
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_a_stopped_job_leaves_no_worker_and_finishes_when_run_again(tmp_path, sent, status):
    (tmp_path / "hang-5").touch()
    job = python(JOB, tmp_path, stderr=subprocess.PIPE, start_new_session=True)
    wait_until(lambda: any(tmp_path.glob("hanging-*")) and Store().find("set") and len(indices()) == 5)
    workers = psutil.Process(job.pid).children()
    os.killpg(job.pid, sent)
    assert job.communicate()[1] == "" and job.returncode == status
    assert len(workers) == 2
    wait_until(lambda: all(map(is_gone, workers)))

    (tmp_path / "hang-5").unlink()
    tally = make_dataset(Store(), "set", DrawnRecipe(tmp_path), 12, 1)
    assert (tally.added, tally.known, indices()) == (7, 5, list(range(12)))
    for pair in Store().dataset("set").pairs():
        assert_same(pair.load(), drawn(pair.number))
    assert_tidy(Store())
