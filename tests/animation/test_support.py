"""Phrases, the two-Gaussian fit, and each route to the support."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from engine.animation import attention
from engine.animation.attention import PhraseAttention
from engine.animation.labelling import fit_two_gaussians, high_cells, smoothed
from engine.animation.phrases import Phrases, free_form_instruction, phrases_of, plain_instruction, tidy_prompt
from engine.animation.support import from_attention, from_difference
from engine.editors.published.table import PUBLISHED
from engine.errors import Refusal, UserError
from engine.geometry import mask_iou
from engine.media import Media, read
from engine.models import loader
from engine.models.memory import Offload
from studio.animation import make_goal
from tests.editors import tiny_pipelines
from tests.samples import MOTORCYCLE, bluish, disc, texture


@pytest.mark.parametrize(
    ("prompt", "thing", "edit", "instruction"),
    [
        ("the bus turns purple", "bus", "purple", "make the bus purple"),
        ("A car transitioning from white to dark red.", "car", "dark red", "make the car dark red"),
        (
            "The black and white cat slowly fades away",
            "black and white cat",
            "fades away",
            "remove the black and white cat",
        ),
        ("a ball appears next to the dog", "ball", "appears next to the dog", "add a ball next to the dog"),
        ("the cup slides to the left", "cup", "slides to the left", "move the cup to the left"),
        ("move the cup to the right", "cup", "the right", "move the cup to the right"),
        ("the moving car gets smaller", "moving car", "smaller", "make the moving car smaller"),
        ("the cat turns into a tiger", "cat", "a tiger", "replace the cat with a tiger"),
        ("Make the bus purple", "bus", "purple", "make the bus purple"),
        ("the bus turns red and the dog vanishes", "bus", "red", "make the bus red and remove the dog"),
        ("the bus turns red and the dog barks", "bus", "red", None),
        ("the car turns left", "car", "turns left", None),
        ("a snowman melting as the sun rises", "snowman", "melting", None),
        ("A hand puts a cup on the table", "cup", "puts a cup on the table", None),
    ],
)
def test_phrases(prompt, thing, edit, instruction):
    assert phrases_of(prompt) == Phrases(thing, edit)
    assert plain_instruction(prompt, Phrases(thing, edit)) == instruction


def test_corrected_phrases_reach_the_editor():
    phrases = phrases_of("the bus turns purple", "The coach", "")
    assert plain_instruction("the bus turns purple", phrases) == "make the coach purple"


WORDS = st.sampled_from(
    [
        "the",
        "a",
        "frame",
        "it",
        "and",
        "turns",
        "to",
        "from",
        "red",
        ",",
        ".",
        "moves",
        "left",
        "as",
        "(",
        "*",
        "é",
        "make",
        "vanishes",
        "!",
    ]
)


@given(st.lists(WORDS, max_size=12).map(" ".join) | st.text(), st.text(max_size=9))
def test_any_prompt_has_phrases_that_stand_in_its_instruction(prompt, correction):
    try:
        prompt = tidy_prompt(prompt)
    except UserError:
        assert not any(map(str.isalpha, prompt))
        return
    phrases = phrases_of(prompt, correction)
    plain_instruction(prompt, phrases)
    text, spans = free_form_instruction(prompt, phrases)
    for phrase, span in zip((phrases.object, phrases.edit), spans, strict=True):
        assert span
        assert text[span.start : span.stop].casefold() == phrase.casefold()


def test_the_fit_recovers_two_gaussians():
    rng = np.random.default_rng(0)
    fit = fit_two_gaussians(np.concatenate([rng.normal(0.2, 0.07, 9000), rng.normal(0.6, 0.07, 1000)]))
    assert fit == pytest.approx((0.2, 0.6, 0.07**2, 0.1), rel=0.05)


def test_smoothing_flips_a_lone_cell_unless_its_evidence_outweighs_four_neighbours():
    log_odds = np.full((5, 9), -3.0)
    log_odds[2, 2], log_odds[2, 6] = 7.9, 8.1
    assert np.argwhere(smoothed(log_odds)).tolist() == [[2, 6]]


@given(st.integers(0, 99), st.floats(1e-3, 1e3), st.floats(-10, 10))
def test_a_noisy_blob_is_found_at_any_scale(seed, scale, offset):
    blob = disc((40, 22), (12, 10), 6) > 127
    values = blob + np.random.default_rng(seed).normal(0, 0.2, blob.shape)
    assert (high_cells(scale * values + offset) != blob).sum() <= 12


def resaved(frame):
    return cv2.imdecode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 70])[1], cv2.IMREAD_COLOR)


def test_the_difference_finds_the_edit_through_compression_and_reports_none_or_all():
    picture, mask = read(MOTORCYCLE).first((370, 250)), disc((370, 250), (200, 120), 40)
    edited = np.where(mask[..., None] > 127, np.uint8([20, 60, 230]), picture)
    support = from_difference(picture, resaved(edited))
    assert mask_iou(support.mask, mask) > 0.85
    assert not support.warning
    assert "empty" in from_difference(picture, picture).warning
    assert "empty" in from_difference(picture, resaved(picture)).warning
    assert "whole frame" in from_difference(picture, picture + 128).warning


def test_phrase_attention_is_the_softmax_over_all_keys_in_both_directions():
    query, key = torch.randn(2, 1, 3, 12, 8, generator=torch.Generator().manual_seed(0))
    mask = (torch.arange(12) != 11).view(1, 1, 1, -1)
    watched = PhraseAttention([[-4, -3], [-2]], 0, (3, 2))
    watched.add(query, key, mask)
    chances = (query @ key.mT / 8**0.5).masked_fill(~mask, -torch.inf).softmax(-1)[0].mean(0)
    maps = [chances[tokens, :6].mean(0) + chances[:6, tokens].mean(1) for tokens in ([8, 9], [10])]
    expected = sum((one - one.min()) / (one.max() - one.min()) for one in maps) / 2
    np.testing.assert_allclose(watched.map(), expected.view(2, 3), atol=1e-5)


def test_klein_is_watched_on_the_phrases_own_tokens_and_left_unchanged(workspace, tmp_path, monkeypatch):
    folder = tiny_pipelines.save("flux2-klein", tmp_path / "klein")
    workspace.mkdir()
    (workspace / "settings.toml").write_text(f"precision = 'fp32'\n[editors]\nflux2-klein = '{folder}'")
    row = replace(PUBLISHED["flux2-klein"], area=96 * 64, steps=2, working_gigabytes=0)
    monkeypatch.setitem(PUBLISHED, row.name, row)
    seen, add = [], PhraseAttention.add
    monkeypatch.setattr(PhraseAttention, "add", lambda self, *tensors: (seen.append(self), add(self, *tensors)))

    picture = Media.of([texture(150, 100)])
    goal = make_goal(picture, "the snowman melts")  # no CPU editor can, so auto takes klein
    assert (goal.editor, goal.support.route, goal.support.mask.shape) == (row.name, "attention", (100, 150))
    assert len(seen) == 2 * 2  # steps × blocks
    assert seen[0].map().shape == (4, 6)
    assert np.array_equal(goal.endpoint, make_goal(picture, goal.prompt, route="difference").endpoint)

    module = attention.pipeline.load(row, folder).module
    instruction, _ = free_form_instruction(goal.prompt, goal.phrases)
    ids = module.tokenizer(f"<|im_start|>{instruction}").input_ids
    assert [module.tokenizer.decode([ids[at] for at in tokens]) for tokens in seen[0].phrases] == ["snowman", "melts"]

    seen.clear()  # with guidance, the unconditional passes are left out
    module.register_to_config(is_distilled=False)
    monkeypatch.setitem(PUBLISHED, row.name, replace(row, guidance=4.0))
    monkeypatch.setattr(
        attention.pipeline, "load", lambda row, _: attention.pipeline.Pipeline(row, module, Offload.NONE)
    )
    make_goal(picture, goal.prompt, row.name)
    assert module.do_classifier_free_guidance
    assert len(seen) == 2 * 2
    loader.free_large()


def test_the_cpu_editors_on_a_photo():
    picture, prompt = Media.of([read(MOTORCYCLE).first((370, 250))]), "the motorcycle turns blue"
    goal = make_goal(picture, prompt)
    inside = goal.support.mask > 0
    assert (goal.editor, goal.support.route) == ("layers", "region")
    assert bluish(goal.endpoint)[inside].mean() > 0.6
    assert np.array_equal(goal.endpoint[~inside], goal.picture[~inside])
    with pytest.raises(UserError, match="no attention map"):
        make_goal(picture, prompt, "layers", route="attention")
    with pytest.raises(Refusal, match=r"download flux2-klein.*16 GB"):
        make_goal(picture, "the motorcycle melts")


def test_the_compact_editor_is_watched_after_its_source_is_dropped(monkeypatch):
    seen, add = [], PhraseAttention.add

    def watch(self, query, key, mask):
        seen.append((self, key.shape[2]))
        add(self, query, key, mask)

    monkeypatch.setattr(PhraseAttention, "add", watch)
    picture = Media.of([read(MOTORCYCLE).first((370, 250))])
    support = make_goal(picture, "the motorbike turns blue", "dreamve", route="attention").support
    watched, words = seen[0][0], ["[CLS]", "make", "the", "motorcycle", "blue", "[SEP]"]
    assert [[words[at] for at in tokens] for tokens in watched.phrases] == [["motorcycle"], ["blue"]]
    assert [tokens for _, tokens in seen] == [watched.map().size + len(words)] * 2  # steps
    assert support.route == "attention"
    assert np.array_equal(support.mask, from_attention(watched.map(), picture.size).mask)
