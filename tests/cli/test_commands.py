import json
import subprocess
import sys

import pytest

from engine.errors import Cancelled
from engine.files import atomic
from engine.media import Media, read, write
from studio import api
from studio.cli import main
from tests.samples import CAT, bluish, coco_folder, texture


@pytest.fixture
def dreamve(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    write(Media.of([texture(64, 48)]), "photo.png")
    write(Media.of([texture(64, 48)] * 3), "clip.mp4")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["dreamve", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code, *capsys.readouterr()

    return run


def test_help_does_not_import_torch():
    command = [sys.executable, "-X", "importtime", "-c", "from studio.cli import main; main()", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "materials" in done.stdout
    assert not {"torch", "gradio"} & {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_missing_data_is_refused_before_torch_is_imported():
    code = "import sys; sys.modules['torch'] = None; from studio.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "train", "wan"], capture_output=True, text=True)
    assert done.stderr.startswith("There is no dataset named")


def test_one_edit(dreamve):
    status, out, _ = dreamve("edit", CAT, "make the cat blue", "-o", "new/blue.jpg", "--editor", "dreamve")
    assert (status, "(dreamve)" in out) == (0, True)
    assert bluish(read("new/blue.jpg").first()).mean() > 0.4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["photo.png", "make it blue", "-o", "photo.png"], "overwrite the source"),
        ([CAT, "add this", "-o", "photo.png", "--reference", "photo.png"], "overwrite the reference"),
        ([CAT, "add this", "-o", "new/../photo.png", "--reference", "photo.png"], "overwrite the reference"),
        (["gone.png", "make it blue", "-o", "out.png"], "gone.png"),
        (["clip.mp4", "make it blue", "-o", "out.png"], ".mp4"),
        (["photo.png", "make it blue", "-o", "out.png", "--editor", "best"], "no editor 'best'"),
        (["photo.png", "make it blue", "-o", "out.png", "--box", "1,2"], "LEFT,TOP"),
        (["photo.png", "-o", "out.png"], "instruction"),
        (["--cases", "photo.png", "-o", "out"], "not UTF-8"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(dreamve, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, error = dreamve("edit", *arguments)
    assert (status, error.count("\n")) == (1, 1)
    assert message in error
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def run_cases(dreamve, tmp_path, rows, folder="out", editor="unchanged"):
    lines = [row if isinstance(row, str) else json.dumps(row) for row in rows]
    (tmp_path / "cases.jsonl").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    status, *_ = dreamve("edit", "--cases", "cases.jsonl", "-o", folder, "--editor", editor)
    results = [json.loads(line) for line in (tmp_path / folder / "results.jsonl").read_text().splitlines()]
    return status, [(row["id"], row["status"]) for row in results]


def case(case_id, source="photo.png", instruction="keep it"):
    return {"id": case_id, "source": source, "instruction": instruction}


def test_cases_of_stills_and_clips(dreamve, tmp_path):
    rows = [case(1), "", {"ID": "b", "Source": "clip.mp4", "Instruction": "keep it"}]
    assert run_cases(dreamve, tmp_path, rows) == (0, [("1", "edited"), ("b", "edited")])
    assert (len(read("out/1.png")), len(read("out/b.mp4"))) == (1, 3)


def test_bad_cases_do_not_stop_the_rest(dreamve, tmp_path):
    rows = ["{", case("../up"), case("a", "gone.png"), case("b"), case("B"), {"id": "c"}]
    status, results = run_cases(dreamve, tmp_path, rows)
    assert (status, [state for _, state in results]) == (1, ["failed"] * 3 + ["edited"] + ["failed"] * 2)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["b.png", "results.jsonl"]
    assert not (tmp_path / "up.png").exists()


def test_stopped_cases_go_on_with_what_is_missing_or_changed(dreamve, tmp_path, monkeypatch):
    edit, asked = api.edit, []

    def stopping_once(source, instruction, *more, **options):
        asked.append(instruction)
        if len(asked) == 4:
            raise Cancelled
        return edit(source, instruction, *more, **options)

    monkeypatch.setattr(api, "edit", stopping_once)
    rows = [case(name, instruction=name) for name in "abcd"]
    assert run_cases(dreamve, tmp_path, rows)[0] == 130
    (tmp_path / "out/b.png").write_bytes(b"another run's")
    rows[2]["instruction"] = "e"
    assert run_cases(dreamve, tmp_path, rows) == (0, [(name, "edited") for name in "abcd"])
    assert "".join(asked[4:]) == "bed"
    assert len(list((tmp_path / "out").iterdir())) == 5


def test_what_a_killed_process_left_goes_with_the_next_write(tmp_path):
    code = "import os, pathlib, sys; from engine.files import atomic\nwith atomic(pathlib.Path(sys.argv[1])) as s:"
    subprocess.run([sys.executable, "-c", code + " s.touch(); os._exit(9)", tmp_path / "a"])
    assert len(list(tmp_path.iterdir())) == 1
    with atomic(tmp_path / "b") as scratch:
        scratch.touch()
    assert list(tmp_path.iterdir()) == [tmp_path / "b"]


def test_a_refused_case_has_no_file(dreamve, tmp_path):
    rows = [case("a", instruction="make it look like a painting by Monet")]
    assert run_cases(dreamve, tmp_path, rows, editor="layers") == (1, [("a", "refused")])
    assert not (tmp_path / "out/a.png").exists()


def test_a_case_does_not_overwrite_anothers_source(dreamve, tmp_path):
    _, results = run_cases(dreamve, tmp_path, [case("photo", str(CAT)), case("b")], folder=".")
    assert results == [("photo", "failed"), ("b", "edited")]
    assert read("photo.png").size == (64, 48)


def test_from_photos_to_a_listed_editor(dreamve, tmp_path):
    assert "materials add" in dreamve("train", "compact")[2]
    assert (
        "6 photos with 12 objects"
        in dreamve("materials", "add", "photos", "--coco", coco_folder(tmp_path / "photos"))[1]
    )
    assert dreamve("train", "compact", "--run", "first", "--steps", 1)[0] == 0
    assert "dreamve:first" in dreamve("doctor")[1]


def test_a_mistake_in_the_settings_is_named(dreamve, workspace):
    workspace.mkdir()
    (workspace / "settings.toml").write_text("[models]\ndetecter = 'x'")
    assert "settings.toml: models.detecter" in dreamve("doctor")[2]
