import io
import json

import av
import numpy as np
import pytest
from PIL import Image

from engine.errors import Cancelled, UserError
from engine.progress import Progress
from synth.exchange import layouts, parquet
from synth.exchange.exporting import export_pairs
from synth.exchange.importing import import_pairs
from synth.exchange.layouts import LAYOUTS
from synth.store import Store
from tests.store.drawn import assert_same, assert_tidy, drawn, pixels


@pytest.mark.parametrize("layout", [None, *LAYOUTS])
def test_a_round_trip_loses_nothing(layout, reviewed, tmp_path, monkeypatch):
    monkeypatch.setattr(layouts, "pairs_per_shard", lambda clips: 2)
    monkeypatch.setattr(parquet, "FILE_ROWS", 2)
    holds = LAYOUTS[layout or "webdataset"]
    dataset = reviewed(*[1] * holds.stills, *[5] * holds.clips)
    export_pairs(dataset, tmp_path / "out", layout, everything=True)
    assert import_pairs(Store(), "back", tmp_path / "out").problems == []
    back = sorted(Store().dataset("back").pairs(), key=lambda pair: pair.frames)
    for before, after in zip(dataset.pairs(), back, strict=True):
        assert_same(before.load(), after.load())
        for name in ("description", "scores", "verdicts", "status", "digest"):
            assert getattr(before, name) == getattr(after, name)
    again = import_pairs(Store(), dataset.name, tmp_path / "out")
    assert (again.added, again.known) == (0, len(back))
    assert len(dataset.page()[0].verdicts) == 3
    assert_tidy(Store())


@pytest.mark.parametrize(
    ("layout", "frames", "source", "instruction", "target"),
    [
        ("diffsynth", 1, "edit_image", "prompt", "image"),
        ("diffsynth", 5, "vace_video", "prompt", "video"),
        ("musubi-jsonl", 1, "control_path", "caption", "image_path"),
        ("musubi-jsonl", 5, "control_path", "caption", "video_path"),
        ("ditto", 5, "source_path", "instruction", "edited_path"),
    ],
)
def test_manifests_use_each_tools_columns(layout, frames, source, instruction, target, reviewed, tmp_path):
    dataset = reviewed(frames)
    export_pairs(dataset, tmp_path / "out", layout)
    (manifest,) = (tmp_path / "out").glob("metadata.*")
    row = json.loads(manifest.read_text())
    (row,) = row if layout == "ditto" else [row]
    files = dataset.page()[0].files
    assert row[instruction] == "better, é"
    assert (tmp_path / "out" / row[source]).read_bytes() == files.source.read_bytes()
    assert (tmp_path / "out" / row[target]).read_bytes() == files.target.read_bytes()


def test_musubi_folders(reviewed, tmp_path):
    export_pairs(reviewed(1), tmp_path / "out", "Musubi")
    assert (tmp_path / "out/target/00000000.txt").read_text("utf-8") == "better, é"
    for folder, side in (("control", drawn(0).source), ("target", drawn(0).target)):
        assert np.array_equal(Image.open(tmp_path / "out" / folder / "00000000.png"), side.first())


@pytest.fixture
def datasets(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)  # or it reports each load to a download counter
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    return datasets


def decoded(file):
    with av.open(file) as clip:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)])


@pytest.mark.parametrize(
    ("layout", "builder", "columns"),
    [
        ("imagefolder", "imagefolder", ("input_image", "edited_image", "mask", "edit_prompt")),
        ("magicbrush", "parquet", ("source_img", "target_img", "mask_img", "instruction")),
        ("webdataset", "webdataset", ("source.png", "target.png", "mask.png", "txt")),
    ],
)
def test_datasets_loads_stills(layout, builder, columns, datasets, reviewed, tmp_path):
    dataset = reviewed(1)
    export_pairs(dataset, tmp_path / "out", layout, everything=True)
    rows = datasets.load_dataset(builder, data_dir=str(tmp_path / "out"), split="train")
    for row, stored in zip(rows, dataset.pairs(), strict=True):
        pair = stored.load()
        for column, side in zip(columns, (pair.source, pair.target, pair.mask), strict=False):
            assert np.array_equal(row[column], side.first())
        assert row[columns[3]] == pair.instruction


