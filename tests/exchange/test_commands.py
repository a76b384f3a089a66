import json

from synth.materials.library import Library
from tests.cli import test_commands

dreamve = test_commands.dreamve  # the fixture


def test_from_collages_to_a_trainer_and_back(dreamve, library, tmp_path):
    make = "synth", "collage", "demo", "--count", 2, "--kinds", "remove", "--workers", 1
    assert dreamve(*make)[:2] == (0, "Made 2 pairs in demo; 0 already there, 0 failed.\n")
    assert "raise --count" in dreamve(*make)[1]
    status, _, complaint = dreamve("pairs", "export", "demo", tmp_path / "out")
    assert status == 1 and "--all" in complaint
    assert dreamve("pairs", "export", "demo", tmp_path / "out", "--all")[0] == 0
    assert dreamve("pairs", "import", "copy", tmp_path / "out")[0] == 0
    stats = json.loads(dreamve("pairs", "stats", "copy", "--json")[1])
    assert (stats["pairs"], stats["kinds"]) == (2, {"remove": 2})
    assert "2  remove" in dreamve("pairs", "stats", "copy")[1]
    assert dreamve("pairs", "delete", "demo", "--yes")[0] == 0
    assert dreamve("pairs", "list")[1] == "copy: 2 pairs, 0 accepted\n"


def test_the_first_pairs_need_no_materials(dreamve):
    status, said, note = dreamve("synth", "collage", "demo", "--count", 1)
    assert status == 0 and said.startswith("Made 1 pair ") and "starter" in note
    assert Library().photos() == []


def test_a_bad_row_is_told_and_sets_the_status(dreamve, folder):
    (folder / "pairs.csv").write_text("source,instruction,target\ns0.png,a,t0.png\ns1.png,,t1.png")
    status, said, complaint = dreamve("pairs", "import", "set", folder)
    assert (status, complaint) == (1, "pairs.csv, row 3: it has no instruction.\n")
    assert said.startswith("Imported 1 pair ")
