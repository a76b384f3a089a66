import re
import subprocess
import sys
import threading

import numpy as np
import pytest
from playwright.sync_api import expect

from engine.media import Media, write
from studio.accounts import Role, User
from studio.page.background import BACKGROUND
from studio.page.train.curves import MOST_POINTS, curves
from synth.store import Decision, Store, Verdict
from tests.page.driver import eventually
from tests.store.drawn import drawn
from train.choices import Choices, load_recipe
from train.memory import Memory
from train.run import Record, Row, Run, Shown

AWKWARD = "--run x; $(touch y) <img src=x>"


def dataset(name, accepted=0, rejected=0, unreviewed=0):
    made = Store().create(name)
    for index, decision in enumerate([Decision.ACCEPT] * accepted + [Decision.REJECT] * rejected + [None] * unreviewed):
        made.add(drawn(index), verdicts=[Verdict(annotator="ann", decision=decision)] if decision else [])


def recorded(name, losses=(), saved=0, steps=100):
    """A run as the command leaves it."""
    run, choices = Run(name), Choices(recipe="compact", steps=steps, settings={"batch": "2"})
    run.write(Record(choices=choices, recipe=load_recipe(choices), saved_step=saved))
    log(run, losses)
    return run


def log(run, losses, after=0):
    for step, loss in enumerate(losses, after + 1):
        parts = {"gate": loss, "content": 1.0}
        run.append(Row(step=step, stage="stills", rate=1e-3, losses=parts, gradient_norm=1, seconds=2, waited=0))


def complaint(response):
    return response.json()["failure"]["message"]


def state_of(client, name):
    return client.get(f"/train/runs/{name}").json()["state"]


@pytest.fixture(autouse=True)
def roomy(monkeypatch):
    monkeypatch.setattr("studio.page.train.planning.memory_for", lambda recipe: Memory(3e9, 1e9, 24e9, "GPU"))
    yield
    BACKGROUND.stop()


@pytest.fixture
def orders(monkeypatch):
    """What training processes would be given. Each lasts until it is stopped."""
    given = []

    def train_apart(name, choices, refresh, job):
        given.append((name, choices, refresh))
        while not threading.Event().wait(0.01):
            job.progress.check()

    monkeypatch.setattr("studio.page.train.tasks.train_apart", train_apart)
    return given


