import re
import time

import httpx
import pytest
from fastapi import APIRouter
from fastapi.routing import APIRoute, iter_route_contexts
from fastapi.testclient import TestClient
from gradio.routes import App
from playwright.sync_api import expect
from typer.testing import CliRunner

from engine.errors import UserError
from studio.accounts import Role, directory, passwords
from studio.cli import app
from studio.page import backend, login, shell
from studio.page.access import ForAnnotators, ForAnyone
from studio.page.server import running
from studio.page.visits import Visits

PASSWORD = "correct horse"


@pytest.fixture(autouse=True)
def cheap_hashes(monkeypatch):
    monkeypatch.setattr(passwords, "COST", (16, 8, 1))
    login._guesses.clear()


@pytest.fixture
def team():
    directory().add("ada", PASSWORD, Role.ADMIN)
    directory().add("ann", PASSWORD, Role.ANNOTATOR)


def client(url, name=None, password=PASSWORD):
    session = httpx.Client(base_url=url, verify=False)  # plain HTTP: loading certificates is only slow
    if name:
        session.post("studio/login", json={"name": name, "password": password}).raise_for_status()
    return session


def users(*arguments, typed=None):
    return CliRunner().invoke(app, ["users", *arguments], input=typed, catch_exceptions=False).output


def routes_of(application):
    """Each route with each of its methods, and an address that reaches it."""
    for route in iter_route_contexts(application.routes):
        for method in route.methods or ["GET"]:
            yield route.original_route, method, re.sub(r"\{.*?\}", "1", route.path)


def test_every_route_is_for_admins_unless_it_says_otherwise(url, team):
    nobody, annotator = client(url), client(url, "ann")
    opened = []
    for route, method, path in routes_of(backend.build_backend(None, public=False)):
        if path == "/static":
            continue
        assert isinstance(route, APIRoute), f"{path} is mounted, which passes the check by"
        if isinstance(route, ForAnyone):
            assert path in ("/login", "/logout", "/api/login")
            continue
        assert nobody.request(method, f"studio{path}").status_code == 401, (method, path)
        if isinstance(route, ForAnnotators):
            opened.append((method, path))
        else:
            assert annotator.request(method, f"studio{path}").status_code == 403, (method, path)
    assert ("GET", "/me") in opened
    assert all(path == "/me" or path.startswith("/review/") for _, path in opened)
    assert not [path for method, path in opened if method == "DELETE" or re.search("insights|starter|rules", path)]
    assert client(url, "ada").get("studio/synthesize/datasets").json() == []


def test_an_open_router_does_not_open_those_it_includes(team, monkeypatch):
    outer, inner = APIRouter(route_class=ForAnnotators), APIRouter()
    outer.get("/outer")(lambda: 1)
    inner.get("/inner")(lambda: 2)
    outer.include_router(inner)
    monkeypatch.setattr(backend, "WORKSPACE_ROUTERS", [login.router, outer])
    session = TestClient(backend.build_backend(None, public=False))
    assert session.get("/outer").status_code == 401
    session.post("/login", json={"name": "ann", "password": PASSWORD})
    assert [session.get(path).status_code for path in ("/outer", "/inner")] == [200, 403]


def test_of_gradios_addresses_only_the_frame_and_the_clients_are_served(url, team):
    nobody, admin = client(url), client(url, "ada")
    served = {nobody: set(), admin: set()}
    for _, method, path in routes_of(App.create_app(shell.build_page())):
        for session, paths in served.items():
            if session.request(method, path).status_code not in (401, 403):
                paths.add(path)
    program = {"/static/1", "/assets/1", "/svelte/1", "/theme.css", "/favicon.ico", "/manifest.json", "/pwa_icon"}
    assert served[nobody] == program | {"/gradio_api/startup-events"}
    api = {f"/gradio_api/{path}" for path in ("upload", "queue/join", "queue/data", "cancel", "reset")}
    assert served[admin] - served[nobody] == {"/", "/config", "/gradio_api/info"} | api


def test_the_workspace_is_not_served(url, team, workspace):
    (workspace / "settings.toml").write_text("# private")
    for file in (workspace / "settings.toml", workspace / "accounts" / "accounts.sqlite"):
        escape = "..%2F" * 12 + str(file).replace("/", "%2F")
        for path in (f"gradio_api/file={file}", f"studio/static/{escape}", f"static/{escape}", f"assets/{escape}"):
            assert client(url, "ada").get(path).status_code in (403, 404), path


