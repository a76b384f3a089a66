"""Finding and downloading weights, with the hub's real client talking to an in-memory hub."""

import hashlib
import json
import shutil
import subprocess
import sys
from types import SimpleNamespace

import httpx2
import huggingface_hub
import numpy as np
import pytest
from huggingface_hub.utils._http import default_client_factory

from engine.editors.base import Request
from engine.editors.published.editor import PublishedEditor
from engine.editors.published.table import PUBLISHED
from engine.errors import Cancelled, ModelUnavailable
from engine.media import Media
from engine.models.pipelines import download, local_folder
from engine.progress import Progress

ROW = PUBLISHED["flux2-klein"]
COMMIT = "c" * 40
SHARDS = [f"diffusion_pytorch_model-0000{i}-of-00002.safetensors" for i in (1, 2)]
PARTS = {name: ["library", "Class"] for name in ("text_encoder", "tokenizer", "transformer")}
WANTED = {
    "model_index.json": json.dumps({"_class_name": ROW.pipeline, "unused": [None, None], "flag": True, **PARTS}),
    "text_encoder/config.json": "{}",
    "text_encoder/model.safetensors": "text",
    "tokenizer/chat_template.jinja": "template",
    "tokenizer/merges.txt": "merges",
    "tokenizer/tokenizer.json": "a vocabulary, which is larger than the weights" * 9,
    "transformer/config.json": "{ }",
    "transformer/diffusion_pytorch_model.safetensors.index.json": json.dumps({"weight_map": dict(enumerate(SHARDS))}),
    **{f"transformer/{shard}": shard for shard in SHARDS},
}
UNWANTED = [
    "single-file.safetensors",
    "example.jpg",
    "text_encoder/model.fp16.safetensors",
    "text_encoder/pytorch_model.bin",
    "transformer/modeling.py",
    "unused/model.safetensors",
]


class Hub:
    def __init__(self):
        self.files = WANTED | {path: path for path in UNWANTED}
        self.requests, self.sent, self.failure = [], [], None

    def __call__(self, request):
        self.requests.append(request.url.path)
        if self.failure:
            return self.failure
        if "/tree/" in request.url.path:
            tree = [{"type": "file", "path": path, "size": len(text), "oid": "0"} for path, text in self.files.items()]
            return httpx2.Response(200, json=[{"type": "directory", "path": "tokenizer", "oid": "0"}, *tree])
        if request.url.path.startswith("/api/"):
            return httpx2.Response(200, json={"id": "any", "sha": COMMIT})
        path = request.url.path.partition("/resolve/")[2].partition("/")[2]
        if path not in self.files:
            return httpx2.Response(404)
        if request.method == "GET":
            self.sent.append(path)
        data = self.files[path].encode()
        headers = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha1(data).hexdigest()}
        return httpx2.Response(200, content=data, headers=headers)


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    hub = Hub()
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_TELEMETRY", True)
    huggingface_hub.set_client_factory(lambda: httpx2.Client(transport=httpx2.MockTransport(hub)))
    yield hub
    huggingface_hub.set_client_factory(default_client_factory)


def point_at(workspace, place):
    workspace.mkdir()
    (workspace / "settings.toml").write_text(f"[editors]\n{ROW.name} = '{place}'")


def edit(row=ROW):
    PublishedEditor(row).edit(Request(Media.of([np.zeros((8, 8, 3), np.uint8)]), "make it red"), Progress())


@pytest.mark.parametrize("row", PUBLISHED.values(), ids=PUBLISHED)
def test_editing_never_downloads(hub, row):
    with pytest.raises(ModelUnavailable) as error:
        edit(row)
    for fact in (f"{row.gigabytes:g} GB", row.licence, f"`dreamve download {row.name}`"):
        assert fact in str(error.value)
    assert not hub.requests


def test_a_download_takes_only_what_the_pipeline_loads(hub):
    updates = []
    folder = download(ROW, Progress(updates.append))
    assert sorted(hub.sent) == sorted(WANTED)
    assert updates[-1].done == updates[-1].total > 0

    hub.requests.clear()
    assert local_folder(ROW) == download(ROW, Progress()) == folder
    assert not hub.requests


@pytest.mark.parametrize("files", range(1, len(WANTED) - 1))
def test_a_cancelled_download_is_not_ready_and_resumes(hub, files):
    progress = Progress(lambda _: len(hub.sent) == files and progress.cancel())
    with pytest.raises(Cancelled):
        download(ROW, progress)
    assert local_folder(ROW) is None
    assert download(ROW, Progress()) == local_folder(ROW)
    assert sorted(hub.sent) == sorted(WANTED)


def test_a_full_disk_is_found_before_the_weights_are_fetched(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=300))
    with pytest.raises(ModelUnavailable, match="disk space"):
        download(ROW, Progress())
    assert hub.sent == ["model_index.json"]


@pytest.mark.parametrize(
    ("status", "code", "advice"),
    [
        (403, "GatedRepo", "hf auth login"),
        (404, "RepoNotFound", "Check the name"),
        (400, "", "finished files are kept"),
    ],
)
def test_a_failed_download_is_one_line_of_advice(hub, status, code, advice):
    hub.failure = httpx2.Response(status, headers={"X-Error-Code": code})
    with pytest.raises(ModelUnavailable, match=advice) as error:
        download(ROW, Progress())
    assert "\n" not in str(error.value)


def test_pickled_weights_do_not_count(hub):
    del hub.files["text_encoder/model.safetensors"]
    with pytest.raises(ModelUnavailable, match="safetensors"):
        download(ROW, Progress())
    assert local_folder(ROW) is None


def test_the_settings_can_name_another_hub_id(hub, workspace):
    point_at(workspace, "someone/finetune")
    with pytest.raises(ModelUnavailable, match="someone/finetune") as error:
        edit()
    assert ROW.licence not in str(error.value)
    assert download(ROW, Progress()) == local_folder(ROW)
    assert all("someone/finetune" in path for path in hub.requests)


@pytest.mark.parametrize("index", [None, "not json", "{}", "[]", WANTED["model_index.json"]])
def test_a_folder_without_a_pipeline_points_to_the_settings(hub, workspace, tmp_path, index):
    point_at(workspace, tmp_path / "mine")
    if index:
        (tmp_path / "mine").mkdir()
        (tmp_path / "mine/model_index.json").write_text(index)
    for attempt in (edit, lambda: download(ROW, Progress())):
        with pytest.raises(ModelUnavailable, match=r"mine is not a whole.*settings.toml"):
            attempt()
    assert not hub.requests


def test_listing_editors_does_not_import_torch():
    check = "import sys; from engine.editors.registry import listings; listings()"
    check += "; print({'torch', 'diffusers'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
