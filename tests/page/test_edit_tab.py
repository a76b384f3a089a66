"""In Chromium. Loading the page is the slow part, so each test follows one user through several steps."""

import re
import threading
import time

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from engine.editors import registry
from engine.editors.registry import Listing
from engine.errors import Cancelled
from tests.page.driver import eventually
from tests.page.painter import BLUE, GREY, RED, clip, photo

HAND_OVER = """([type, name, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], name));
    const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
    document.querySelector("h1").dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, options));
}"""
VIDEOS = "videos => videos.map(({ currentTime, paused, muted }) => ({ currentTime, paused, muted }))"


def test_a_photo_is_edited_compared_downloaded_edited_again_and_undone(studio, painter, tmp_path):
    studio.open(photo(tmp_path / "my dog.png", (2400, 1600)))
    studio.edit("paint it <blue>")
    expect(studio.part("chosen")).to_have_text("<i>patch</i>")
    expect(studio.page.locator(".box")).to_have_text("<i>patch</i>")
    expect(studio.part("editorUsed")).to_have_text("painter")
    expect(studio.part("seconds")).to_have_text(re.compile(r"[\d.]+ s"))

    wipe = studio.page.get_by_role("slider", name="Before and after")
    wipe.press("End")
    assert studio.shows(GREY, 0.3, 0.3)
    studio.drag((0.999, 0.2), (0.1, 0.2))
    assert studio.shows(BLUE, 0.3, 0.3)
    studio.button("Changed region").click()
    assert eventually(lambda: studio.colour_at(0.8, 0.3).max() < 70)
    assert studio.shows(BLUE, 0.3, 0.3)
    expect(studio.part("score")).to_have_text(re.compile(r"0\.\d{3}"), timeout=60_000)

    saved = studio.download(tmp_path)
    assert (saved.origin.name, saved.size) == ("my-dog-paint-it-blue.png", (2400, 1600))
    assert saved.first()[800, [1199, 1200]].tolist() == [list(BLUE), list(GREY)]

    studio.edit("now red")
    assert tuple(painter.requests[1].media.first()[0, 0]) == BLUE
    studio.button("Undo").click()
    expect(studio.part("understood")).to_have_text("Do: paint it <blue>")
    studio.button("Undo").click()
    expect(studio.instruction).to_have_value("paint it <blue>")
    expect(studio.button("Undo")).to_be_disabled()
    studio.button("Redo").click()
    expect(studio.part("understood")).to_have_text("Do: paint it <blue>")


def test_marks_arrive_in_source_pixels_and_a_click_corrects_the_last_edit(studio, painter, tmp_path):
    studio.open(photo(tmp_path / "wide.jpg", (3000, 1000)))
    studio.page.mouse.click(*studio.spot(0.9, 0.9))
    studio.button("Clear the selection").click()
    studio.page.mouse.click(*studio.spot(0.25, 0.5))
    studio.page.keyboard.down("Shift")
    studio.page.mouse.click(*studio.spot(0.4, 0.2))
    studio.page.keyboard.up("Shift")
    studio.drag((0.5, 0.8), (0.1, 0.1))
    expect(studio.page.locator(".point, .marquee")).to_have_count(3)
    studio.part("referenceFile").set_input_files(photo(tmp_path / "hat.png", (32, 24)))
    expect(studio.part("referenceChip")).to_have_text("hat.png")
    studio.edit("red")
    first = painter.requests[0]
    assert np.allclose([point[:2] for point in first.selection.points], [(750, 500), (1200, 200)], atol=6)
    assert [point.inside for point in first.selection.points] == [True, False]
    assert first.selection.box == pytest.approx((300, 100, 1500, 800), abs=6)
    assert first.reference.size == (32, 24)

    studio.drag((0.7, 0.2), (0.9, 0.8))
    expect(studio.button("Correct")).to_be_visible()
    studio.page.keyboard.press("Enter")
    expect(studio.button("Apply")).to_be_enabled()
    second = painter.requests[1]
    assert (second.media, second.instruction, second.reference) == (first.media, "red", first.reference)
    assert second.selection.box == pytest.approx((2100, 200, 2700, 800), abs=6)
    assert studio.shows(RED, 0.86, 0.7)
    expect(studio.page.locator(".history li")).to_have_count(2)

    surface = studio.page.get_by_role("application")
    for key in ("ArrowLeft", "ArrowLeft", "Enter"):
        surface.press(key)
    studio.edit("by keyboard")
    assert painter.requests[2].selection.points == (pytest.approx((1350, 500, True)),)


