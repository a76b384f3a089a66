import json
import shutil

import numpy as np
import pytest
from PIL import Image

from engine.editors import pinning
from engine.editors.base import Request
from engine.errors import Cancelled, UserError
from engine.media import Media, read, write
from engine.models import loader
from engine.progress import Progress
from engine.workspace import materials_folder, run_checkpoint, settings_file
from eval import scoring
from eval.compare import votes
from eval.compare.archive import Archive
from eval.compare.comparison import recent
from eval.compare.methods import EditorMethod, FolderMethod, KeptMethod
from eval.compare.running import Plan, run_comparison
from studio import api
from synth.materials.library import Library
from tests.compare.fakes import METRICS, SIZE, brightened, compare, crash, refuse, write_cases
from tests.diffusion.adapters import random_adapter, save_run
from tests.samples import texture


def means(comparison, metric):
    return [mean[0] for mean in comparison.summary["groups"][0]["scores"][metric]["means"]]


@pytest.fixture
def scored(monkeypatch):
    """How many results each call to the metrics was given."""
    counts, real = [], scoring.score_results

    def counting(source, results, **options):
        counts.append(len(results))
        return real(source, results, **options)

    monkeypatch.setattr(scoring, "score_results", counting)
    return counts


def test_the_table_has_the_baseline_every_kind_and_the_true_means(editors, cases):
    comparison = compare(cases, "layers", "Unchanged", "auto", metrics=[*METRICS, "flicker"])
    assert comparison.names == ["unchanged", "layers", "auto"]
    assert means(comparison, "target_distance") == pytest.approx([15 / 255, 0, 15 / 255], abs=1e-3)
    assert means(comparison, "psnr_outside") == pytest.approx([60, 60, 20 * np.log10(25.5)], abs=0.01)
    assert [(g["kind"], g["cases"]) for g in comparison.summary["groups"]] == [(None, 6), ("even", 3), ("odd", 3)]
    assert [(m["key"], "clip" in m["reason"]) for m in comparison.summary["unavailable"]] == [("flicker", True)]


def test_refusals_failures_and_unreadable_cases_are_counted(editors, tmp_path):
    cases = write_cases(tmp_path / "cases", c4={"source": "gone.png"}, c5={"instruction": ""})
    editors["layers"].quirks = {"edit 0": refuse, "edit 1": crash}
    comparison = compare(cases, "layers")
    outcomes = comparison.summary["groups"][0]["methods"][1]
    assert (outcomes["edited"], outcomes["refused"], outcomes["failed"]) == (2, 1, 3)
    assert means(comparison, "target_distance")[1] == pytest.approx(15 / 255 / 2, abs=1e-3)  # two of four did nothing
    assert comparison.summary["unreadable"] == 2 and "gone.png" in comparison.case(4).fault
    assert [case.id for case in comparison.page("spread", 0, 6)][2:] == ["c0", "c1", "c4", "c5"]

    editors["layers"].instructions.clear()
    compare(cases, "layers")
    assert editors["layers"].instructions == ["edit 1"]


def test_a_cancelled_run_resumes_and_a_new_method_costs_only_its_own_work(editors, cases, scored):
    progress = Progress(lambda update: update.stage.endswith("layers") and update.done == 2 and progress.cancel())
    with pytest.raises(Cancelled):
        compare(cases, "layers", progress=progress)
    first = compare(cases, "layers", metrics=[*METRICS, "flicker"])
    assert editors["layers"].instructions == [f"edit {number}" for number in range(6)]

    scored.clear()
    moved = shutil.copytree(cases.parent, cases.parent.with_name("moved"))
    second = compare(moved / cases.name, "layers", "auto", metrics=[*METRICS, "flicker"])
    assert len(editors["layers"].instructions) == len(editors["auto"].instructions) == 6
    assert scored == [1] * 6
    assert means(second, "target_distance")[:2] == means(first, "target_distance")


def test_a_finished_comparison_stands_until_its_rerun_has_finished(editors, cases):
    editors["layers"].quirks["edit 1"] = crash
    first = compare(cases, "layers")
    cells = [first.cells(number) for number in range(first.count)]
    editors["layers"].quirks.clear()
    progress = Progress(lambda update: update.stage == "Scoring" and progress.cancel())
    with pytest.raises(Cancelled):
        compare(cases, "layers", progress=progress)
    [kept] = recent(first.archive, 9)
    assert kept.summary == first.summary and [kept.cells(number) for number in range(kept.count)] == cells

    compare(cases, "layers")
    [again] = recent(first.archive, 9)
    assert again.id == first.id and again.cells(1)[1].status == "edited" and again.cells(1)[1].scores
    assert again.summary["groups"][0]["methods"][1]["failed"] == 0


