"""The Edit tab's scores that need models."""

import re

import psutil
import pytest
from playwright.sync_api import expect

from engine.errors import UserError
from engine.models import hub
from studio.page.edit import scores
from studio.page.edit.scorer import Scorer
from tests.page.painter import photo


def test_scores_wait_to_be_asked_for_and_download_nothing_unasked(studio, painter, monkeypatch, tmp_path):
    here, orders = {"image_embedder"}, []

    def score(source, result, instruction, metrics):
        orders.append(metrics)
        found = {key: {"value": 0.25, "reason": "", "model": "some/model"} for key in metrics}
        return {"scores": [found], "target_caption": f"<b>{instruction}" if "clip_t" in metrics else ""}

    monkeypatch.setattr(hub, "is_here", here.__contains__)
    monkeypatch.setattr(hub, "fetch", here.add)
    monkeypatch.setattr(scores._scorer, "score", score)
    studio.open(photo(tmp_path / "grey.png"))
    studio.edit("blue")
    expect(studio.part("score")).to_have_text(re.compile(r"0\.\d{3}"), timeout=60_000)
    assert orders == []

    studio.page.get_by_text("CLIP and other scores").click()
    rows = studio.part("scoreList").locator("div")
    expect(rows.last).to_have_text("DINO0.250some/model")
    expect(rows.first).to_have_text("CLIP-Tunavailablenot downloaded")
    assert here == {"image_embedder"}
    studio.button("Get the models").click()
    expect(rows.first).to_have_text("CLIP-T0.250some/model")
    studio.edit("red")
    expect(studio.part("scoreStatus")).to_have_text("Target caption: <b>red")


def test_the_scoring_process_yields_to_others_and_is_replaced_when_it_ends(monkeypatch, tmp_path):
    niceness = []  # only noted: on a busy machine the process would hardly run
    monkeypatch.setattr(psutil.Process, "nice", lambda _, level: niceness.append(level))
    scorer, still = Scorer(), photo(tmp_path / "grey.png")
    for _ in range(2):
        assert scorer.score(still, still, "", ["flicker"])["scores"][0]["flicker"]["reason"] == "needs a clip"
        with pytest.raises(UserError, match=r"absent\.png"):
            scorer.score(still, tmp_path / "absent.png", "", [])
        assert niceness.pop() == 19
        scorer._process.stdin.close()  # as when the studio ends
        assert scorer._process.wait() == 0
