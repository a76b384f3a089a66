import pytest

from tests.compare import fakes


@pytest.fixture
def editors(monkeypatch):
    return fakes.install(monkeypatch)


@pytest.fixture
def cases(tmp_path):
    return fakes.write_cases(tmp_path / "cases")
