import json
import sys
from dataclasses import replace

import pytest

from engine.errors import Cancelled
from engine.media import Media, write
from engine.models import hub
from engine.progress import Progress
from studio.cli import main
from synth.scoring import score_dataset
from synth.store import Store
from tests.samples import texture
from tests.store.drawn import drawn


@pytest.fixture
def command(monkeypatch, capsys, workspace):
    """Runs `dreamve` on a machine that cannot get CLIP."""

    def offline(name, **_):
        raise ConnectionError

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["dreamve", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    hub.fetch("image_embedder")
    workspace.mkdir()
    (workspace / "settings.toml").write_text('[models]\nclip = "nobody/clip"')
    monkeypatch.setattr(hub, "snapshot_download", offline)
    return run


@pytest.fixture
def dataset(command):
    dataset = Store().create("made")
    for index in range(3):
        dataset.add(replace(drawn(index, size=(170, 170)), source_caption="noise", target_caption="other noise"))
    return dataset


def test_score_prints_what_it_can(command, tmp_path):
    files = [write(Media.of([texture(200, 180, seed)]), tmp_path / f"{seed}.png") for seed in (0, 1)]
    status, out, _ = command("score", *files, "--json")
    found = json.loads(out)
    assert (status, found["clip_i"], found["clip_t"]) == (0, None, None)
    assert found["ms_ssim"] < 0.5 < found["dino"] < 1
    assert (found["models"]["dino"], "nobody/clip" in found["reasons"]["clip_i"]) == ("facebook/dinov2-small", True)

    _, out, _ = command("score", files[0], files[0], "--metric", "MS-SSIM, flicker")
    assert out.splitlines() == ["MS-SSIM          1.0000", "Flicker          unavailable: needs a clip"]
    status, _, err = command("score", files[0], tmp_path / "absent.png")
    assert (status, "absent.png" in err) == (1, True)


def test_pairs_score_resumes(command, dataset):
    progress = Progress(lambda update: update.done == 1 and progress.cancel())
    with pytest.raises(Cancelled):
        score_dataset(dataset, ["ms_ssim"], False, progress)
    assert [len(pair.scores) for pair in dataset.pairs()] == [1, 0, 0]

    status, out, err = command("pairs", "score", "made", "--metric", "ms_ssim,clip_t,flicker")
    assert (status, out) == (0, "Scored 2 pairs of made; 1 already there, 0 failed.\n")
    assert err.startswith("No clip_t for 3 pairs: The clip model")
    assert "Scored 3" in command("pairs", "score", "made", "--metric", "ms_ssim", "--again")[1]
    command("pairs", "score", "made", "--metric", "psnr_outside")
    assert [(row["metric"], row["count"]) for row in dataset.stats().scores] == [("ms_ssim", 3), ("psnr_outside", 3)]
    assert command("pairs", "score", "made", "--metric", "clip_t")[0] == 1


def test_a_damaged_pair_does_not_stop_the_rest(command, dataset):
    next(dataset.pairs()).files.target.write_bytes(b"damaged")
    status, out, err = command("pairs", "score", "made", "--metric", "ms_ssim")
    assert (status, "Scored 2 pairs" in out, err.startswith("Pair 0: ")) == (1, True, True)


def test_download_goes_on_past_a_model_that_cannot_be_had(command, monkeypatch, tmp_path):
    fetched = set()

    def download(name, **_):
        if name == "facebook/detr-resnet-50":
            raise ConnectionError
        fetched.add(name)
        return tmp_path

    monkeypatch.setattr(hub, "find_local", lambda *_: None)
    monkeypatch.setattr(hub, "snapshot_download", download)
    status, out, err = command("download")
    assert (status, "detr-resnet-50" in err, "nobody/clip" in fetched) == (1, True, True)
    assert out == f"{len(fetched)} of {len(fetched) + 1} models are ready.\n"
