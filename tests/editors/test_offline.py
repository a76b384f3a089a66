"""Without a network, and without HF_HUB_OFFLINE. The hub's address is a socket that refuses, or never answers."""

import socket
from types import SimpleNamespace

import pytest
from huggingface_hub import constants
from skimage import data

from engine.editors import registry
from engine.errors import ModelUnavailable
from engine.media import Media
from engine.models import hub, loader
from engine.progress import Progress
from studio import api

PHOTO = Media.of([data.chelsea()[::2, ::2]])


@pytest.fixture
def dead_end(monkeypatch):
    with socket.socket() as end:
        end.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{end.getsockname()[1]}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.1)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield end


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(loader, "_small", {})


@pytest.fixture
def used_once():
    return api.edit(PHOTO, "make the cat blue")


def test_what_was_used_once_loads_without_a_request(used_once, dead_end, monkeypatch):
    dead_end.listen()
    dead_end.setblocking(False)
    monkeypatch.setattr(loader, "_small", {})
    assert api.edit(Media.of([PHOTO.first()[:, ::-1]]), "make the cat red").understood
    assert len(loader._small) >= 3
    with pytest.raises(BlockingIOError):
        dead_end.accept()


@pytest.mark.parametrize("is_silent", [False, True])
def test_a_missing_model_is_named_without_retries(dead_end, empty_cache, is_silent, monkeypatch):
    clock = SimpleNamespace(sleep=lambda _: pytest.fail("it waited to try again"))
    monkeypatch.setattr("huggingface_hub.utils._http.time", clock)
    if is_silent:
        dead_end.listen()
    with pytest.raises(ModelUnavailable, match=r"out of reach.*`dreamve download`") as missing:
        api.edit(PHOTO, "paint the cat purple")
    assert hub.model_name("text_embedder") in str(missing.value)
    with pytest.raises(ModelUnavailable, match=r"instruct-pix2pix could not be downloaded \(Hugging Face is out"):
        registry.download("instruct-pix2pix", Progress())
