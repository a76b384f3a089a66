from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from engine.media import Media
from studio.accounts import Role, directory
from studio.page.background import BACKGROUND
from synth.batches import Tally
from synth.store import Query, Rules, Score, Status, Store, Verdict
from tests.page.driver import eventually
from tests.review.stocked import stocked
from tests.store.drawn import drawn

MARKUP = "<img src=x onerror=alert(1)> & <b>bold</b>"
RED, GREEN, BLUE = (200, 30, 30), (30, 200, 30), (30, 30, 200)
CENTRES = """() => [...document.querySelectorAll(".pane canvas:not(.spare)")].map((canvas) =>
    [...canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data].slice(0, 3))"""


def painted(index, frames=1):
    """A red picture whose middle turns green, and in later frames blue."""
    source, mask = np.full((frames, 144, 192, 3), RED, np.uint8), np.zeros((frames, 144, 192), np.uint8)
    mask[:, 36:108, 48:144] = 255
    target = source.copy()
    target[:, 36:108, 48:144] = BLUE
    target[0, 36:108, 48:144] = GREEN
    source, target, mask = (Media.of(list(side), rate=8) for side in (source, target, mask))
    words = MARKUP if index == 0 else f"paint {index}"
    return replace(drawn(index), source=source, target=target, mask=mask, instruction=words)


class Reviewer:
    def __init__(self, studio):
        self.studio, self.page = studio, studio.page
        self.instruction = self.page.locator(".desk [data-part=instruction]")
        self.saving = studio.part("saving")

    def sees(self, pair_id):
        expect(self.page.locator(f".desk[data-state=showing][data-pair='{pair_id}']")).to_be_visible()

    def press(self, key, then=None):
        self.page.keyboard.press(key)
        if then:
            self.sees(then)

    def panes_show(self, *colours):
        return eventually(lambda: np.abs(np.array(self.page.evaluate(CENTRES)) - colours).max() < 12)


@pytest.fixture
def review(visit, laptop):
    return lambda context=laptop: Reviewer(visit(context, "review"))


def statuses(dataset):
    return [pair.status for pair in dataset.pairs()]


def test_keys_decide_correct_and_undo(review):
    dataset = stocked(6, make=painted)
    me = review()
    page = me.page
    me.sees(1)
    expect(me.instruction).to_have_text(MARKUP)
    me.press("a", then=2)
    me.press("R", then=3)
    me.press("s", then=4)
    page.keyboard.down("2")
    me.sees(5)
    page.keyboard.down("2")  # held
    page.keyboard.up("2")
    me.press("Control+a")
    me.press("e")
    page.keyboard.type("; ars 1")
    me.press("Enter", then=6)
    me.press("e")
    me.press("Escape")
    me.studio.button("Accept").click()
    expect(page.get_by_role("heading", name="Only skipped pairs are left")).to_be_visible()
    expect(me.studio.part("done")).to_have_text("5 of 6 decided")
    expect(me.saving).to_have_text("Saved")
    assert statuses(dataset) == ["accepted", "rejected", "pending", "rejected", "accepted", "accepted"]
    (reasoned,), corrected = dataset.get(4).verdicts, dataset.get(5)
    assert (reasoned.annotator, reasoned.reason, reasoned.seconds > 0) == ("local", "artefacts", True)
    assert (corrected.instruction, corrected.description.instruction) == ("paint 4; ars 1", "paint 4")

    for pair_id in range(6, 0, -1):
        me.press("u", then=pair_id)
    me.press("u")
    expect(me.studio.notice).to_contain_text("There is nothing to undo.")
    assert (statuses(dataset), dataset.get(5).instruction) == (["pending"] * 6, "paint 4")