def test_a_run_trains_from_any_folder_and_is_then_in_edit_and_compare(visit, laptop, tmp_path, monkeypatch):
    for name in ("train.py", "eval.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("psutil.Process.nice", lambda *_: None)  # or it would starve on a busy machine
    dataset(AWKWARD, accepted=2, rejected=1, unreviewed=3)
    studio = visit(laptop, "compare")
    page = studio.page
    page.get_by_role("tab", name="Train").click()
    expect(page.locator(".setup .datasets")).to_have_text(f"{AWKWARD}2 of 5 pairs")
    page.get_by_role("spinbutton", name="Steps").fill("100000")
    page.locator(".train-tab summary", has_text="Settings").click()
    page.get_by_label("Name", exact=True).fill("my run")
    page.get_by_label("Batch").fill("1")
    studio.button("Start").click()
    expect(page.get_by_role("img", name=re.compile("^Loss over"))).to_be_visible(timeout=200_000)
    studio.button("Stop").click()
    expect(page.locator(".run .state")).to_have_text("Stopped", timeout=60_000)
    assert Run("my-run").status().step > 0
    expect(page.locator(".run .about")).to_contain_text(f"{AWKWARD}: 2 stills.")

    studio.button("Compare it").click()
    expect(page.locator("#compare-panel .pills [aria-pressed=true]:visible")).to_have_text(
        ["dreamve", "dreamve:my-run"]
    )
    expect(page.locator("#compare-panel [data-part=dataset]")).to_have_value(AWKWARD)
    expect(page.locator("#compare-panel [data-part=compactKinds]")).to_be_checked()
    expect(studio.notice).to_contain_text("those pairs flatter it")
    page.get_by_role("tab", name="Train").click()
    studio.button("Edit with it").click()
    expect(page.locator("#edit-panel [data-part=settingsGist]")).to_have_text("dreamve:my-run")


def test_a_run_from_the_command_line_is_watched_stopped_and_deleted(visit, laptop):
    run = recorded("theirs", [3, 2, 1])
    for step, frames, name in [(1, 1, "1.png"), (3, 4, "1.mp4")]:
        write(Media.of([np.zeros((32, 96, 3), np.uint8)] * frames, 8), run.validation_folder(step) / name)
        run.list_validation(step, [Shown(file=name, instruction=AWKWARD)])
    with run.held():
        studio = visit(laptop, "train")
        page = studio.page
        page.get_by_role("button", name="theirs Training").click()
        page.reload()
        expect(page.locator(".figures dd")).to_have_text(["3 of 100", "2.0 s a step", "3 min 14 s"])
        page.wait_for_function("document.querySelector('.validation video')?.currentTime > 0")
        page.get_by_role("slider").press("Home")
        log(run, [0.5], after=3)
        expect(page.locator(".legend li")).to_have_text(["total1.50", "gate0.500", "content1.00"])
        expect(page.locator(".validation").get_by_role("img", name=AWKWARD)).to_have_js_property("naturalWidth", 96)
        studio.button("Stop").click()
        expect(page.locator(".run .state")).to_have_text("Stopping")
        assert run.is_asked_to_stop
    studio.button("Delete this run").click()
    studio.button("Delete").click()
    expect(studio.button("Make pairs under Synthesize")).to_be_visible()
    assert not run.folder.exists()


def test_a_dataset_leads_to_its_review_and_that_to_training_on_it(visit, laptop):
    dataset("larger", accepted=3)
    dataset("mine", unreviewed=1)
    studio = visit(laptop, "synthesize")
    studio.button("Datasets").click()
    studio.page.get_by_role("button", name="mine 1 pair").click()
    studio.button("Review").click()
    expect(studio.page.locator(".desk")).to_have_attribute("data-state", "showing")
    studio.page.keyboard.press("a")
    studio.button("Train on the accepted pairs").click()
    expect(studio.page.locator(".setup .datasets :checked")).to_have_value("mine")
    expect(studio.button("Start")).to_be_enabled()


def test_the_papers_recipe_takes_stand_ins_and_offers_what_is_missing(visit, laptop, library, orders, monkeypatch):
    fetched = []
    monkeypatch.setattr("engine.models.pipelines.download", lambda base, progress: fetched.append(base.name))
    monkeypatch.setattr("studio.page.train.planning.is_here", lambda base: base.name in fetched)
    dataset("imported", unreviewed=2)
    studio = visit(laptop, "train")
    page, needs = studio.page, studio.page.locator(".train-tab .need")
    expect(needs).to_contain_text("No pair of imported has been accepted")
    page.get_by_label("Recipe").select_option("wan")
    page.get_by_label("Base").select_option("wan-5b")
    page.get_by_label("generated-stills").select_option(label="imported · 2 pairs")
    expect(needs).to_contain_text("wan-5b is not downloaded (about 34 GB")
    expect(studio.button("Start")).to_be_disabled()
    studio.button("Download").click()
    studio.button("Start").click()
    assert eventually(lambda: orders)
    recipe = load_recipe(orders[0][1])
    assert (orders[0][0], recipe.base, fetched) == ("wan-1", "wan-5b", ["wan-5b"])
    assert list(recipe.stages[-1].data) == ["live-clips", "imported", "live-stills"]


def test_the_page_cannot_name_a_path_or_take_a_name_in_use(client, orders, tmp_path):
    dataset("mine", accepted=1)
    recorded("taken")
    (tmp_path / "own.toml").touch()
    good = {"recipe": "finetune", "datasets": ["mine"]}
    for wrong, words in [
        ({"recipe": str(tmp_path / "own.toml")}, "There is no recipe"),
        ({"base": str(tmp_path / "own.toml")}, "cannot start from"),
        ({"datasets": ["."]}, "There is no dataset"),
        ({"recipe": "wan", "stand_ins": {"generated-clips": "."}}, "There is no dataset"),
        ({"validation_data": "."}, "Extra inputs"),
        ({"name": "../up"}, "cannot name a run"),
        ({"name": "taken"}, "already"),
        ({"datasets": []}, "Choose a dataset"),
        ({"recipe": "compact"}, "the library has no photos"),
        ({"steps": 0}, "steps"),
    ]:
        assert words in complaint(client.post("/train/runs", json=good | wrong))
    assert "no base" in complaint(client.post("/train/downloads", json={"base": str(tmp_path)}))
    client.app.state.door.user_of = lambda connection: User("ann", Role.ANNOTATOR)
    assert client.post("/train/runs", json=good).status_code == 403
    assert BACKGROUND.of_tab("train") == []


def test_runs_take_turns_and_resume_with_what_they_had(client, orders):
    dataset("mine", accepted=1)
    recorded("earlier", [1] * 40, saved=40)
    client.post("/train/runs", json={"recipe": "finetune", "datasets": ["mine"]})
    assert "more than that" in complaint(client.post("/train/runs/earlier/resume", json={"steps": 40}))
    client.post("/train/runs/earlier/resume", json={"rate": 1e-5, "refresh": True})
    assert eventually(lambda: orders)
    assert [(run["name"], run["state"]) for run in client.get("/train/runs").json()] == [
        ("finetune-1", "starting"),
        ("earlier", "waiting"),
    ]
    for refused in (client.delete("/train/runs/earlier"), client.post("/train/runs/earlier/resume", json={})):
        assert "has not stopped" in complaint(refused)

    client.post("/train/runs/finetune-1/stop")
    assert eventually(lambda: len(orders) == 2)
    assert orders[1] == (
        "earlier",
        Choices(recipe="compact", steps=100, settings={"batch": "2", "rate": "1e-05"}),
        True,
    )
    assert state_of(client, "finetune-1") == "stopped"
    client.post("/train/runs/finetune-1/resume", json={})
    client.post("/train/runs/earlier/stop")
    assert eventually(lambda: len(orders) == 3)
    assert orders[2] == orders[0]


DIVERGING = """
import sys, types
from engine.errors import Remedy, UserError
def train(*_):
    raise UserError("It diverged.", Remedy("Pass --rate.", "Lower the rate."))
sys.modules["train.loop"] = types.SimpleNamespace(train=train)
from studio.page.train.process import serve
serve()
"""


@pytest.mark.parametrize(
    ("code", "failure"),
    [
        ("import os; os.kill(os.getpid(), 9)", "The training process was killed, perhaps for lack of memory."),
        ("input(); 1 / 0", "The training process crashed. The log says more."),
        (DIVERGING, "It diverged. Lower the rate."),
    ],
)
def test_a_process_that_dies_fails_its_run_and_keeps_its_save(client, monkeypatch, code, failure):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    monkeypatch.setattr(
        "studio.page.train.process.start_process",
        lambda _, stderr: subprocess.Popen([sys.executable, "-c", code], stderr=stderr, **pipes),
    )
    recorded("frail", [1] * 5, saved=5)
    client.post("/train/runs/frail/resume", json={})
    assert eventually(lambda: state_of(client, "frail") == "failed")
    run = client.get("/train/runs/frail").json()
    assert (run["failure"], run["step"]) == (failure, 5)
    assert ("ZeroDivisionError" in client.get(f"/jobs/{run['job']}/log").text) == ("crashed" in failure)


def test_a_damaged_run_hides_no_other_and_can_be_deleted(client):
    recorded("sound")
    (recorded("broken").folder / "run.json").write_text("{")
    assert {run["name"]: run["state"] for run in client.get("/train/runs").json()} == {
        "sound": "stopped",
        "broken": "damaged",
    }
    client.delete("/train/runs/broken")
    assert "There is no run" in complaint(client.get("/train/runs/broken"))


def test_long_curves_stay_small_keep_their_spikes_and_follow_a_rewind():
    run = recorded("long", [50 if step == 777 else 1 for step in range(1, 3001)])
    drawn = curves(run)
    assert MOST_POINTS / 2 < len(drawn["steps"]) <= MOST_POINTS
    assert (drawn["steps"][-1], max(drawn["highest"]), drawn["lines"][0]["values"][-1]) == (3000, 51, 2)
    run.rewind(500)
    log(run, [3] * 2600, after=500)
    drawn = curves(run)
    assert (drawn["steps"][-1], max(drawn["highest"]), drawn["seconds"]) == (3100, 4, 6200)