def test_datasets_loads_a_videofolder(datasets, reviewed, tmp_path):
    dataset = reviewed(1, 5)
    exported = export_pairs(dataset, tmp_path / "out", "videofolder", everything=True)
    assert exported.left_out == {"of stills, which videofolder cannot hold": 3}
    rows = datasets.load_dataset("videofolder", data_dir=str(tmp_path / "out"), split="train")
    assert len(rows) == 3
    for column, side in (("input_image", drawn(2, 5).source), ("edited_image", drawn(2, 5).target)):
        assert isinstance(rows.features[column], datasets.Video)
        # Its own decoder, torchcodec, needs FFmpeg installed on the system.
        (cell,) = rows.select_columns(column).cast_column(column, datasets.Video(decode=False))[2].values()
        assert np.array_equal(decoded(cell["path"]), pixels(side))


def test_webdataset_loads_the_shards(reviewed, tmp_path):
    import webdataset

    export_pairs(reviewed(1, 5), tmp_path / "out", "webdataset", everything=True)
    stills, clips = (
        webdataset.WebDataset(str(tmp_path / "out" / noun / f"{noun}-000000.tar"), shardshuffle=False)
        for noun in ("stills", "clips")
    )
    samples = list(stills.decode("rgb8").to_tuple("source.png", "target.png", "txt", "json"))
    assert [sample[3]["status"] for sample in samples] == ["accepted", "rejected", "pending"]
    assert np.array_equal(samples[0][1], drawn(0).target.first()) and samples[0][2] == "better, é"
    source, target, mask = (
        decoded(io.BytesIO(next(iter(clips))[f"{role}.mp4"])) for role in ("source", "target", "mask")
    )
    assert np.array_equal(source != target, mask > 0)


def test_only_accepted_pairs_go_by_default(reviewed, tmp_path):
    exported = export_pairs(reviewed(1), tmp_path / "out")
    assert (exported.parts[0].pairs, exported.left_out) == (1, {"not accepted": 2})
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["mask", "metadata.jsonl", "source", "target"]
    unreviewed = Store().create("new")
    unreviewed.add(drawn(0))
    with pytest.raises(UserError, match="--all"):
        export_pairs(unreviewed, tmp_path / "none")
    assert not (tmp_path / "none").exists()


@pytest.mark.parametrize(
    ("layout", "cause"), [("emu-edit", "only be imported"), ("x", "no layout"), ("ditto", "stills")]
)
def test_a_layout_that_cannot_serve_is_refused(layout, cause, reviewed, tmp_path):
    with pytest.raises(UserError, match=cause):
        export_pairs(reviewed(1), tmp_path / "out", layout)


def test_an_export_replaces_nothing_and_a_stopped_one_leaves_nothing(reviewed, folder, tmp_path):
    dataset = reviewed(1)
    with pytest.raises(UserError, match="not an empty folder"):
        export_pairs(dataset, folder)
    progress = Progress(lambda update: update.done == 1 and progress.cancel())
    with pytest.raises(Cancelled):
        export_pairs(dataset, tmp_path / "out", everything=True, progress=progress)
    assert not list((tmp_path / "out").iterdir())
    (tmp_path / "out/.dreamve-scratch/killed").mkdir(parents=True)
    export_pairs(dataset, tmp_path / "out")
    assert not (tmp_path / "out/.dreamve-scratch").exists()


def test_an_instruction_edited_in_the_export_wins(reviewed, tmp_path):
    export_pairs(reviewed(1), tmp_path / "out")
    manifest = tmp_path / "out/metadata.jsonl"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"edit_prompt": "best", "kind": "move"}))
    import_pairs(Store(), "back", manifest)
    (pair,) = Store().dataset("back").pairs()
    assert (pair.instruction, pair.description.kind, pair.status) == ("best", "move", "accepted")
