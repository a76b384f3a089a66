import io
import json
import os
import subprocess
import sys
import time
import zipfile

import pytest
from fastapi.testclient import TestClient

from studio.page.backend import build_backend
from studio.page.background import BACKGROUND
from studio.page.jobs import MODELS, Job
from studio.page.visits import Visits
from synth.making.datasets import make_dataset
from synth.making.recipes import CollageRecipe
from synth.store import Store
from tests.page.driver import eventually
from tests.samples import CAT, COFFEE


class Client(TestClient):
    def upload(self, files):
        key = self.post("/uploads", json={"files": len(files), "bytes": 0}).json()["id"]
        for name, content in files.items():
            assert self.post(f"/uploads/{key}/files", params={"name": name}, content=content).status_code == 200
        return key

    def finish(self, path, **body):
        return ended(self.post(f"/synthesize/{path}", json=body).json())

    def preview(self, **choice):
        token = self.post("/visits").json()["token"]
        return json.loads(self.post(f"/synthesize/visits/{token}/previews", json=choice).text.splitlines()[-1])


def ended(job):
    assert eventually(lambda: BACKGROUND.describe(job["id"])["progress"] is None, 120)
    return BACKGROUND.describe(job["id"])


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def complaint(response):
    return response.json()["failure"]["message"]


@pytest.fixture
def client(monkeypatch):
    monkeypatch.setattr("synth.making.datasets.default_workers", lambda: 1)
    visits = Visits()
    yield Client(build_backend(visits, public=False))
    BACKGROUND.stop()
    visits.close()


def test_the_page_comes_up_with_the_store_but_without_the_synthesis_code():
    code = (
        "import sys, synth.store; known = set(sys.modules); import studio.page.synthesize.routes;"
        " print([name for name in set(sys.modules) - known if name[:6] == 'synth.' or name == 'torch'])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_each_job_adds_new_pairs_and_a_resumed_one_stops_where_it_meant_to(client, library, monkeypatch):
    assert client.finish("pairs", dataset=" set ", count=2)["message"] == "Made 2 pairs. The dataset has 2."

    def cut_short(store, name, recipe, count, progress):
        make_dataset(store, name, recipe, count - 2, 1)
        raise OSError

    with monkeypatch.context() as patch:
        patch.setattr("synth.making.datasets.make_dataset", cut_short)
        job = client.finish("pairs", dataset="set", count=3)
    assert (job["state"], Store().dataset("set").count()) == ("failed", 3)
    assert ended(BACKGROUND.resume(job["id"]))["message"] == "Made 3 pairs. The dataset has 5."
    stored = [pair.instruction for pair in Store().dataset("set").pairs()]
    assert stored == [pair["instruction"] for pair in client.preview()["result"]["pairs"][:5]]


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ({"dataset": " "}, "name"),
        ({"count": 0}, "from 1 to"),
        ({"choice": {"kinds": ["paint"]}}, "paint"),
        ({"choice": {"seed": -1}}, "seed"),
    ],
)
def test_a_bad_order_starts_no_job(client, order, cause):
    assert cause in complaint(client.post("/synthesize/pairs", json={"dataset": "set", "count": 1} | order))
    assert BACKGROUND.of_tab("synthesize") == []


def test_previews_follow_the_library_and_say_what_it_lacks(client, library):
    assert {pair["kind"] for pair in client.preview(kinds=["replace"])["result"]["pairs"]} == {"replace"}
    others = [stored.id for stored in library.objects() if stored.name != "ball"]
    client.request("DELETE", "/synthesize/materials/objects", json=others)
    message = client.preview(kinds=["replace"])["failure"]["message"]
    assert "two whole objects" in message and "dreamve" not in message
    assert "replace" in client.preview()["result"]["missing"]


def test_an_export_imports_again_as_the_same_pairs(client, library, workspace):
    make_dataset(Store(), "a/b", CollageRecipe.of(library), 2, 1)
    job = client.finish("exports", dataset="a/b", layout="webdataset", everything=True)
    download = client.get(f"/synthesize/exports/{job['id']}")
    assert "a-b-webdataset.zip" in download.headers["content-disposition"]
    job = client.finish(f"imports/{client.upload({'pairs.ZIP': download.content})}", dataset="copy")
    assert job["message"] == "Imported 2 pairs (webdataset); 0 already there, 0 failed."
    original, copy = ([pair.digest for pair in dataset.pairs()] for dataset in Store().datasets())
    assert original == copy
    assert list(workspace.glob("uploads/*")) + list(workspace.glob("jobs/*/*/*")) == []


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": b"x", "b.txt": b"y"}, "Found no pairs in what you chose"),
        ({"pairs.zip": b"not an archive"}, "Cannot unpack pairs.zip"),
        ({"pairs.zip": zipped({"../../stray.txt": b"x"})}, "stray.txt"),
    ],
)
def test_what_cannot_be_imported_is_explained_without_server_paths(client, workspace, files, cause):
    job = client.finish(f"imports/{client.upload(files)}", dataset="set")
    assert job["state"] == "failed" and cause in job["message"] and str(workspace) not in job["message"]
    assert all(path.parent.name == "upload" for path in workspace.rglob("stray.txt"))


def test_an_upload_stays_in_its_folder_and_within_limits(client, tmp_path, workspace):
    key = client.upload({"photos/é #1.png": b"x"})
    for name in ("../outside.png", str(tmp_path / "outside.png"), "", "a\0b"):
        assert "cannot name" in complaint(client.post(f"/uploads/{key}/files", params={"name": name}, content=b"x"))
    assert [path.name for path in tmp_path.rglob("*.png")] == ["é #1.png"]
    assert "limit" in complaint(client.post("/uploads", json={"files": 10**6, "bytes": 0}))
    assert "GB free" in complaint(client.post("/uploads", json={"files": 1, "bytes": 10**18}))
    os.utime(workspace / "uploads" / key, (0, 0))
    assert [client.upload({})] == [path.name for path in (workspace / "uploads").iterdir()]


def test_an_edit_gets_the_models_between_two_files(client, monkeypatch):
    from synth.materials import intake

    events = []

    def prepare(library, path, entry, progress):
        MODELS.submit(Job(lambda _: events.append("edit") or {}))
        progress.report("Tracking", 1, 2)
        events.append(path.name)

    monkeypatch.setattr(intake, "_prepare", prepare)
    key = client.upload({"a.png": CAT.read_bytes(), "b.png": COFFEE.read_bytes()})
    assert client.finish(f"materials/uploads/{key}", label="2 files")["state"] == "done"
    assert events == ["a.png", "edit", "b.png", "edit"]


def test_nothing_that_a_job_is_using_can_be_deleted(client, library, monkeypatch):
    def endless(*order, progress):
        while True:
            progress.report("Making pairs")
            time.sleep(0.01)

    monkeypatch.setattr("synth.making.datasets.make_dataset", endless)
    dataset, doomed = Store().create("set"), [library.objects()[0].id]
    job = client.post("/synthesize/pairs", json={"dataset": "set", "count": 1}).json()
    assert eventually(lambda: BACKGROUND.describe(job["id"])["state"] == "running")
    assert "cancel it" in complaint(client.request("DELETE", "/synthesize/materials/objects", json=doomed))
    assert "cancel it" in complaint(client.delete(f"/synthesize/datasets/{dataset.id}"))
    BACKGROUND.cancel(job["id"])
    ended(job)
    assert client.delete(f"/synthesize/datasets/{dataset.id}").status_code == 204
