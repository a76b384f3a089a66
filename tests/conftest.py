import gc
from functools import cache

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """No test sees the real workspace."""
    monkeypatch.setenv("DREAMVE_HOME", str(tmp_path / "workspace"))
    return tmp_path / "workspace"


@pytest.fixture
def library(tmp_path):
    """The workspace's material library, holding a few drawn photos."""
    from engine.progress import Progress
    from synth.materials.intake import add_folder
    from synth.materials.library import Library
    from tests.samples import coco_folder

    library = Library()
    add_folder(library, tmp_path / "photos", coco_folder(tmp_path / "photos"), Progress())
    return library


@pytest.fixture(scope="session")
def tiny_generator(tmp_path_factory):
    """The folder of a tiny "wan", "wan-5b", "hunyuan" or "flux" pipeline. It is shared, so leave it unchanged."""
    from tests.diffusion.tiny import save_tiny

    return cache(lambda name: save_tiny(name, tmp_path_factory.mktemp(name)))


@pytest.fixture
def fp32(workspace):
    workspace.mkdir(exist_ok=True)
    (workspace / "settings.toml").write_text('precision = "fp32"\n')


def pytest_collection_finish():
    """Unloading a model collects garbage, which would walk all that the imports have made each time."""
    gc.freeze()


@pytest.fixture(autouse=True)
def frozen_imports(monkeypatch):
    """The command line's own way with the collector would thaw them."""
    monkeypatch.setattr("studio.cli.spare_start_and_exit", lambda: None)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA GPU")
