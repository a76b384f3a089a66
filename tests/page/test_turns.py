"""The queue's fairness."""

import threading
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import UserError
from studio.page import jobs
from studio.page.jobs import Job, Lane
from studio.page.rota import Asker, Rota
from tests.page.painter import clip, photo
from tests.page.test_server import Visitor


class Bench:
    """A lane that is held up until `go`, and the order in which its jobs' pieces of work ran."""

    def __init__(self):
        self.lane, self.order, self.jobs, self._go = Lane("test", workers=1), [], [], threading.Event()
        self.lane.submit(Job(lambda _: self._go.wait()))

    def submit(self, name, person, page="", pieces=1, divisible=False):
        def work(progress):
            for _ in progress.over(range(pieces), "Working", pieces):
                self.order.append(name)
            return name

        self.jobs.append(job := Job(work, Asker(person, page), divisible))
        self.lane.submit(job)
        return job

    def go(self):
        self._go.set()
        return [job.outcome.result(10) for job in self.jobs]


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.setattr(jobs, "TURN_SECONDS", 0)
    return Bench()


@given(st.lists(st.builds(Asker, st.sampled_from("abc"), st.sampled_from("12")), max_size=30))
def test_places_come_true_and_nobody_gets_two_turns_ahead_of_one_who_waits(askers):
    rota, turns = Rota(), Counter()
    for job in enumerate(askers):
        rota.add(job[1], job)
    for job in list(rota):
        assert job == rota.first(bool) == min(other for other in rota if other[1] == job[1])
        assert all(turns[job[1].person] <= turns[asker.person] for _, asker in rota)
        turns[job[1].person] += 1
        rota.send_back(job[1])
        rota.remove(job[1], job)
    assert not rota


def test_people_take_turns_however_many_jobs_and_pages_they_have(bench):
    for name, person, page in ("aa1", "ba1", "ca2", "db1", "ec1"):
        bench.submit(name, person, page)
    assert [job.ahead for job in bench.jobs] == [1, 5, 4, 2, 3]
    assert bench.go() == [{"result": name} for name in "abcde"]
    assert "".join(bench.order) == "adecb"


def test_only_a_divisible_job_lets_others_come_between(bench):
    bench.submit("C", "a", pieces=4, divisible=True)
    bench.submit("a", "a")
    for _ in range(2):
        bench.submit("b", "b", pieces=2)
    bench.go()
    assert "".join(bench.order) == "CbbCbbCCa"


def test_few_divisible_jobs_are_under_way_and_not_all_one_persons(bench):
    for page in "1234":
        bench.submit(page, "a", page, pieces=9, divisible=True)
    bench.submit("b", "b", pieces=20, divisible=True)
    bench.go()
    order = "".join(bench.order)
    assert order.startswith("1b2b3b1b") and order.index("4") > order.rindex("1")


def test_a_waiting_job_is_cancelled_at_once_and_the_queue_has_a_limit(bench, monkeypatch):
    monkeypatch.setattr(jobs, "MOST_JOBS", 2)
    first, second = bench.submit("1", "a"), bench.submit("2", "a")
    with pytest.raises(UserError, match="waiting already"):
        bench.lane.submit(Job(dict, Asker("a", "another page")))
    first.cancel()
    assert (first.outcome.result(0)["failure"]["kind"], second.ahead) == ("cancelled", 1)
    bench.submit("3", "a")
    bench.go()
    assert bench.order == ["2", "3"] and not bench.lane.is_busy()


def test_a_photo_is_edited_in_the_middle_of_anothers_clip(url, painter, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "TURN_SECONDS", 0)
    slow, quick = Visitor(url), Visitor(url)
    long, short = slow.upload(clip(tmp_path / "long.mp4")), quick.upload(photo(tmp_path / "short.png"))
    go, drawn_before, edit = threading.Event(), [], painter.edit
    monkeypatch.setattr(painter, "edit", lambda *given: drawn_before.append(painter.frames_drawn) or edit(*given))
    jobs.MODELS.submit(Job(lambda _: go.wait(10)))
    with (
        slow.stream("POST", "edits", json={"source": long["id"], "instruction": "red"}) as first,
        quick.stream("POST", "edits", json={"source": short["id"], "instruction": "blue"}) as second,
    ):
        lines = second.iter_lines()
        assert "Waiting for your turn, with 2 ahead" in next(lines)
        go.set()
        assert "Do: blue" in list(lines)[-1] and "Do: red" in list(first.iter_lines())[-1]
    assert 0 < drawn_before[1] < 20
