import csv
import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from engine.errors import UserError
from engine.media import frames_at, read
from studio.cli import app
from synth.exchange.exporting import export_pairs
from synth.exchange.importing import import_pairs
from synth.store import Decision, Store, Verdict
from tests.compare.fakes import METRICS, refuse, write_cases


def run(*arguments):
    metrics = [word for metric in METRICS for word in ("--metric", metric)]
    return CliRunner().invoke(app, ["compare", *map(str, arguments), *metrics], catch_exceptions=False)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_it_writes_the_report_tables_and_reel(editors, tmp_path):
    cases, out = write_cases(tmp_path / "cases", 1), tmp_path / "out"
    result = run(cases, "--editor", "layers", "--editor", "auto", "-o", out, "--reel")
    assert result.exit_code == 0 and "Target distance" in result.stdout
    assert {path.name for path in out.iterdir()} == {"report.html", "table.csv", "scores.csv", "table.tex", "reel.mp4"}
    [row] = [row for row in rows(out / "table.csv") if (row["method"], row["metric"]) == ("layers", "target_distance")]
    assert float(row["minus_unchanged"]) == pytest.approx(-15 / 255, abs=1e-3) and row["minus_low"] == ""

    reel = read(out / "reel.mp4")
    [frame] = frames_at(reel, [-1])
    source, layers = (frame[100:400, left : left + 200].mean((0, 1)) for left in (16, 488))
    assert source == pytest.approx(read(cases.with_name("0.png")).first()[2:45, :28].mean((0, 1)), abs=3)
    assert layers - source == pytest.approx([30] * 3, abs=2)
    assert frame[430:456, 488:560].max() > 200  # the label


def test_users_text_stays_text(editors, tmp_path):
    nasty = '=HYPERLINK("x") </script><img src=x> \\input{x} 50% & $_#^~ \ud800'
    cases = write_cases(tmp_path / "cases", 2, c0={"instruction": nasty, "kind": nasty, "id": "@c0"})
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "c1.png").write_bytes(cases.with_name("1.png").read_bytes())
    editors["layers"].quirks = {"edit 1": refuse}
    result = run(cases, "--editor", "layers", "--results", f"[+a_b]={tmp_path / 'theirs'}", "-o", tmp_path)
    assert "@c0 ([+a_b]): The folder has no result" in result.stderr
    cells = [cell for name in ("scores.csv", "table.csv") for row in rows(tmp_path / name) for cell in row.values()]
    assert "'@c0" in cells and not [cell for cell in cells if cell.startswith(("=", "@", "+"))]
    latex, report = (tmp_path / "table.tex").read_text(), (tmp_path / "report.html").read_text()
    assert r"\textbackslash{}input\{x\} 50\% \& \$\_\#" in latex and r"{[}+a\_b{]} &" in latex
    assert "<img src=x>" not in report and "<b>unicorn" not in report


def test_a_large_comparisons_report_pictures_a_sample_and_scores_all(editors, cases, tmp_path):
    run(cases, "--editor", "layers", "-o", tmp_path, "--pictures", 2)
    report = (tmp_path / "report.html").read_text()
    data = json.loads(re.search(r'id="data">(.*?)</script>', report)[1])
    assert (len(data["cases"]), data["overview"]["groups"][0]["cases"], report.count('id="file-')) == (2, 6, 6)


def picture(path):
    return {"bytes": path.read_bytes(), "path": None}


@pytest.mark.parametrize(
    ("columns", "ids"),
    [
        (lambda n, a, b: {"image": a, "task": "Color", "idx": 7 + n, "output_caption": "so"}, ["7", "8"]),
        (
            lambda n, a, b: {
                "input_image": a,
                "task_type": "color",
                "key": "k",
                "instruction_language": ["en", "cn"][n],
            },
            ["k_en", "k_cn"],
        ),
        (
            lambda n, a, b: {"source_img": a, "target_img": b, "img_id": "5", "turn_index": n + 1, "kind": "color"},
            ["5_1", "5_2"],
        ),
    ],
    ids=["emu-edit", "gedit-bench", "magicbrush"],
)
def test_benchmarks_keep_their_ids_and_kinds(editors, cases, tmp_path, columns, ids):
    sides = [[picture(cases.with_name(f"{n}{end}.png")) for end in ("", "-true")] for n in range(2)]
    (tmp_path / "bench" / "data").mkdir(parents=True)
    table = pa.Table.from_pylist([{"instruction": "go"} | columns(n, *sides[n]) for n in range(2)])
    pq.write_table(table, tmp_path / "bench" / "data" / "test.parquet")
    run(tmp_path / "bench", "--editor", "layers", "-o", tmp_path)
    scores = [row for row in rows(tmp_path / "scores.csv") if row["method"] == "layers"]
    assert [(row["id"], row["kind"], row["status"]) for row in scores] == [(id, "color", "edited") for id in ids]
    assert all(np.float64(row["target_distance"]) == 0 for row in scores if "target_img" in table.column_names)
    assert Store().datasets() == []


