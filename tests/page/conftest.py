import shutil
import tempfile

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

from studio.page.backend import build_backend
from studio.page.server import running
from studio.page.visits import Visits
from tests.page.driver import Driver
from tests.page.painter import Painter

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@pytest.fixture(scope="session")
def scratch(tmp_path_factory):
    """Where the shared server keeps its visitors' files."""
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="session")
def url(scratch):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(scratch))
        patch.setenv("DREAMVE_HOME", str(scratch / "workspace"))  # the real one may have users
        with running("127.0.0.1", None) as address:
            patch.undo()
            yield address


@pytest.fixture(scope="module")
def browser(url):
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        executable = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)


@pytest.fixture(scope="module")
def laptop(browser):
    return browser.new_context(viewport={"width": 1100, "height": 720})


@pytest.fixture
def visit(url):
    """Opens the studio. Every test also checks that no script fails or is missing, and no other host is called."""
    pages, errors, requests = [], [], []

    def open_in(context, tab="edit"):
        page = context.new_page()
        pages.append(page)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("response", lambda got: got.status == 404 and "/static/" in got.url and errors.append(got.url))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"{url}?tab={tab}")
        page.locator(".examples button" if tab == "edit" else f"#{tab}-panel .icon:visible").first.wait_for()
        return Driver(page)

    yield open_in
    for page in pages:
        page.close()
    assert errors == []
    assert [address for address in requests if not address.startswith((url, "data:"))] == []


@pytest.fixture
def client():
    visits = Visits()
    yield TestClient(build_backend(visits, public=False))
    visits.close()


@pytest.fixture
def studio(visit, laptop):
    return visit(laptop)


@pytest.fixture
def painter(monkeypatch):
    editor = Painter()
    monkeypatch.setattr("studio.api.find_editor", lambda name: editor)
    return editor