def test_an_undone_ruling_is_not_offered_for_a_vote_and_a_correction_keeps_words_apart(review):
    dataset = stocked(3, make=lambda index: replace(painted(index), instruction=f"paint\nsquare {index}"))
    dataset.record([(1, Verdict(annotator="local", decision=way, final=True)) for way in ("reject", "accept")])
    me = review()
    me.sees(2)
    asked = []
    me.page.on("request", lambda request: asked.append(request.url))
    me.press("u")
    expect(me.page.locator(".receipt .last")).to_have_text("Undone: 1 pair accepted")
    expect(me.saving).to_have_text("Saved")
    me.press("e")
    me.page.keyboard.type("!")
    me.press("Enter", then=3)
    expect(me.saving).to_have_text("Saved")
    assert (statuses(dataset), dataset.get(2).instruction) == (["rejected", "accepted", "pending"], "paint square 1!")
    assert not [address for address in asked if "ids=1" in address]


def test_a_copy_of_a_pair_is_not_loaded_from_the_dataset_that_it_came_from(review):
    script = """async () => {
        const reels = new (await import("/studio/static/review/reel.js")).Reels();
        const reel = (id) => reels.of({ id }, { id, digest: "same", frames: 1 });
        return [reel(1) === reel(1), reel(1) === reel(2)];
    }"""
    assert review().page.evaluate(script) == [True, False]


def test_ways_of_looking_at_a_still_and_a_clip(review):
    dataset = stocked(2, make=lambda index: painted(index, frames=1 + 5 * index))
    dataset.annotate(1, [Score(metric="ms_ssim", value=0.9), Score(metric="followed", model="judge", value=0.8)])
    me = review()
    page, studio, scores = me.page, me.studio, me.page.locator(".desk .scores")
    me.sees(1)
    expect(scores).to_have_text("MS-SSIM0.900Judge: followed80%")
    me.press("h")
    expect(scores).to_be_hidden()
    me.press("h")
    assert studio.shows(RED, 0.25, 0.5) and studio.shows(GREEN, 0.75, 0.5)
    me.press("d")
    assert eventually(lambda: studio.colour_at(0.05, 0.1).max() < 12) and studio.colour_at(0.25, 0.5).max() > 200
    me.press("m")
    assert eventually(lambda: 60 < studio.colour_at(0.05, 0.1)[0] < 150) and studio.shows(GREEN, 0.75, 0.5)
    me.press("w")
    assert studio.shows(RED, 0.4, 0.4) and studio.shows(GREEN, 0.6, 0.4)
    me.press("f")
    assert studio.shows(GREEN, 0.4, 0.4) and studio.shows(RED, 0.4, 0.4)
    me.press("b")
    me.press("z")
    assert studio.shows(GREEN, 0.55, 0.1)
    left, right = (canvas.bounding_box()["width"] for canvas in page.locator(".pane canvas:not(.spare)").all())
    assert left == pytest.approx(right, abs=1) and left > studio.picture.bounding_box()["width"]

    me.press("a", then=2)
    assert me.panes_show(RED, BLUE)  # it plays unasked
    me.press("Space")
    page.get_by_role("slider", name="Frame").fill("1")
    page.locator(".review-tab .about").click()
    me.press("ArrowLeft")
    expect(page.get_by_role("slider", name="Frame")).to_have_value("0")
    assert me.panes_show(RED, GREEN)


def test_a_lost_connection_is_shown_and_each_verdict_counts_once(review):
    dataset = stocked(4, make=painted)
    me = review()
    page = me.page
    me.sees(1)

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.route("**/verdicts", lose_the_answer)
    me.press("a", then=2)
    me.press("r", then=3)
    expect(me.saving).to_have_text("2 not saved")
    expect(page.get_by_role("alert").filter(has_text="The connection is lost")).to_be_visible()
    assert statuses(dataset) == ["accepted", "pending", "pending", "pending"]
    page.close()

    me = review()
    expect(me.studio.part("done")).to_have_text("2 of 4 decided")
    expect(me.saving).to_have_text("Saved")
    assert [len(pair.verdicts) for pair in dataset.pairs()] == [1, 1, 0, 0]
    me.press("Control+z", then=2)  # the earlier page's
    assert statuses(dataset) == ["accepted", "pending", "pending", "pending"]