def test_a_stored_dataset_gives_an_even_sample_without_rejected_pairs(editors, cases, tmp_path):
    import_pairs(Store(), "Mine", cases)
    dataset = Store().dataset("mine")
    dataset.annotate(dataset.page()[0].id, verdicts=[Verdict(annotator="ann", decision=Decision.REJECT)])
    run("mine", "--editor", "layers", "--limit", 3, "-o", tmp_path)
    assert editors["layers"].instructions == ["edit 1", "edit 3", "edit 5"]


@pytest.mark.parametrize(("layout", "end"), [("imagefolder", ""), ("webdataset", ""), ("magicbrush", "_1")])
def test_the_cases_of_an_export_with_gaps_meet_their_own_results(editors, cases, tmp_path, layout, end):
    plain = cases.with_name("plain.csv")
    plain.write_text("source,instruction,target\n" + "".join(f"{n}.png,go,{n}-true.png\n" for n in range(3)))
    import_pairs(Store(), "mine", plain)
    dataset = Store().dataset("mine")
    (tmp_path / "theirs").mkdir()
    for pair in dataset.page()[1:]:
        dataset.annotate(pair.id, verdicts=[Verdict(annotator="ann", decision=Decision.ACCEPT)])
        (tmp_path / "theirs" / f"{pair.number:08}{end}.png").write_bytes(pair.files.target.read_bytes())
    export_pairs(dataset, tmp_path / "export", layout)
    run(tmp_path / "export", "--results", tmp_path / "theirs", "-o", tmp_path / "out")
    scores = [row for row in rows(tmp_path / "out" / "scores.csv") if row["method"] == "theirs"]
    assert [(row["id"], float(row["target_distance"])) for row in scores] == [(f"{n:08}{end}", 0) for n in (1, 2)]


def test_a_limit_unpacks_only_its_sample_whose_ids_are_as_without_it(editors, cases, tmp_path, monkeypatch):
    manifest, opened = cases.with_name("list.csv"), []
    lines = ["a,0.png,go,rejected", "b,1.png,go,", "c,2.png,go,", "d,3.png,go,", "b,4.png,go,", "e,5.png,go,"]
    manifest.write_text("\n".join(["id,source,instruction,status", *lines]))
    monkeypatch.setattr("synth.exchange.importing.read", lambda path: opened.append(path.name) or read(path))
    run(manifest, "--editor", "layers", "--limit", 3, "-o", tmp_path)
    assert [row["id"] for row in rows(tmp_path / "scores.csv") if row["method"] == "layers"] == ["b_1", "d", "e"]
    assert sorted(opened) == ["1.png", "3.png", "5.png"]


def test_a_json_list_with_a_case_on_each_line_gives_them_all(editors, cases, tmp_path):
    listed = cases.with_suffix(".json")
    listed.write_text("[\n" + ",\n".join(cases.read_text().splitlines()[:3]) + "\n]\n")
    run(listed, "--editor", "layers", "-o", tmp_path)
    assert editors["layers"].instructions == ["edit 0", "edit 1", "edit 2"]


def test_metrics_are_spelled_as_for_score_and_any_count_of_pictures_will_do(editors, cases, tmp_path):
    result = run(cases, "--editor", "layers", "--metric", "PSNR-outside,flicker", "--pictures", 10**20, "-o", tmp_path)
    assert "PSNR outside" in result.stdout and "Unavailable: Flicker" in result.stdout


def test_a_manifest_found_in_a_folder_is_not_overwritten(editors, cases):
    manifest = cases.with_name("table.csv")
    manifest.write_text("source,instruction\n0.png,go\n")
    with pytest.raises(UserError, match="overwrite an input"):
        run(cases.parent, "--editor", "layers", "-o", cases.parent)
    assert manifest.read_text() == "source,instruction\n0.png,go\n"


def test_mistakes_get_one_line_and_lose_nothing(editors, cases, tmp_path):
    with pytest.raises(UserError, match="no file, folder or dataset named 'nowhere'"):
        run("nowhere", "--editor", "layers", "-o", tmp_path)
    with pytest.raises(UserError, match="Name what to compare"):
        run(cases, "-o", tmp_path)
    manifest = cases.with_name("table.csv")
    manifest.write_text("source,instruction\n0.png,go\n")
    with pytest.raises(UserError, match="overwrite an input"):
        run(manifest, "--editor", "layers", "-o", cases.parent)
    with pytest.raises(UserError, match="Give a manifest"):
        run(cases.with_name("0.png"), "--editor", "layers", "-o", tmp_path)
    cases.write_text("source;instruction\n")
    with pytest.raises(UserError, match="has no cases"):
        run(cases, "--editor", "layers", "-o", tmp_path)
    assert editors["layers"].instructions == []
