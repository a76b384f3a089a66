import json
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from engine.editors.dreamve.prompt import DECLINED
from engine.errors import UserError
from engine.media import Media, write
from engine.progress import Progress
from eval.compare.methods import FolderMethod
from studio.page.compare.cases import cases_of
from studio.page.compare.report import write_report
from synth.store import Store
from tests.compare import fakes
from tests.page.driver import eventually
from tests.store.drawn import drawn

PIXEL = "(canvas, x) => [...canvas.getContext('2d').getImageData(x, 24, 1, 1).data].slice(0, 3)"


@pytest.fixture
def editors(monkeypatch):
    monkeypatch.setattr("studio.page.compare.tasks.DEFAULT_METRICS", fakes.METRICS)
    monkeypatch.setattr("eval.compare.running._kind_of", lambda instruction, turn: "other")
    return fakes.install(monkeypatch)


def open_tab(studio):
    studio.page.get_by_role("tab", name="Compare").click()
    studio.button("layers").wait_for()
    return studio.page


def test_a_folder_of_cases_is_run_extended_and_exported(studio, editors, tmp_path):
    outside = {"source": str(fakes.write_cases(tmp_path / "private", 1).with_name("0.png"))}
    namesake = {"id": "c0_0"}  # which the first folder's c0.png must not answer to
    cases = fakes.write_cases(tmp_path / "cases", 12, c0={"instruction": "<img src=x> go"}, c5=namesake, c11=outside)
    editors["layers"].quirks = {"edit 1": fakes.refuse}
    page = open_tab(studio)
    expect(page.get_by_role("button", name="Try an example").first).to_be_visible()
    page.get_by_label("Folder of cases").set_input_files(cases.parent)
    studio.button("dreamve").click()
    studio.button("Compare").click()

    expect(page.locator(".pager span")).to_have_text("1–10 of 12 cases")
    studio.button("Next").click()
    expect(page.locator(".frame.refused")).to_contain_text("There is no <b>unicorn</b>.")
    expect(page.locator(".fault")).to_contain_text("outside the folder")
    page.get_by_label("Sort").select_option("As listed")
    expect(page.locator(".cases h3").first).to_have_text("<img src=x> go")

    (tmp_path / "theirs").mkdir()
    shutil.copy(cases.with_name("2.png"), tmp_path / "theirs" / "c0.png")
    studio.button("Add a method").click()
    page.get_by_label("Folder of results").set_input_files(tmp_path / "theirs")
    studio.button("Compare").click()
    studio.button("Scores").click()
    rows = page.get_by_role("table", name="Scores by metric").locator("tbody tr")
    expect(rows.locator("th")).to_have_text(["unchanged", "layers", "theirs"])
    expect(rows.locator("td:last-child")).to_have_text(["1", "1", "11"])
    expect(rows.nth(1).locator(".better").last).to_contain_text("0.005")
    expect(page.locator(".plot circle")).to_have_count(3)
    assert len(editors["layers"].instructions) == 11

    studio.button("Export").click()
    page.get_by_role("radio", name="LaTeX").check()
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_role("button", name="Download").click()
    assert "theirs & " in download.value.path().read_text()


