import os
import shutil
import weakref
from types import SimpleNamespace

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from engine.diffusion.checkpoint import load_checkpoint
from engine.diffusion.generators.pretrained import Pretrained
from engine.editors.dreamve.editor import SHIPPED
from engine.editors.registry import listings
from engine.errors import Cancelled, UserError
from engine.media import read
from engine.progress import Progress
from synth.store import Store
from tests.store.drawn import drawn
from tests.training.runs import adapter, assert_same_weights, dataset, trained, vote
from train.choices import Choices, load_recipe
from train.data.pins import Pin
from train.optimiser import read_state
from train.pace import Pace
from train.run import Run, State, runs

pytestmark = pytest.mark.usefixtures("fp32")


def compact(steps=4, **settings):
    small = {"model.heads": 2, "model.head_width": 16, "model.tokens": 16, "model.patch": 2, "model.single_blocks": 1}
    small |= {"batch": 4, "rate": 3e-3, "frames": 2, "save_every": 2, "validation_examples": 0}
    return Choices(recipe="compact", steps=steps, settings={k: str(v) for k, v in (small | settings).items()})


def test_a_run_killed_at_any_write_resumes_to_the_same_weights_unless_a_pair_was_rejected(tiny_generator, monkeypatch):
    pairs, sync, moments = dataset(stills=3, clips=1), os.fsync, []
    choices = adapter(tiny_generator("wan"), steps=3, save_every=2, batch=2)

    def copy_the_run(descriptor):
        """What a kill leaves when a file is written and has not yet taken its place."""
        sync(descriptor)
        moments.append(Run(f"killed-{len(moments)}"))
        shutil.copytree(Run("whole").folder, moments[-1].folder)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", copy_the_run)
        whole, _ = trained("whole", choices)
    first, second, *_ = pairs.pairs()
    pairs.annotate(first.id, verdicts=[vote("accept")])
    pairs.annotate(second.id, verdicts=[vote("accept", instruction="other words")])
    pairs.add(drawn(9))

    begun = [run for run in moments if run.has_begun]
    assert len(begun) == 6  # the checkpoint, the state and the record, of two saves
    for run in begun:
        _, told = trained(run.name, Choices(recipe="wan"))
        assert "1 added, 1 corrected. The run keeps" in told
        assert_same_weights(run, whole)
        assert [row.losses for row in run.log()] == [row.losses for row in whole.log()]
        assert run.status().state == State.FINISHED
        assert not list(run.folder.rglob("*.partial"))
    assert "4 stills, 1 clip." in trained("whole", choices, refresh=True)[1]
    pairs.annotate(first.id, verdicts=[vote("reject")])
    assert "3 stills, 1 clip. Left out: 1 rejected" in trained("whole", choices)[1]
    assert first.instruction not in [stored.instruction for stored in Pin(whole.pins, "mine", whole.record().recipe)]


def test_a_stop_in_the_middle_of_a_step_saves_and_resumes_alike_though_the_library_changed(library):
    whole, _ = trained("whole", compact(micro_batch=2))
    run, states = Run("broken"), []

    def stop_in_the_fourth_step(update):
        if update.done == 3 and not states:
            run.request_stop()
            states.append(run.status())

    with pytest.raises(Cancelled):
        trained(run.name, compact(micro_batch=2), Progress(stop_in_the_fourth_step))
    assert [(one.state, one.step) for one in (*states, run.status())] == [(State.STOPPING, 3), (State.STOPPED, 3)]
    library.caption_object(library.objects()[0].id, name="wheel")
    assert "library has changed" in trained(run.name, Choices(recipe="compact"))[1]
    assert_same_weights(run, whole)
    library.delete_photos([library.photos()[0].id])
    with pytest.raises(UserError, match="deleted from the library"):
        trained(run.name, compact(5))


def test_a_stop_cuts_a_validation_short_and_resuming_makes_it_up(tiny_generator):
    dataset(stills=2)
    choices = adapter(tiny_generator("wan"), steps=2, validate_every=1, validation_examples=1, batch=1)
    looks = []

    def stop_within_the_edit(update):
        if update.stage == "Validating step 1":
            looks.append(update)
            if len(looks) == 2:
                Run("mine").request_stop()

    with pytest.raises(Cancelled):
        trained("mine", choices, Progress(stop_within_the_edit))
    assert (len(looks), Run("mine").status().step, Run("mine").validated_steps()) == (2, 1, [])
    run, _ = trained("mine", choices)
    assert run.validated_steps() == [1, 2]
    last = run.validation(2)[0].file.read_bytes()
    shutil.rmtree(run.validation_folder(2))  # as a kill after the last save leaves it
    assert trained("mine", choices)[0].validation(2)[0].file.read_bytes() == last