def test_no_key_decides_a_pair_that_has_not_been_shown(review, laptop):
    dataset, held = stocked(3, make=lambda index: painted(index + 50)), []  # pairs that the browser has not cached
    dataset.get(3).files.target.write_bytes(b"damaged")
    laptop.route("**/pairs/2/picture/target*", lambda route: held.append(route))
    me = review()
    me.sees(1)
    for _ in range(3):
        me.press("a")
    expect(me.studio.part("done")).to_have_text("1 of 3 decided")
    assert me.panes_show(RED, GREEN)
    held[0].continue_()
    laptop.unroute("**/pairs/2/picture/target*")
    me.sees(2)
    me.press("a")
    expect(me.studio.notice).to_contain_text("damaged")
    me.press("r")
    assert eventually(lambda: statuses(dataset) == ["accepted", "accepted", "rejected"])


def test_the_grid_filters_decides_many_and_opens_one_to_settle(review):
    dataset = stocked(6, make=painted)
    for pair_id in range(1, 7):
        dataset.annotate(pair_id, [Score(metric="clip_t", value=pair_id / 10)])
    dataset.annotate(
        6, verdicts=[Verdict(annotator="ann", decision="accept"), Verdict(annotator="bo", decision="reject")]
    )
    me = review()
    page, titles = me.page, me.page.locator(".review-tab .tile .title")
    me.studio.button("Grid").click()
    expect(titles).to_have_text([MARKUP, *(f"paint {index}" for index in range(1, 5))])
    titles.nth(0).click()
    titles.nth(2).click(modifiers=["Shift"])
    me.press("3")
    expect(titles).to_have_count(2)
    assert dataset.ids(Query(reason="changed too much"), 9) == [1, 2, 3]
    me.press("u")
    expect(titles).to_have_count(5)
    page.get_by_label("Kind", exact=True).select_option("add")
    page.get_by_label("Score", exact=True).select_option("clip_t")
    page.get_by_label("Lowest score").fill("0.3")
    page.get_by_label("Lowest score").blur()
    expect(titles).to_have_text(["paint 2", "paint 4"])
    me.press("x")
    me.press("a")
    expect(page.get_by_text("No pair matches")).to_be_visible()
    assert dataset.ids(Query(Status.ACCEPTED), 9) == [3, 5]

    page.get_by_label("Kind", exact=True).select_option("")
    page.get_by_label("Status", exact=True).select_option("disputed")
    me.studio.button("Open pair 5").click()
    expect(page.get_by_role("list", name="Verdicts so far")).to_have_text("ann acceptedbo rejected")
    me.press("r")
    expect(page.get_by_text("No pair matches")).to_be_visible()
    assert dataset.get(6).status == "rejected"

    me.studio.button("Edit the guidelines").click()
    page.get_by_role("textbox", name="Guidelines").fill(MARKUP)
    page.get_by_label("Votes a pair").fill("2")
    me.studio.button("Save").click()
    expect(page.locator(".guidelines")).to_contain_text(MARKUP)
    assert dataset.rules() == Rules(votes=2, guidelines=MARKUP)


def test_an_annotator_on_a_phone_taps_through_a_starter_set(review, browser, url, library, monkeypatch):
    def make_without_workers(store, name, recipe, count, progress):
        return Tally(added=stocked(count, name=name).count())

    monkeypatch.setattr("synth.making.datasets.make_dataset", make_without_workers)
    monkeypatch.setattr("studio.page.review.managing.STARTER_PAIRS", 2)
    admin = review()
    admin.studio.button("Make a starter set").click()
    admin.sees(1)
    BACKGROUND.stop()
    admin.studio.button("Grid").click()  # which lets go of its pairs

    directory().add("ann", "password1", Role.ANNOTATOR)
    phone = browser.new_context(viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True)
    phone.request.post(f"{url}studio/login", data={"name": "ann", "password": "password1"})
    ann = review(phone)
    ann.sees(1)
    for name in ("Insights", "Edit the guidelines"):
        expect(ann.studio.button(name)).to_be_hidden()
    expect(ann.studio.button("Accept")).to_be_in_viewport(ratio=1)
    ann.studio.button("Not followed").tap()
    expect(ann.studio.part("done")).to_have_text("1 of 2 decided")
    (verdict,) = Store().dataset("starter").get(1).verdicts
    assert (verdict.annotator, verdict.reason, verdict.final) == ("ann", "not followed", False)