def test_votes_on_one_picture_are_blind_and_make_a_ranking(studio, editors, tmp_path):
    source = fakes.write_cases(tmp_path / "cases", 1).with_name("0.png")
    page = open_tab(studio)
    page.get_by_label("Photo or clip to compare on").set_input_files(source)
    expect(studio.part("pictureName")).to_have_text("0.png")
    page.get_by_role("textbox", name="Edit", exact=True).fill("brighten it")
    for name in ("dreamve", "auto", "Compare"):
        studio.button(name).click()
    expect(page.locator(".cases img")).to_have_count(3)
    digests = page.locator(".cases img").evaluate_all("(all) => all.map(({ src }) => src.match(/files.(\\w+)/)[1])")

    with page.expect_response("**/ballots") as ballot:
        studio.button("Vote").click()
    expect(studio.button("A is better")).to_be_enabled()
    exposed = json.dumps(ballot.value.json()) + studio.part("opened").inner_html().replace("svg#layers", "")
    assert [word for word in ["layers", "auto", "unchanged", *digests] if word in exposed] == []
    for _ in range(3):
        expect(studio.button("A is better")).to_be_enabled()
        page.keyboard.press("e")
    expect(page.locator(".voting [role=status]")).to_contain_text("A was ")
    studio.button("See the scores").click()
    expect(page.locator(".ranking li > b")).to_have_text(["50%"] * 3)

    studio.button("All comparisons").click()
    studio.button("Delete brighten it").click()
    studio.button("Delete").click()
    expect(page.get_by_role("heading", name="See which method is better")).to_be_visible()


@pytest.fixture
def report(browser, tmp_path):
    """Opens a comparison's report as a file, on a phone. It must call nothing, and no script may fail."""
    page, complaints = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("request", lambda request: request.url.startswith(("data:", "file:")) or complaints.append(request.url))

    def open_report(comparison):
        write_report(comparison, tmp_path / "report.html", Progress())
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert complaints == []


def test_the_report_zooms_and_maps_differences_without_a_server(report, editors, tmp_path):
    page = report(fakes.compare(fakes.write_cases(tmp_path / "cases"), "layers", title="</title><b>$x"))
    expect(page.locator(".heading h2")).to_have_text("</title><b>$x")
    first = page.locator(".strip").first
    page.get_by_role("button", name="Differences").click()
    assert eventually(lambda: first.locator("canvas").first.evaluate(PIXEL, 10)[0] > 60)
    assert first.locator("canvas").first.evaluate(PIXEL, 55) == [0, 0, 4]
    first.locator(".frame").nth(1).click()
    zooms = first.locator(".lens").evaluate_all("(all) => all.map((lens) => getComputedStyle(lens).transform)")
    assert len(zooms) == 3 and all(zoom.startswith("matrix(3,") for zoom in zooms)

    page.get_by_role("button", name="Scores").click()
    page.get_by_label("Show").select_option("Difference from unchanged")
    expect(page.locator(".better").first).to_contain_text("−0.059")
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_clips_of_different_lengths_play_and_scrub_in_step(report, tmp_path):
    frames = [np.full((48, 64, 3), 5 * index, np.uint8) for index in range(48)]
    write(Media.of(frames), tmp_path / "source.mp4")
    write(Media.of(frames[::2]), tmp_path / "theirs" / "a.mp4")
    (tmp_path / "cases.jsonl").write_text('{"id": "a", "source": "source.mp4", "instruction": "go", "kind": "k"}')
    page = report(fakes.compare(tmp_path / "cases.jsonl", FolderMethod("theirs", tmp_path / "theirs")))

    def shares():
        return page.locator("video").evaluate_all("(all) => all.map((clip) => clip.currentTime / clip.duration)")

    assert eventually(lambda: (now := shares()) and now[0] > 0.2 and abs(now[0] - now[1]) < 0.05)
    page.get_by_role("button", name="Differences").click()
    seen = set()
    assert eventually(lambda: seen.add(tuple(shares())) or len(seen) > 3)
    assert all(abs(first - second) < 0.001 for first, second in seen)
    page.get_by_role("slider").fill("750")
    assert shares() == pytest.approx([0.75, 0.75])
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_a_datasets_sample_is_drawn_from_the_kinds_that_are_kept():
    dataset = Store().create("mixed")
    for index in range(6):  # additions and removals in turn
        dataset.add(drawn(index))
    assert [case.instruction for case in cases_of(dataset, 2, DECLINED)] == ["change square 1", "change square 5"]
    with pytest.raises(UserError, match="no pairs of the kinds"):
        cases_of(dataset, 2, {"add", "remove"})