def test_a_clip_is_marked_on_its_frame_and_plays_in_step(studio, painter, tmp_path):
    studio.open(clip(tmp_path / "walk.mp4"))
    videos = studio.page.locator("video")
    expect(videos).to_have_count(1)
    studio.page.get_by_role("slider", name="Frame").fill("13")
    assert studio.shows((130, 130, 130), 0.5, 0.5)
    studio.page.mouse.click(*studio.spot(0.25, 0.5))
    studio.edit("blue")
    assert painter.requests[0].selection.frame == 13
    expect(studio.page.locator(".box")).to_have_count(1)

    expect(videos).to_have_count(2)
    studio.button("Play").click()
    assert eventually(lambda: not any(video["paused"] for video in videos.evaluate_all(VIDEOS)))
    assert sorted(video["muted"] for video in videos.evaluate_all(VIDEOS)) == [False, True]
    expect(studio.part("time")).to_contain_text(re.compile(r"^0:00\.[3-9]"))  # it has come round again
    studio.button("Pause").click()
    one, other = videos.evaluate_all(VIDEOS)
    assert one["paused"] and one["currentTime"] == other["currentTime"]

    studio.button("Changed region").click()
    expect(videos).to_have_count(3)
    saved = studio.download(tmp_path)
    assert len(saved) == 20 and saved.sound
    assert painter.frames_drawn == 20


def test_a_long_clip_is_scrubbed_without_a_playable_copy(studio, scratch, tmp_path, monkeypatch):
    monkeypatch.setattr("studio.page.previews.QUICK_PIXELS", 0)
    studio.open(clip(tmp_path / "long.mp4"))
    studio.page.get_by_role("slider", name="Frame").fill("7")
    assert studio.shows((70, 70, 70), 0.5, 0.5)
    assert not list(next(scratch.rglob("long.mp4")).parents[1].glob("playback.*"))
    studio.button("Play").click()
    expect(studio.page.locator("video")).to_have_js_property("paused", False)


def test_trouble_is_one_line_and_loses_nothing(studio, painter, tmp_path, caplog):
    (tmp_path / "<b>notes.jpg").write_text("not a picture")
    studio.part("file").set_input_files(tmp_path / "<b>notes.jpg")
    expect(studio.notice).to_contain_text("Cannot read _b_notes.jpg: it is not a JPEG")

    studio.open(photo(tmp_path / "tiny.png", (120, 90)))
    studio.ask(" ")
    expect(studio.notice).to_contain_text("Type what to change")
    studio.page.mouse.click(*studio.spot(0.5, 0.5))
    studio.ask("refuse")
    expect(studio.notice).to_have_text("There is no <b>unicorn</b> here. Click the thing that you mean.")
    expect(studio.notice).to_have_attribute("data-kind", "refusal")
    expect(studio.instruction).to_have_value("refuse")
    expect(studio.page.locator(".point")).to_have_count(1)

    studio.ask("crash")
    expect(studio.notice).to_contain_text("Something went wrong (RuntimeError)")
    assert "RuntimeError: a bug" in caplog.text
    studio.edit("blue")
    expect(studio.notice).to_have_count(0)
    expect(studio.part("score")).to_contain_text("needs at least 161 pixels", timeout=60_000)

    studio.part("file").set_input_files(tmp_path / "<b>notes.jpg")
    expect(studio.notice).to_contain_text("Cannot read")
    expect(studio.part("understood")).to_be_visible()


def test_cancelling_or_leaving_stops_the_work(studio, painter, scratch, tmp_path):
    studio.open(photo(tmp_path / "slow.png"))
    studio.ask("dawdle")
    expect(studio.page.locator(".progress:visible")).to_contain_text(re.compile(r"Dawdling\s+1 min 30 s left"))
    expect(studio.page.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "25")
    expect(studio.page.get_by_alt_text("An early look")).to_be_visible()
    studio.button("Cancel").click()
    assert painter.stopped.wait(10)
    expect(studio.page.get_by_alt_text("An early look")).to_be_hidden()

    painter.started.clear()
    painter.stopped.clear()
    studio.button("Apply").click()
    assert painter.started.wait(10) and list(scratch.rglob("slow.png"))
    studio.page.goto("about:blank")
    assert painter.stopped.wait(10)
    assert eventually(lambda: not list(scratch.rglob("slow.png")))