def test_users_are_managed_under_a_running_studio(url, workspace):
    assert client(url).get("studio/me").json() | {"tabs": 0} == {
        "name": "local",
        "isAdmin": True,
        "isLoggedIn": False,
        "tabs": 0,
    }
    assert "no admin" in users("add", " Zoë ", typed="cafe\u0301 crème \r\n")
    users("add", "ada", "--admin", typed=PASSWORD)
    assert users("list").split() == ["admin", "ada", "annotator", "zoë"]
    assert client(url).get("studio/me").status_code == 401

    session = client(url, "ZOË", "café crème")
    assert session.get("studio/me").json()["tabs"] == ["review"]
    users("role", "zoë", "admin")
    assert session.get("studio/me").json()["tabs"] == shell.TABS
    users("password", "zoë", typed="another one\n")
    assert session.get("studio/me").status_code == 401

    session = client(url, "zoë", "another one")
    kept = b"".join(path.read_bytes() for path in (workspace / "accounts").iterdir())
    assert not any(secret.encode() in kept for secret in (PASSWORD, "another one", *session.cookies.values()))
    assert (workspace / "accounts").stat().st_mode & 0o077 == 0
    users("remove", "zoë")
    users("add", "zoë", typed="another one\n")
    assert session.get("studio/me").status_code == 401


@pytest.mark.parametrize(
    ("arguments", "typed", "message"),
    [
        (["add", "ANN"], PASSWORD, "already a user"),
        (["add", "two words"], PASSWORD, "letters and digits"),
        (["add", "bob"], "short", "8 to 256"),
        (["add", "bob"], "", "8 to 256"),
        (["add", "bob"], PASSWORD.encode("utf-16"), "UTF-8"),
        (["password", "bob"], PASSWORD, "no user named"),
        (["remove", "bob"], None, "no user named"),
    ],
)
def test_mistakes_change_nothing(team, arguments, typed, message):
    with pytest.raises(UserError, match=message):
        users(*arguments, typed=typed)
    assert [user.name for user in directory().users()] == ["ada", "ann"]


def test_a_session_ends_on_logging_out_and_with_age(url, team, monkeypatch):
    session, old = client(url, "ann"), directory().log_in("ann", PASSWORD)
    cookies = dict(session.cookies)
    session.post("studio/logout")
    session.cookies = cookies
    assert session.get("studio/me").status_code == 401
    assert directory().holder_of(old).name == "ann"
    later = time.time() + 31 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert directory().holder_of(old) is None


def test_wrong_passwords_tell_nothing_and_are_slowed(url, team):
    session = client(url)

    def answer(name, password):
        return session.post("studio/login", json={"name": name, "password": password}).json()["failure"]["message"]

    assert answer("nobody", PASSWORD) == answer("ann", "") == "That name or password is wrong."
    assert "too long" in answer("ann", "x" * 5000)
    for _ in range(login.MOST_GUESSES - 1):
        answer("Ann", "a guess")
    assert answer("ann", PASSWORD).startswith("Too many")
    cookie = session.post("studio/login", json={"name": "ada", "password": PASSWORD}).headers["Set-Cookie"]
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))


@pytest.mark.filterwarnings("ignore:A page on")
def test_with_logins_it_answers_to_any_name_but_only_for_its_own_page(url, team):
    session, named = client(url, "ada"), {"Host": "studio.test"}
    named["Cookie"] = "; ".join(map("=".join, session.cookies.items()))
    assert session.post("studio/visits", headers=named | {"Origin": "http://studio.test"}).status_code == 200
    assert session.post("studio/visits", headers=named | {"Origin": "http://studio.test:81"}).is_client_error


def test_removing_the_last_user_does_not_open_a_running_studio(team, monkeypatch):
    monkeypatch.setattr("studio.page.server._is_loopback", lambda host: False)
    with running("127.0.0.1", None) as url:
        for name in ("ada", "ann"):
            directory().remove(name)
        assert client(url).get("studio/me").status_code == 401


def test_a_public_demo_only_edits_whoever_the_workspace_knows(team):
    visits = Visits()
    demo = backend.build_backend(visits, public=True)
    served = {path.split("/")[1] for *_, path in routes_of(demo)}
    assert served == {"me", "visits", "examples", "editors", "api", "static"}
    assert TestClient(demo).get("/me").json()["tabs"] == ["edit"]
    visits.close()


def test_logging_in_and_out_in_the_browser(url, browser, team):
    page = browser.new_context().new_page()

    def log_in(name, password):
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(password)
        page.keyboard.press("Enter")

    page.goto(f"{url}?tab=compare")
    log_in("ann", "not this")
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    log_in("ann", PASSWORD)
    expect(page.locator(".account")).to_contain_text("ann annotator")
    expect(page.locator("[role=tabpanel]")).to_have_id("review-panel")
    page.get_by_role("button", name="Log out").click()
    log_in("ada", PASSWORD)
    expect(page.get_by_role("tab", name="Compare")).to_have_attribute("aria-selected", "true")
    directory().set_password("ada", "a new password")
    page.get_by_role("tab", name="Synthesize").dispatch_event("click")  # a poll may have found out already
    page.get_by_role("alertdialog", name="You are logged out").get_by_role("button").click()
    expect(page.get_by_label("Password")).to_be_visible()
    page.context.close()
