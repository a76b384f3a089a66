import io
import json
import os
import runpy
import socket
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient
from PIL import Image

from engine.errors import UserError
from studio.page.backend import build_backend
from studio.page.edit.examples import EXAMPLES
from studio.page.filenames import download_name, upload_name
from studio.page.server import running
from studio.page.visits import Visits
from tests.page.driver import eventually
from tests.page.painter import photo

APP = Path(__file__).parents[2] / "app.py"
WATCHED_START = """
import sys, time, studio.page.server as server
server._warm_up = lambda: print("torch" in sys.modules, flush=True) or time.sleep(600)
server.serve("127.0.0.1", None, open_browser=False)
"""


class Visitor(httpx.Client):
    def __init__(self, url):
        token = httpx.post(f"{url}studio/visits").json()["token"]
        super().__init__(base_url=f"{url}studio/visits/{token}", timeout=30)

    def upload(self, path):
        return self.post("media", params={"name": path.name}, content=path.read_bytes()).json()

    def edit(self, source, instruction):
        lines = self.post("edits", json={"source": source, "instruction": instruction}).text.splitlines()
        return json.loads(lines[-1])


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "studio.invalid"])
def test_other_addresses_are_refused(host, monkeypatch):
    monkeypatch.setattr("studio.page.shell.build_page", lambda: pytest.fail("it would have listened"))
    with pytest.raises(UserError, match="without logins"), running(host, None):
        pass


def test_a_busy_port_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UserError, match=f"^Port {port} is in use.*--port.$"), running("127.0.0.1", port):
            pass


def test_the_page_is_up_before_torch_and_leaves_no_files_behind(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", WATCHED_START]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            url = process.stdout.readline().split()[4]
            assert process.stdout.readline() == "False\n"
            Visitor(url).upload(photo(tmp_path / "dog.png"))
            assert list(tmp_path.glob(".dreamve-*/**/dog.png"))
        finally:
            process.terminate()
    assert process.returncode == 0
    assert not list(tmp_path.glob(".dreamve-*"))


@pytest.mark.parametrize(("space", "host", "public"), [("", "127.0.0.1", False), ("me/demo", "0.0.0.0", True)])
def test_only_a_space_is_public(monkeypatch, space, host, public):
    calls = []
    monkeypatch.setenv("SPACE_ID", space)
    monkeypatch.setattr(
        "studio.page.server.serve", lambda host, _, open_browser, public=False: calls.append((host, public))
    )
    runpy.run_path(str(APP), run_name="__main__")
    assert calls == [(host, public)]


def test_a_public_demo_downloads_no_editors(monkeypatch):
    monkeypatch.setattr("engine.editors.registry.download", lambda name, progress: pytest.fail("downloaded"))
    visits = Visits()
    client = TestClient(build_backend(visits, public=True))
    assert client.get("/editors").json()["mayDownload"] is False
    assert client.post(f"/visits/{visits.begin()}/editors/lucy-edit/download").status_code == 400
    visits.close()


def test_the_studio_answers_only_to_its_own_names(url):
    assert httpx.get(url, headers={"Host": "localhost"}).status_code == 200
    assert httpx.get(url, headers={"Host": "elsewhere.test"}).status_code == 400


def test_visitors_are_kept_apart_and_paths_are_not_taken(url, scratch, workspace, painter, tmp_path):
    one, other = Visitor(url), Visitor(url)
    mine = one.upload(photo(tmp_path / "private.png"))["id"]
    assert one.get(f"media/{mine}/frames/0").status_code == 200
    assert other.get(f"media/{mine}/frames/0").status_code == 400
    assert "no longer open" in other.edit(mine, "blue")["failure"]["message"]
    assert "no longer open" in one.edit(str(tmp_path / "private.png"), "blue")["failure"]["message"]
    workspace.mkdir()
    for path in (next(scratch.rglob("private.png")), photo(workspace / "material.png")):
        assert httpx.get(f"{url}gradio_api/file={path}").status_code == 403


def test_edits_take_turns(url, painter, tmp_path):
    slow, quick = Visitor(url), Visitor(url)
    ids = [visitor.upload(photo(tmp_path / "dog.png"))["id"] for visitor in (slow, quick)]
    dawdling = threading.Thread(target=slow.edit, args=(ids[0], "dawdle"))
    dawdling.start()
    assert painter.started.wait(10)
    with quick.stream("POST", "edits", json={"source": ids[1], "instruction": "blue"}) as response:
        lines = map(json.loads, response.iter_lines())
        assert next(lines)["progress"]["stage"].startswith("Waiting")
        assert len(painter.requests) == 1
        slow.post("leave")
        assert list(lines)[-1]["result"]["understood"] == ["Do: blue"]
    dawdling.join()


def test_an_upload_past_the_limit_is_refused_and_not_kept(url, scratch, tmp_path, monkeypatch):
    monkeypatch.setattr("studio.page.media_routes.MAX_FILE_BYTES", 100)
    failure = Visitor(url).upload(photo(tmp_path / "huge.png"))["failure"]
    assert failure["message"].startswith("Cannot read huge.png: it is over the limit")
    assert not list(scratch.rglob("huge.png"))


def test_a_preview_is_screen_size_and_a_discarded_file_is_gone(url, scratch, tmp_path):
    visitor = Visitor(url)
    media = visitor.upload(photo(tmp_path / "large.jpg", (4096, 1024)))
    preview = Image.open(io.BytesIO(visitor.get(f"media/{media['id']}/frames/0").content))
    assert (media["width"], preview.size) == (4096, (2048, 512))
    visitor.delete(f"media/{media['id']}")
    assert not list(scratch.rglob("large.jpg"))


def test_a_silent_visit_ends(monkeypatch):
    monkeypatch.setattr("studio.page.visits.SWEEP_SECONDS", 0.01)
    visits = Visits()
    silent, lively = visits.begin(), visits.begin()
    with visits.find(silent).new_folder() as folder:
        photo(folder / "dog.png")
    visits.find(silent).last_seen -= 2 * 3600
    assert eventually(lambda: not folder.exists())
    with pytest.raises(UserError, match="Open your picture again"):
        visits.find(silent)
    assert visits.find(lively)
    visits.close()


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_opens(url, name):
    media = Visitor(url).post(f"examples/{name}").json()
    assert (len(media["times"]) > 1) == EXAMPLES[name].is_clip


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("../../dog.png", "dog.png"),
        ("C:\\photos\\my dog.HEIC", "my dog.HEIC"),
        ("..", "picture"),
        ("", "picture"),
        ("a\0b?.png", "a_b_.png"),
        ("犬" * 300 + ".jpg", "犬" * 26 + ".jpg"),
    ],
)
def test_upload_names_are_safe(given, kept):
    assert upload_name(given) == kept


def test_download_names_are_safe():
    assert download_name("Café 1", 'Write "Hi/there"!', ".png") == "Café-1-write-hi-there.png"
    assert download_name("…", "🙂", ".mp4") == "picture-edited.mp4"