def test_another_picture_seed_setting_or_target_is_not_served_from_the_cache(editors, tmp_path):
    cases, made = write_cases(tmp_path / "cases", 2), editors["layers"].instructions
    compare(cases, "layers")
    shutil.copy(cases.with_name("0.png"), cases.with_name("0-true.png"))
    assert compare(cases, "layers").cells(0)[1].scores["target_distance"] > 0 and len(made) == 2
    Image.fromarray(texture(*SIZE, 9)).save(cases.with_name("1.png"))
    compare(cases, "layers")
    assert made[2:] == ["edit 1"]
    compare(cases, "layers", seed=1)
    assert len(made) == 5
    settings_file().write_text('[models]\ndetector = "another/detector"')
    compare(cases, "layers")
    assert len(made) == 7


def test_new_materials_redo_only_the_edits_that_used_the_library(editors, cases, library):
    editors["layers"].quirks = {"edit 3": lambda request: request.materials.names()}
    for _ in range(2):
        compare(cases, EditorMethod("layers", Library()))
    assert len(editors["layers"].instructions) == 6
    (materials_folder() / "library.sqlite").touch()
    compare(cases, EditorMethod("layers", Library()))
    assert editors["layers"].instructions[6:] == ["edit 3"]


def test_settings_that_change_during_a_run_stop_it(editors, cases):
    editors["layers"].quirks = {"edit 1": lambda _: settings_file().write_text('[models]\ndetector = "a/b"')}
    with pytest.raises(UserError, match="changed during the comparison"):
        compare(cases, "layers")


def test_a_run_in_training_is_held_to_the_weights_that_it_had(monkeypatch):
    checkpoint = run_checkpoint("live")
    checkpoint.parent.mkdir(parents=True)
    checkpoint.write_bytes(b"step 100")

    def loaded(path, *_):
        raise UserError(path.read_text())

    monkeypatch.setattr("engine.editors.registry.is_adapter", lambda path: False)
    monkeypatch.setattr("engine.editors.dreamve.editor._loaded", loaded)
    monkeypatch.setattr("engine.editors.dreamve.editor.requested_steps", lambda instruction: [])
    with pinning.pinned("dreamve:live") as before:
        checkpoint.write_bytes(b"step 200")
        with pytest.raises(UserError, match="step 100"):
            before.editor.edit(Request(Media.of([texture(*SIZE)]), "make it red"), Progress())
    with pinning.pinned("dreamve:live") as after:
        assert after.fingerprint() != before.fingerprint()
    assert list(checkpoint.parent.iterdir()) == [checkpoint]


def test_a_download_changes_what_auto_is(editors, monkeypatch, tmp_path):
    before = [pinning.Pinned(name, None).fingerprint() for name in ("auto", "layers")]
    monkeypatch.setattr("engine.models.pipelines.local_folder", lambda row: tmp_path)
    after = [pinning.Pinned(name, None).fingerprint() for name in ("auto", "layers")]
    assert before[0] != after[0] and before[1] == after[1]


def test_a_folder_of_results_is_matched_by_id_and_its_gaps_are_counted(editors, cases, tmp_path):
    folder = tmp_path / "theirs"
    (folder / "deep").mkdir(parents=True)
    shutil.copy(cases.with_name("0-true.png"), folder / "deep" / "C0.PNG")
    Image.open(cases.with_name("1-true.png")).resize((128, 128)).save(folder / "c1.webp")
    for name in ("c2.png", "c3.png", "deep/c3.jpg"):
        shutil.copy(cases.with_name("2.png"), folder / name)
    (folder / "c4.png").write_text("broken")
    (folder / "results.jsonl").write_text(json.dumps({"id": "c2", "status": "refused", "message": "No."}) + "\n[]")
    comparison = compare(cases, FolderMethod("theirs", folder))
    cells = [comparison.cells(number)[1] for number in range(6)]
    assert [cell.status for cell in cells] == ["edited", "edited", "refused", "failed", "failed", "failed"]
    assert cells[0].scores["target_distance"] == 0 and "several" in cells[3].message

    shutil.rmtree(folder)
    shutil.rmtree(cases.parent)
    methods = [KeptMethod(comparison, "theirs"), EditorMethod("layers")]
    again = run_comparison(Plan("again", comparison.as_given(), methods, metrics=METRICS), Progress())
    assert means(again, "target_distance") == [*means(comparison, "target_distance"), 0]


def test_mistakes_are_refused_before_any_edit(editors, cases):
    with pytest.raises(UserError, match=r"match none of the cases.*c0\.png"):
        compare(cases, "layers", FolderMethod("theirs", cases.parent))
    with pytest.raises(UserError, match="Two methods are named"):
        compare(cases, "layers", FolderMethod("Layers", cases.parent))
    with pytest.raises(UserError, match="no editor 'lyres'"):
        compare(cases, "layers", "lyres")
    assert editors["layers"].instructions == []


