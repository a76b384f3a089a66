import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """No test sees the real workspace."""
    monkeypatch.setenv("DREAMVE_HOME", str(tmp_path / "workspace"))
    return tmp_path / "workspace"
