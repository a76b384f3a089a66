import resource
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import UserError
from synth.store import Query, Score, Status, Store, Verdict, pack
from synth.store.verdicts import correction_of, status_of
from tests.store.drawn import assert_same, assert_tidy, drawn, pixels, python


def says(annotator, decision, **more):
    return Verdict(annotator=annotator, decision=decision, **more)


@pytest.mark.parametrize("frames", [1, 5])
def test_a_pair_comes_back_exactly(frames):
    pair = drawn(3, frames, instruction="<b>'; DROP TABLE pairs; -- 猫\n")
    pair_id = Store().create("set").add(pair)
    stored = Store().dataset("SET").get(pair_id)
    assert_same(stored.load(), pair)
    assert (stored.size, stored.frames, stored.status) == ((33, 25), frames, Status.PENDING)


def test_another_decoder_sees_a_clip_exactly():
    pair, dataset = drawn(1, 5), Store().create("set")
    with av.open(dataset.get(dataset.add(pair)).files.target) as clip:
        assert np.array_equal([frame.to_ndarray(format="rgb24") for frame in clip.decode()], pixels(pair.target))


def test_a_pair_is_kept_once_in_each_dataset():
    store = Store()
    first, second = store.create("a"), store.create("b")
    assert first.add(drawn(0), ("job", 0)) and second.add(drawn(0))
    assert first.add(drawn(0)) is None
    assert first.add(drawn(1), ("job", 0)) is None
    assert first.add(drawn(2), ("job", 2))
    assert list(first.missing("job", 4)) == [1, 3]
    assert_tidy(store)


def test_sides_that_do_not_match_are_refused():
    dataset = Store().create("set")
    with pytest.raises(ValueError, match="differ"):
        dataset.add(replace(drawn(0, 3), target=drawn(0, 4).target))
    assert dataset.count() == 0


def test_reading_creates_nothing_and_a_wrong_name_lists_the_right_ones(workspace):
    assert Store().datasets() == [] and not workspace.exists()
    Store().create("../cats & dogs")
    with pytest.raises(UserError, match="cats & dogs"):
        Store().dataset("cats")
    for name in ("", " ", "a\nb", "x" * 101):
        with pytest.raises(UserError, match="one line"):
            Store().create(name)


def test_a_newer_or_damaged_store_is_refused():
    path = Store().create("set").store.database.file
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match="newer release"):
        Store().datasets()
    other = Store(path.parent / "other")
    other.folder.mkdir()
    other.database.file.write_text("not a database" * 20)
    with pytest.raises(UserError, match="Cannot use the pair store"):
        other.datasets()


def test_scores_verdicts_filters_and_stats():
    dataset = Store().create("set")
    ids = [dataset.add(drawn(index, frames=3 if index == 4 else 1)) for index in range(5)]
    for value in (0.1, 0.2):
        dataset.annotate(ids[0], [Score(metric="clip_t", model="B/32", value=value)])
    dataset.annotate(ids[1], [Score(metric="clip_t", model=model, value=0.4) for model in ("B/32", "L/14")])
    corrected = says("ann", "accept", instruction="better words")
    for _ in range(2):
        dataset.annotate(ids[0], verdicts=[corrected])
    dataset.annotate(ids[1], verdicts=[says("ms_ssim", "reject", reason="too different", automatic=True)])

    first = dataset.get(ids[0])
    assert first.verdicts == (corrected,)
    assert (first.load().instruction, first.description.instruction) == ("better words", "change square 0")
    assert [pair.id for pair in dataset.pairs(Query(reason="too different"))] == [ids[1]]
    assert [pair.id for pair in dataset.page(Query(Status.PENDING, "add"), after=ids[2])] == [ids[4]]
    assert [pair.id for pair in dataset.page(after=ids[0], limit=2)] == ids[1:3]
    stats = dataset.stats()
    assert (stats.pairs, stats.clips, stats.kinds) == (5, 1, {"add": 3, "remove": 2})
    assert stats.statuses == {"pending": 3, "accepted": 1, "rejected": 1, "disputed": 0}
    assert stats.reasons == {"too different": 1}
    assert [(row["model"], row["mean"]) for row in stats.scores] == [("B/32", pytest.approx(0.3)), ("L/14", 0.4)]
    with pytest.raises(UserError, match="no pair"):
        Store().create("other").annotate(ids[0], verdicts=[corrected])