def test_the_time_left_counts_the_validations_to_come(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr("train.pace.time", clock)
    pace = Pace(load_recipe(compact(10, validate_every=4)), guess=5)
    for _ in range(4):
        clock.now += 2
        pace.stepped()
    assert pace.seconds_left(3) == 7 * 2 + 3 * 10
    with pace.validating():
        clock.now += 4
        assert pace.seconds_left(4) == 6 * 2 + 2 * 10 + 6
        clock.now += 96
    clock.now += 2
    pace.stepped()
    assert (pace.seconds_left(5), pace.seconds_left(10)) == (5 * 2 + 2 * 100, 0)


def test_training_lowers_the_loss_and_reports_as_it_goes(library):
    run, _ = trained("mine", compact(40, validation_examples=2, validate_every=30, save_every=100))
    losses = [row.losses["gate"] for row in run.log()]
    assert sum(losses[-10:]) < 0.9 * sum(losses[:10])
    _, card = load_checkpoint(run.folder / "editor.safetensors")
    assert (card.names, card.frames, card.steps) == (["ball", "book", "box", "object"], 2, 40)
    assert run.status().editor in [row.name for row in listings()]
    assert ([row.step for row in run.log(after=38)], [one.name for one in runs()]) == ([39, 40], ["mine"])
    assert run.validated_steps() == [30, 40]
    assert [len(read(shown.file)) for shown in run.validation(40)] == [1, 2]
    events = EventAccumulator(str(run.folder / "tensorboard")).Reload()
    assert [event.value for event in events.Scalars("loss/gate")] == pytest.approx(losses)
    assert len(events.Images("validation/1")) == 2


def test_divergence_keeps_the_last_good_checkpoint(library):
    run, _ = trained("wild", compact(2))
    good = (run.folder / "editor.safetensors").read_bytes()
    with pytest.raises(UserError, match=r"diverged at step 3\. The save of step 2 is kept"):
        trained("wild", compact(4, rate=1e30, save_every=1))
    assert (run.folder / "editor.safetensors").read_bytes() == good
    assert (run.status().state, read_state(run.state_file)["step"]) == (State.FAILED, 2)
    assert trained("wild", compact(4))[0].status().state == State.FINISHED


def test_a_run_is_never_overwritten(library):
    run, _ = trained("mine", compact(1))
    with pytest.raises(UserError, match="another model"):
        trained("mine", compact(**{"model.heads": 1}))
    with run.held(), pytest.raises(UserError, match="another process"):
        trained("mine", compact())
    with run.held(), pytest.raises(UserError, match="another process"):
        run.delete()
    run.state_file.unlink()
    with pytest.raises(UserError, match="cannot be resumed"):
        trained("mine", compact())
    Run("copied").folder.mkdir()
    shutil.copy(SHIPPED, Run("copied").folder)
    with pytest.raises(UserError, match="holds weights"):
        trained("copied", compact())
    shutil.copytree(run.folder, run.folder.with_name("a copy"))
    run.delete()
    assert (runs(), run.folder.exists()) == ([], False)


@pytest.mark.parametrize("name", ["../up", "a/b", "", ".hidden"])
def test_a_run_stays_in_the_workspace(name):
    with pytest.raises(UserError, match="cannot name a run"):
        Run(name)


def test_windows_on_disk_change_nothing_and_hold_one_large_model_at_a_time(tiny_generator, monkeypatch):
    dataset(stills=6)
    base, loaded = tiny_generator("hunyuan"), []
    whole, _ = trained("whole", adapter(base, steps=2))

    def watched(load):
        def loading(*arguments):
            assert not any(earlier() for earlier in loaded)
            model = load(*arguments)
            loaded.append(weakref.ref(getattr(model, "transformer", None) or model.text_encoder))
            return model

        return loading

    for method in ("new_backbone", "_text_pipeline"):
        monkeypatch.setattr(Pretrained, method, watched(getattr(Pretrained, method)))
    run, _ = trained("windows", adapter(base, steps=2, ahead_gigabytes=1e-9))
    assert len(loaded) == 4
    assert_same_weights(run, whole)
    assert not list(run.encoded.rglob("*.safetensors"))


def test_encoding_resumes_where_it_stopped(tiny_generator, monkeypatch):
    dataset(stills=4)
    choices, embed, texts = adapter(tiny_generator("wan"), steps=2, batch=4), Pretrained.embed, []
    monkeypatch.setattr(Pretrained, "embed", lambda base, some: texts.extend(some) or embed(base, some))
    stopper = Progress(lambda _: len(texts) == 1 and stopper.cancel())
    with pytest.raises(Cancelled):
        trained("mine", choices, stopper)
    trained("mine", choices)
    assert sorted(texts) == sorted(["", *(pair.instruction for pair in Store().dataset("mine").pairs())])


def test_finetuning_starts_from_the_shipped_weights_and_learns_a_new_name():
    pairs = Store().create("mine")
    pairs.add(drawn(0, instruction="Please paint my llama blue!"), verdicts=[vote("accept")])
    settings = {"batch": "1", "validation_examples": "0"}
    run, _ = trained("tuned", Choices(recipe="finetune", steps=1, datasets=["mine"], settings=settings))
    (before, shipped), (after, card) = map(load_checkpoint, (SHIPPED, run.folder / "editor.safetensors"))
    assert set(card.names) - set(shipped.names) == {"llama"}
    assert set(card.names) > set(shipped.names)
    change = max((one - other).abs().max() for one, other in zip(before.parameters(), after.parameters(), strict=True))
    assert 0 < change < 0.01


def test_the_generator_trains_and_is_no_editor():
    settings = {"batch": "2", "validation_examples": "0", "compile": "false"}
    run, _ = trained("world", Choices(recipe="generator", steps=1, settings=settings))
    assert ((run.folder / "generator.safetensors").exists(), run.status().editor) == (True, None)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["wan", "hunyuan"])
def test_an_adapter_trains_on_a_gpu_in_bf16(name, tiny_generator, workspace):
    (workspace / "settings.toml").write_text('device = "cuda"\nprecision = "bf16"')
    dataset(clips=1)
    torch.cuda.reset_peak_memory_stats()
    run, _ = trained("mine", adapter(tiny_generator(name), checkpointing="true", validation_examples=1))
    assert (run.status().state, run.validated_steps()) == (State.FINISHED, [4])
    assert torch.cuda.max_memory_allocated() > 0
