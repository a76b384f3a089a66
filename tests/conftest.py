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