def test_a_clips_baseline_is_exact_and_a_shorter_result_is_scored(editors, tmp_path):
    frames = [texture(*SIZE, number) for number in range(8)]
    write(Media.of(frames), tmp_path / "source.mp4")
    write(Media.of([brightened(frame, 40) for frame in frames[:5]]), tmp_path / "theirs" / "a.webm")
    row = {"id": "a", "source": "source.mp4", "target": "source.mp4", "instruction": "x", "kind": "k"}
    (tmp_path / "cases.jsonl").write_text(json.dumps(row))
    comparison = compare(tmp_path / "cases.jsonl", "layers", FolderMethod("theirs", tmp_path / "theirs"))
    baseline, layers, theirs = means(comparison, "target_distance")
    assert layers == pytest.approx(15 / 255, abs=0.02)
    assert baseline == 0 < theirs and comparison.summary["clips"] == 1


def test_deleting_removes_only_what_no_other_comparison_uses(editors, cases):
    kept, gone = compare(cases, "layers"), compare(cases, "layers", "auto")
    archive, shared, own = Archive(), gone.cells(0)[1].file, gone.cells(0)[2].file
    with archive.in_use(), pytest.raises(UserError, match="is running"):
        archive.delete(gone.id)
    archive.delete(gone.id)
    assert archive.path(shared).exists() and not archive.path(own).exists()
    archive.delete(kept.id)
    assert not list(archive.folder.glob("files/*/*")) and not archive.rows("SELECT 1 FROM cache")


def vote_for(comparison, favourites, voter):
    """Votes on every pair, for whichever side is earlier among `favourites`. Returns the sides that won."""
    choices = []
    while ballot := votes.next_ballot(comparison, voter):
        cells = dict(zip(comparison.names, comparison.cells(ballot.case.number), strict=True))
        order = [cells[name].shown(ballot.case) for name in favourites]
        choices.append("left" if order.index(ballot.left) < order.index(ballot.right) else "right")
        left, _ = votes.cast(comparison, ballot.token, choices[-1])
        assert favourites[order.index(ballot.left)] in left
        with pytest.raises(UserError, match="already"):
            votes.cast(comparison, ballot.token, "tie")
    return choices


def test_votes_rank_the_methods_and_outlast_a_new_one(editors, cases):
    editors["auto"].quirks = {"edit 0": refuse}
    assert len(vote_for(compare(cases, "layers"), ["layers", "unchanged"], "ann")) == 6
    comparison, favourites = compare(cases, "auto", "layers"), ["layers", "auto", "unchanged"]
    assert len(vote_for(comparison, favourites, "ann")) == 10  # a refusal is the source, which she has judged
    assert set(vote_for(comparison, favourites, "bo") + vote_for(comparison, favourites, "cy")) == {"left", "right"}
    ranking = votes.ranking(comparison)
    assert ranking["votes"] == 48
    assert [(comparison.names[row["method"]], row["wins"], row["games"]) for row in ranking["rows"]] == [
        ("layers", 36, 36),
        ("auto", 15, 33),
        ("unchanged", 0, 33),
    ]


@pytest.mark.parametrize("editor", ["dreamve:mine", "inversion"])
def test_models_that_do_not_fit_together_are_each_loaded_once(editor, tiny_generator, tmp_path, monkeypatch):
    save_run(random_adapter(tiny_generator("wan")))
    editor = editor.replace("inversion", f"inversion:{tiny_generator('wan')}")
    monkeypatch.setattr(
        "engine.editors.inversion.follow_flow", lambda denoise, latent, sigmas, _: denoise(latent, sigmas.max())
    )
    captions = {f"c{n}": {"source_caption": "a cat", "target_caption": "a " * n + "dog"} for n in range(2)}
    cases, cached, loads = write_cases(tmp_path / "cases", 2, **captions), loader.cached, []

    def alone(key, build, large=False, version=None, fits=None):
        return cached(key, lambda: loads.extend([key[1]] * large) or build(), large, version)

    monkeypatch.setattr(loader.gc, "collect", lambda: 0)  # it is slow
    loader.free_large()
    monkeypatch.setattr(loader, "cached", alone)
    comparison = compare(cases, editor)
    assert len(loads) == 2 and loads[0] == "text encoder"
    alone_made = api.edit(cases.with_name("1.png"), "edit 1", editor, **captions["c1"]).media.first()
    assert (read(comparison.archive.path(comparison.cells(1)[1].file)).first() == alone_made).all()