def test_dropped_and_pasted_pictures_show_upright_and_on_a_checkerboard(studio, tmp_path):
    sideways, exif = Image.new("RGB", (60, 40), GREY), Image.Exif()
    sideways.paste(RED, (0, 0, 30, 40))
    exif[0x0112] = 6  # turn it clockwise to view
    sideways.save(tmp_path / "turned.tiff", exif=exif)
    studio.page.evaluate(HAND_OVER, ["drop", "turned.tiff", list((tmp_path / "turned.tiff").read_bytes())])
    studio.wait_for_picture("turned.tiff")
    expect(studio.part("fileFacts")).to_have_text("40 × 60")
    assert studio.shows(RED, 0.8, 0.2) and studio.shows(GREY, 0.2, 0.8)

    Image.new("RGBA", (60, 40), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    studio.page.evaluate(HAND_OVER, ["paste", "clear.png", list((tmp_path / "clear.png").read_bytes())])
    studio.wait_for_picture("clear.png")
    square = 10 / studio.picture.bounding_box()["width"]
    one, next_one = (studio.colour_at(square * across, 0.5)[0] for across in (4.5, 5.5))
    assert min(one, next_one) > 180 and abs(one - next_one) > 20


def test_an_editor_is_downloaded_only_when_asked(studio, painter, tmp_path, monkeypatch):
    asked, may_finish, stopped, ready = [], threading.Event(), threading.Event(), threading.Event()

    def download(name, progress):
        asked.append(name)
        try:
            while not may_finish.is_set():
                progress.report("Fetching", 1, 2)
                time.sleep(0.02)
        except Cancelled:
            stopped.set()
            raise
        ready.set()

    def listings():
        return [Listing("auto", "Picks."), Listing("large", "Paints anything.", ready.is_set(), 16, "Apache-2.0")]

    monkeypatch.setattr(registry, "listings", listings)
    monkeypatch.setattr(registry, "download", download)
    studio.open(photo(tmp_path / "dog.png"))
    studio.page.get_by_text("Settings").click()
    expect(studio.part("editor")).to_have_value("auto")
    studio.part("editor").select_option("large")
    expect(studio.part("terms")).to_have_text("About 16 GB. Licence: Apache-2.0.")
    studio.ask("blue")
    expect(studio.notice).to_contain_text("large is not here")
    assert asked == []

    studio.button("Download large").click()
    expect(studio.page.get_by_text("Fetching")).to_be_visible()
    studio.button("Cancel").click()
    assert stopped.wait(10)
    may_finish.set()
    studio.button("Download large").click()
    expect(studio.part("terms")).to_be_hidden()
    studio.page.get_by_label("Seed").fill("7")
    studio.edit("blue")
    assert (asked, painter.requests[0].seed) == (["large", "large"], 7)


def test_a_phone_selects_by_touch_and_never_scrolls_sideways(visit, browser, painter, tmp_path):
    size = {"width": 360, "height": 740}
    phone = visit(browser.new_context(viewport=size, has_touch=True, is_mobile=True, color_scheme="dark"))
    phone.open(photo(tmp_path / f"{'long' * 15}.png"))
    phone.page.touchscreen.tap(*phone.spot(0.25, 0.5))
    phone.button("Exclude").tap()
    phone.page.touchscreen.tap(*phone.spot(0.75, 0.5))
    phone.edit("blue" * 40)
    assert [point.inside for point in painter.requests[0].selection.points] == [True, False]
    assert phone.page.evaluate("document.documentElement.scrollWidth") == size["width"]
    assert phone.colour_at(0.5, -0.02).max() < 40


def test_an_example_works_with_the_default_editor(studio, tmp_path):
    studio.button("Remove the background").click()
    outcome = studio.part("chosen").or_(studio.notice).filter(visible=True)
    outcome.wait_for(timeout=600_000)  # a first run downloads the models
    expect(outcome).to_have_text("person")
    alpha = studio.download(tmp_path).first()[..., 3]
    assert (alpha[120, 220], alpha[20, 490]) == (255, 0)  # her face, and the wall
