import json

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from engine.diffusion.checkpoint import load_checkpoint
from engine.editors.registry import listings
from engine.errors import Cancelled, UserError
from engine.progress import Progress
from train.loop import train
from train.recipe import Recipe, load_recipe
from train.run import Run


def tiny(stills=4, rate=3e-3, heads=2):
    stages = [{"name": "stills", "steps": stills}, {"name": "clips", "steps": 2, "frames": 2}]
    return Recipe(
        model={"heads": heads, "head_width": 16, "tokens": 16, "patch": 2, "single_blocks": 1},
        stages=[{**stage, "scenes": 2, "rate": rate} for stage in stages],
        save_every=2,
    )


def test_a_stopped_run_resumes_to_the_same_weights(library):
    train(tiny(), Run("whole"), library, Progress())
    stopper = Progress(lambda update: update.done == 2 and stopper.cancel())
    with pytest.raises(Cancelled):
        train(tiny(), Run("broken"), library, stopper)
    assert 0 < len(Run("broken").load()["log"]) < 6
    assert train(tiny(), Run("broken"), library, Progress()) == 6
    torch.testing.assert_close(Run("broken").load()["model"], Run("whole").load()["model"], rtol=0, atol=0)


def test_training_lowers_the_loss_and_makes_an_editor(library):
    run = Run("mine")
    train(tiny(stills=50), run, library, Progress())
    losses = [json.loads(line)["gate"] for line in (run.folder / "log.jsonl").read_text().splitlines()]
    assert sum(losses[-10:]) < 0.9 * sum(losses[:10])
    _, card = load_checkpoint(run.checkpoint)
    assert (card.names, card.frames, card.steps) == (["ball", "book", "box"], 2, 52)
    assert "dreamve:mine" in [row.name for row in listings()]


def test_divergence_stops_the_run_before_it_saves_bad_weights(library):
    with pytest.raises(UserError, match="diverged"):
        train(tiny(rate=1e30), Run("wild"), library, Progress())
    assert Run("wild").load() is None


def test_a_run_is_not_continued_with_another_model_or_by_two_processes(library):
    run = Run("mine")
    train(tiny().lasting(1), run, library, Progress())
    with pytest.raises(UserError, match="another model"):
        train(tiny(heads=1), run, library, Progress())
    with run.held(), pytest.raises(UserError, match="another process"):
        train(tiny(), Run("mine"), library, Progress())


@pytest.mark.parametrize("name", ["../up", "a/b", "", ".hidden"])
def test_a_run_stays_in_the_workspace(name):
    with pytest.raises(UserError, match="cannot name a run"):
        Run(name)


@given(st.integers(1, 10**5))
def test_a_scaled_recipe_has_exactly_that_many_steps(steps):
    assert load_recipe("compact").lasting(steps).steps == steps


@pytest.mark.parametrize(
    ("text", "message"),
    [("stages = [", "not valid TOML"), ("", "stages"), ("[mix]\nkinds = {other = 1}", "cannot make other")],
)
def test_a_bad_recipe_names_its_fault(tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        load_recipe(str(tmp_path / "r.toml"))
