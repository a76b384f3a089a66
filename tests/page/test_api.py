"""The Gradio API, through the real client."""

import json
import ssl
from concurrent.futures import CancelledError
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError, AuthenticationError

from engine.media import read
from studio.accounts import Role, directory, passwords
from studio.page.jobs import MODELS
from studio.page.server import running
from tests.page.driver import eventually
from tests.page.painter import BLUE, GREY, RED, clip, photo

PASSWORD = "correct horse"
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # plain HTTP: loading them for each request is only slow


@pytest.fixture
def connect(tmp_path, monkeypatch):
    monkeypatch.setattr("gradio_client.client.send_telemetry", lambda **_: None)
    return partial(Client, verbose=False, download_files=tmp_path / "downloads", ssl_verify=NO_CERTIFICATES)


@pytest.fixture
def dog(tmp_path):
    return photo(tmp_path / "my dog.png")


@pytest.fixture
def no_files_stay(scratch):
    def files():
        return set(scratch.glob(".dreamve-*/**/*"))

    before = files()
    yield
    assert eventually(lambda: files() <= before)


class Caller(httpx.Client):
    """The client's requests one by one."""

    def __init__(self, url, session="a-long-secret", name=None):
        super().__init__(base_url=f"{url}gradio_api", verify=NO_CERTIFICATES)
        self.session = session
        if name:
            self.post(f"{url}login", data={"username": name, "password": PASSWORD}).raise_for_status()

    def upload(self, path):
        return self.post("upload", files={"files": (path.name, path.read_bytes())}).json()[0]

    def call(self, ticket, instruction):
        body = {"data": [{"path": ticket}, instruction], "session_hash": self.session}
        return self.post("queue/join", json=body).json()["event_id"]

    def listen(self):
        return self.stream("GET", "queue/data", params={"session_hash": self.session})

    def events(self):
        with self.listen() as response:
            return [json.loads(line[5:]) for line in response.iter_lines() if line]

    def edit(self, ticket, instruction="blue"):
        self.call(ticket, instruction)
        return self.events()[-2]["output"]


def test_the_api_describes_one_endpoint(url, connect):
    client = connect(url)
    described = client.view_api(return_format="dict", print_info=False)
    assert list(described["named_endpoints"]) == ["/edit"] and not described["unnamed_endpoints"]
    shown = str(client)
    assert 'predict(source, instruction, editor, seed, reference, api_name="/edit") -> (result, report)' in shown
    for line in ("source: filepath (required)", "seed: int (not required", "reference: filepath | None"):
        assert line in shown


def test_photos_and_clips_are_edited(url, connect, painter, dog, tmp_path, no_files_stay):
    client = connect(url)
    file, report = client.predict(handle_file(dog), "make the dog blue", api_name="/edit")
    frame = read(file).first()
    assert (Path(file).name, tuple(frame[0, 0]), tuple(frame[0, -1])) == ("my-dog-make-the-dog-blue.png", BLUE, GREY)
    assert (report["understood"], report["editor"]) == (["Do: make the dog blue"], "painter")

    source, reference = clip(tmp_path / "犬.mp4"), handle_file(photo(tmp_path / "hat.jpg", (32, 16)))
    file, report = client.predict(handle_file(source), "red", seed=7, reference=reference, api_name="/edit")
    edited, request = read(file), painter.requests[-1]
    assert (Path(file).name, edited.times, edited.sound is not None) == ("犬-red.mp4", read(source).times, True)
    assert (request.seed, report["seed"], request.reference.size) == (7, 7, (32, 16))


def test_the_editor_is_the_one_named(url, connect, dog):
    client = connect(url)
    assert client.predict(handle_file(dog), "anything", "unchanged")[1]["editor"] == "unchanged"
    with pytest.raises(AppError, match="There is no editor 'magic'"):
        client.predict(handle_file(dog), "anything", "magic")


def test_failures_are_one_clear_line(url, connect, painter, dog, tmp_path, no_files_stay):
    (notes := tmp_path / "notes.png").write_text("not a picture")
    (empty := tmp_path / "empty.png").touch()
    client, file = connect(url), handle_file(dog)
    cases = [
        ((file, "refuse"), "Refused", "There is no <b>unicorn</b> here."),
        ((file, "crash"), "Fault", "Something went wrong (RuntimeError)"),
        ((file, " "), "Error", "Type what to change"),
        ((file, None), "Error", "instruction: Input should be a valid string"),
        ((file, "blue", "auto", -1), "Error", "The seed must be from 0"),
        ((file, "blue", "auto", 0.5), "Error", "seed: Input should be a valid integer"),
        ((handle_file(notes), "blue", "auto", 0, file), "Error", "Cannot read notes.png"),
        ((handle_file(empty), "blue"), "Error", "Cannot read empty.png: it is empty"),
        ((str(dog), "blue", "auto", 0, file), "Error", "Give the source as handle_file(PATH)"),
    ]
    for job, (_, title, message) in zip([client.submit(*case[0]) for case in cases], cases, strict=True):
        error = job.exception(20)
        assert (error.title, error.message[: len(message)]) == (title, message)