@pytest.mark.parametrize(
    ("log", "status"),
    [
        ([says("a", "accept"), says("a", "reject")], "rejected"),
        ([says("a", "accept"), says("b", "reject")], "disputed"),
        ([says("a", "accept"), says("b", "reject"), says("c", "accept")], "accepted"),
        ([says("a", "accept"), says("judge", "reject", automatic=True)], "accepted"),
        ([says(name, "accept", automatic=True) for name in "xy"] + [says("z", "reject", automatic=True)], "rejected"),
        ([says("judge", "reject", automatic=True), says("a", "accept"), says("a", "withdraw")], "rejected"),
    ],
)
def test_status(log, status):
    assert status_of(log) == status


@given(st.lists(st.builds(says, st.sampled_from("abc"), st.sampled_from(["accept", "reject", "withdraw"]))))
def test_withdrawing_leaves_no_trace_on_status_or_instruction(log):
    undone = [*log, says("d", "reject", instruction="other"), says("d", "withdraw")]
    assert (status_of(undone), correction_of(undone)) == (status_of(log), "")


@pytest.mark.parametrize("query", [Query(), Query(Status.ACCEPTED), Query(kind="add"), Query(reason="x", clips=True)])
def test_a_page_is_read_from_an_index_without_sorting(query):
    dataset, statements = Store().create("set"), []
    with dataset.store.database.transaction() as database:
        database.set_trace_callback(statements.append)
    dataset.page(query, after=10)
    (step,) = dataset.store.database.rows(f"EXPLAIN QUERY PLAN {next(s for s in statements if 'FROM pairs' in s)}")
    assert "USING INDEX" in step["detail"] and "rowid>?" in step["detail"]


def test_deleting_removes_one_dataset_with_its_files():
    store = Store()
    doomed, kept = store.create("a"), store.create("b")
    doomed.add(drawn(0), verdicts=[says("ann", "accept")])
    kept.add(drawn(0))
    store.delete("a")
    assert [dataset.name for dataset in store.datasets()] == ["b"]
    assert not store.database.rows("SELECT * FROM verdicts")
    with pytest.raises(UserError, match="deleted"):
        doomed.add(drawn(1))
    assert_tidy(store)


def test_processes_and_threads_write_at_once_from_the_first_moment():
    code = "from tests.store.drawn import *; from synth.store import Store\n"
    code += "for index in range(12): Store().create('set').add(drawn(index))"
    processes = [python(code) for _ in range(2)]
    store = Store()
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda index: store.create("set").add(drawn(index)), range(6, 30)))
        dataset = store.dataset("set")
        list(threads.map(lambda n: dataset.annotate(1, verdicts=[says(str(n), "accept")]), range(32)))
    assert [process.wait() for process in processes] == [0, 0]
    assert [pair.number for pair in dataset.pairs()] == list(range(30))
    assert len(dataset.get(1).verdicts) == 32
    assert_tidy(store)


KILLED = """
import os, pathlib, signal, sys
from synth.store import Store
from tests.store.drawn import drawn
owner, name = {"packing": (pathlib.Path, "write_bytes"), "moved": (pathlib.Path, "rename")}[sys.argv[1]]
real = getattr(owner, name)
setattr(owner, name, lambda *arguments: (real(*arguments), os.kill(os.getpid(), signal.SIGKILL)))
Store().dataset("set").add(drawn(1))
"""


@pytest.mark.parametrize("moment", ["packing", "moved"])
def test_a_kill_leaves_no_half_pair(moment):
    dataset = Store().create("set")
    dataset.add(drawn(0))
    assert python(KILLED, moment).wait() == -signal.SIGKILL
    assert dataset.count() == 1
    assert_same(dataset.get(dataset.add(drawn(2, frames=3))).load(), drawn(2, frames=3))
    assert_tidy(dataset.store)


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("frames", [1, 5])
def test_no_room_for_the_files(frames):
    dataset = Store().create("set")
    with pytest.raises(UserError, match="Cannot write"), files_limited_to(1000):
        dataset.add(drawn(0, frames))
    assert dataset.count() == 0
    assert dataset.add(drawn(0, frames))
    assert_tidy(dataset.store)


def test_no_room_for_the_commit():
    dataset = Store().create("set")
    with dataset.store.scratch() as scratch:
        batch = [(pack(drawn(index), scratch / str(index)), None) for index in range(3)]
        with pytest.raises(UserError, match="Cannot use the pair store"), files_limited_to(1000):
            dataset.commit(batch)
    assert dataset.count() == 0
    assert dataset.add(drawn(0))
    assert_tidy(dataset.store)
