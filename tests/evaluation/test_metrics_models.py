"""The metrics that need a model. CLIP is a tiny instance of open_clip's own class, saved as the hub has it."""

import json
import shutil

import open_clip
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from torch.nn.functional import cosine_similarity
from transformers import AutoImageProcessor, AutoModel

from engine.media import Media, resize
from engine.models import hub, optional
from eval.scoring import fingerprint, score_results
from tests.samples import CAT, pixels, texture

CLIP = ["clip_i", "clip_t", "clip_dir"]
CAPTIONS = {"source_caption": "a photo of a cat", "target_caption": "a photo of a blue cat"}
TINY = {
    "embed_dim": 16,
    "vision_cfg": {"image_size": 32, "layers": 1, "width": 32, "head_width": 16, "patch_size": 8},
    "text_cfg": {"context_length": 16, "vocab_size": 49408, "width": 16, "heads": 2, "layers": 1},
}


def choose(workspace, clip):
    workspace.mkdir(exist_ok=True)
    (workspace / "settings.toml").write_text(f'[models]\nclip = "{clip}"')


@pytest.fixture(scope="module")
def tiny_clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    torch.manual_seed(0)
    save_file(open_clip.CLIP(**TINY).state_dict(), folder / hub.OPEN_CLIP_WEIGHTS)
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": TINY}))
    return folder


def values(scores):
    return [found.value for found in scores.values()]


@torch.no_grad()
def test_clip_scores_are_open_clips_over_five_frames(workspace, tiny_clip):
    choose(workspace, tiny_clip)
    before = [texture(60, 40, seed) for seed in range(9)]
    after = [frame[..., ::-1] // 2 for frame in before]
    model, _, prepare = open_clip.create_model_and_transforms(f"local-dir:{tiny_clip}")
    old, new = (
        model.eval().encode_image(torch.stack([prepare(Image.fromarray(f)) for f in frames[::2]]), normalize=True)
        for frames in (before, after)
    )
    was, wanted = model.encode_text(open_clip.tokenize(list(CAPTIONS.values()), 16), normalize=True)
    expected = [(old * new).sum(1), new @ wanted, cosine_similarity(new - old, (wanted - was)[None])]

    source = Media.of(before)
    edited, unchanged = score_results(source, [Media.of(after), source], metrics=CLIP, **CAPTIONS).scores
    assert values(edited) == pytest.approx([scores.mean().item() for scores in expected], abs=1e-5)
    assert {found.model for found in edited.values()} == {str(tiny_clip)}
    assert (unchanged["clip_i"].value, unchanged["clip_dir"].value) == (pytest.approx(1), 0)


def test_captions_that_are_missing_or_equal_give_a_reason(workspace, tiny_clip):
    choose(workspace, tiny_clip)
    source, result = Media.of([texture(1, 1)]), Media.of([texture(90, 7, 1)])
    [bare] = score_results(source, [result], metrics=CLIP).scores
    assert (bare["clip_i"].value is not None, "needs a target caption" in bare["clip_t"].reason) == (True, True)
    [same] = score_results(source, [result], metrics=CLIP, source_caption="A cat", target_caption="a  cat").scores
    assert "the same" in same["clip_dir"].reason


@pytest.mark.parametrize("damage", ["no weights", "cut short", "other size", "no config"])
def test_clip_never_scores_with_random_weights(workspace, tiny_clip, tmp_path, damage):
    folder = shutil.copytree(tiny_clip, tmp_path / "clip")
    weights, config = folder / hub.OPEN_CLIP_WEIGHTS, folder / "open_clip_config.json"
    {
        "no weights": lambda: weights.rename(folder / "open_clip_pytorch_model.bin"),
        "cut short": lambda: weights.write_bytes(weights.read_bytes()[:1000]),
        "other size": lambda: config.write_text(json.dumps({"model_cfg": TINY | {"embed_dim": 8}})),
        "no config": config.unlink,
    }[damage]()
    choose(workspace, folder)
    still = Media.of([texture(170, 170)])
    [scores] = score_results(still, [still], metrics=["ms_ssim", *CLIP], **CAPTIONS).scores
    assert values(scores) == [1, None, None, None]
    assert "cannot serve as the clip" in scores["clip_t"].reason


def test_a_failed_download_is_not_waited_for_again(workspace, monkeypatch):
    tries = []

    def offline(name, **_):
        tries.append(name)
        raise ConnectionError

    monkeypatch.setattr(hub, "snapshot_download", offline)
    choose(workspace, "nobody/clip")
    still = Media.of([texture(170, 170)])
    for _ in range(2):
        [scores] = score_results(still, [still], metrics=["ms_ssim", *CLIP], **CAPTIONS).scores
        assert values(scores) == [1, None, None, None]
        assert "nobody/clip, is not on this machine" in scores["clip_i"].reason
    assert len(tries) == 1
    monkeypatch.setattr(optional, "RETRY_SECONDS", 0)
    score_results(still, [still], metrics=["clip_i"])
    assert len(tries) == 2


def test_the_fingerprint_follows_the_weights(workspace, tiny_clip, tmp_path):
    keys, folder = ["ms_ssim", "dino", "clip_i"], shutil.copytree(tiny_clip, tmp_path / "clip")
    seen = [[fingerprint(key) for key in keys]]
    choose(workspace, folder)
    seen.append([fingerprint(key) for key in keys])
    (folder / hub.OPEN_CLIP_WEIGHTS).write_bytes(b"retrained")
    seen.append([fingerprint(key) for key in keys])
    assert [len(set(marks)) for marks in zip(*seen, strict=True)] == [1, 1, 3]


@torch.no_grad()
def test_dino_is_transformers_and_does_not_depend_on_the_other_results():
    cat = resize(pixels(CAT), (224, 224))
    frames, folder = [cat, cat[::-1].copy(), 255 - cat], hub.fetch("image_embedder")
    inputs = AutoImageProcessor.from_pretrained(folder)(frames[:2], do_resize=False, return_tensors="pt")
    expected = cosine_similarity(*AutoModel.from_pretrained(folder)(**inputs).pooler_output, dim=0).item()
    source, *results = (Media.of([frame]) for frame in frames)
    together = score_results(source, results, metrics=["dino"]).scores
    assert together[0]["dino"].value == pytest.approx(expected, abs=0.01)  # ours may be in bf16
    assert together[1:] == score_results(source, results[1:], metrics=["dino"]).scores


def test_derived_captions_lead_siglip_to_the_edit_that_was_asked_for():
    cat = pixels(CAT)
    results = [Media.of([cat[..., order].copy()]) for order in ([2, 1, 0], [1, 0, 2])]
    scored = score_results(Media.of([cat]), results, instruction="make the cat blue", metrics=["siglip_dir"])
    blue, green = (scores["siglip_dir"].value for scores in scored.scores)
    assert ("cat" in scored.source_caption, "blue cat" in scored.target_caption) == (True, True)
    assert blue > max(green, 0.1)
