import re

from playwright.sync_api import expect

from studio.page.background import BACKGROUND
from synth.store import Store
from tests.page import test_synthesize_routes, test_synthesize_tab
from tests.page.test_synthesize_routes import complaint

client, open_tab = test_synthesize_routes.client, test_synthesize_tab.open_tab  # the fixtures


def test_pairs_are_generated_and_a_threshold_is_moved_and_applied(open_tab):
    studio = open_tab()
    page = studio.page
    studio.button("Generate").click()
    expect(page.locator(".limits")).to_contain_text("draws only")
    expect(page.locator(".generator-cards label", has_text="Shuttle-3")).to_contain_text("Photographs")
    page.get_by_role("textbox", name="Captions").fill("a red circle")
    studio.button("Stills").click()
    page.get_by_role("spinbutton", name="Pairs").fill("3")
    studio.button("Start").click()
    expect(page.locator(".job")).to_contain_text("Made 3 pairs. The filter keeps")
    assert all("red circle" in pair.description.source_caption for pair in Store().dataset("generated").pairs())

    expect(page.locator(".funnel .whole")).to_have_text("Generated 3")
    page.get_by_role("button", name="Something changed").click()
    page.get_by_role("slider", name="Threshold").press("End")
    expect(page.locator(".funnel")).to_contain_text("At least 80%: keeps")
    kept = int(re.search(r"keeps (\d)", studio.part("effect").text_content())[1])
    studio.button("Apply").click()
    expect(page.locator(".job").first).to_contain_text("Filter generated")
    expect(page.locator(".funnel .stages b").nth(1)).to_have_text(str(kept))
    expect(page.locator(".datasets .facts", has_text="nothing changed").first).to_be_visible()
    expect(studio.button("Apply")).to_be_disabled()


def test_a_generator_is_downloaded_from_the_page_which_keeps_its_view(open_tab, monkeypatch):
    fetched = []
    monkeypatch.setattr("engine.models.pipelines.download", lambda base, progress: fetched.append(base.name))
    monkeypatch.setattr("engine.models.pipelines.local_folder", lambda base: base.name in fetched or None)
    studio = open_tab()
    studio.button("Generate").click()
    studio.page.reload()
    card = studio.page.locator(".generator-cards label", has_text="Shuttle-3")
    card.click()
    studio.button("Download").click()
    expect(card).to_contain_text("Downloaded")
    assert fetched == ["shuttle"]


def test_a_bad_order_starts_no_job_and_no_folder_can_be_named(client, tmp_path):
    orders = {
        "one of the generators": {"generator": str(tmp_path)},
        "80 GB": {"generator": "wan-14b"},
        "edits": {"generator": "compact", "edits": 0},
        "upscaler": {"generator": "compact", "upscaler": str(tmp_path)},
    }
    for cause, choice in orders.items():
        order = {"dataset": "set", "count": 1, "choice": choice}
        assert cause in complaint(client.post(f"/synthesize/generated/{client.upload({})}", json=order))
    assert "judge" in complaint(client.post("/synthesize/filters", json={"dataset": "set", "thresholds": {"judge": 2}}))
    assert BACKGROUND.of_tab("synthesize") == []