def test_no_path_is_read_and_no_url_fetched(url, connect, painter, dog):
    asked = []

    class Site(BaseHTTPRequestHandler):
        def handle(self):
            asked.append(True)

    with HTTPServer(("127.0.0.1", 0), Site) as site:
        Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        with pytest.raises(AppError, match="takes no URL"):
            connect(url).predict(handle_file(f"http://127.0.0.1:{site.server_port}/dog.png"), "blue")
        site.shutdown()
    assert "takes no URL or path" in Caller(url).edit(str(dog))["error"]
    assert not asked and not painter.requests


def test_an_upload_is_one_file_within_the_limit(url, dog, monkeypatch, no_files_stay):
    caller, file = Caller(url), ("files", ("dog.png", dog.read_bytes()))
    for body in ({"files": [file, file]}, {"content": b"dog"}, {"data": {"a": "b"}}, {"json": {}}):
        assert "one file" in caller.post("upload", **body).json()["failure"]["message"]
    monkeypatch.setattr("studio.page.media_routes.MAX_FILE_BYTES", 100)
    assert "over the limit" in caller.post("upload", files=[file]).json()["failure"]["message"]


def test_a_caller_sees_their_place_and_can_cancel(url, connect, painter, dog, no_files_stay):
    client = connect(url)
    running_job = client.submit(handle_file(dog), "dawdle")
    assert eventually(lambda: [unit.desc for unit in running_job.status().progress_data or []] == ["Dawdling"])
    unwanted = client.submit(handle_file(dog), "unwanted")
    assert eventually(lambda: unwanted.status().rank == 1)
    wanted = client.submit(handle_file(dog), "red")
    assert eventually(lambda: wanted.status().rank == 2)
    unwanted.cancel()
    assert eventually(lambda: wanted.status().rank == 1)
    running_job.cancel()
    assert painter.stopped.wait(10)
    assert tuple(read(wanted.result(10)[0]).first()[0, 0]) == RED
    with pytest.raises(CancelledError):
        running_job.result(10)
    assert [request.instruction for request in painter.requests] == ["dawdle", "red"]


def test_hanging_up_cancels(url, painter, dog, no_files_stay):
    caller = Caller(url)
    caller.call(caller.upload(dog), "dawdle")
    with caller.listen():
        assert painter.started.wait(10)
        assert Caller(url).events() == [{"msg": "close_stream"}]  # the stream cannot be taken over
        assert not painter.stopped.is_set()
    assert painter.stopped.wait(10)


def test_a_call_that_nobody_listens_to_is_cancelled(url, painter, dog, monkeypatch, no_files_stay):
    monkeypatch.setattr("studio.page.api.sessions.LISTEN_SECONDS", 0.3)
    caller = Caller(url)
    caller.call(caller.upload(dog), "dawdle")
    assert eventually(lambda: painter.stopped.is_set() or not (painter.started.wait(1) or MODELS.is_busy()))


@pytest.fixture
def team(monkeypatch):
    monkeypatch.setattr(passwords, "COST", (16, 8, 1))
    for name, role in (("ada", Role.ADMIN), ("bob", Role.ADMIN), ("ann", Role.ANNOTATOR)):
        directory().add(name, PASSWORD, role)


def test_logins_and_roles_hold(url, connect, team, painter, dog):
    assert connect(url, auth=("Ada", PASSWORD)).predict(handle_file(dog), "blue")[1]["editor"] == "painter"
    with pytest.raises(AuthenticationError, match="Please login"):
        connect(url)
    with pytest.raises(AuthenticationError, match="Invalid credentials"):
        connect(url, auth=("ada", "a guess"))
    with pytest.raises(ValueError, match="Only an admin may edit"):
        connect(url, auth=("ann", PASSWORD))
    assert Caller(url, name="ann").post("upload").status_code == 403


def test_files_and_calls_are_their_callers_own(url, team, painter, dog, no_files_stay):
    ada, bob = Caller(url, name="ada"), Caller(url, name="bob")
    upload = ada.upload(dog)
    assert "error" in bob.edit(upload) and bob.get(f"file={upload}").status_code == 403
    call = ada.call(upload, "blue")
    bob.post("cancel", json={"event_id": call})
    assert bob.events() == [{"msg": "close_stream"}]
    result = ada.events()[-2]["output"]["data"][0]["path"]
    assert [caller.get(f"file={result}").status_code for caller in (bob, ada, ada)] == [403, 200, 403]
    assert "serves one call" in ada.edit(upload)["error"]


@pytest.mark.filterwarnings("ignore:A page on")
def test_a_public_demo_edits_without_a_login_but_not_for_another_site(url, connect, team, painter, dog):
    with running("127.0.0.1", None, public=True) as demo:
        assert connect(demo).predict(handle_file(dog), "blue")[1]["editor"] == "painter"
        for caller in (Caller(demo), Caller(url, name="ada")):
            for sign in ({"Origin": "http://elsewhere.test"}, {"Sec-Fetch-Site": "cross-site"}):
                for request in ("POST upload", "POST queue/join", "GET queue/data", "POST cancel"):
                    assert caller.request(*request.split(), headers=sign).status_code in (401, 403)
