"""Who is asking, and whether they may. A route is for admins unless its router says otherwise."""

import hashlib
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends
from fastapi.routing import APIRoute
from starlette.requests import HTTPConnection

from engine import workspace
from studio.accounts import Role, User, directory
from studio.page.failures import Forbidden, LoggedOut

LOCAL = User("local", Role.ADMIN)  # whoever works alone, without logins
VISITOR = User("visitor", Role.ANNOTATOR)  # of a public demo


class ForAnnotators(APIRoute):
    """`APIRouter(route_class=ForAnnotators)` opens a router's own routes to annotators, and none that it includes."""


class ForAnyone(APIRoute):
    """Needs no login."""


class Door:
    """Tells who a request is from. Logins apply as soon as the workspace has a user, and always if `locked`."""

    def __init__(self, public: bool, locked: bool = False) -> None:
        self.public, self._locked = public, locked

    def asks_for_login(self) -> bool:
        return not self.public and (self._locked or directory().has_users())

    def user_of(self, connection: HTTPConnection) -> User | None:
        if self.asks_for_login():
            return directory().holder_of(session_of(connection))
        return VISITOR if self.public else LOCAL


def cookie_name() -> str:
    """Browsers do not keep cookies apart by port, and one machine may run several studios."""
    return f"dreamve-{hashlib.sha256(bytes(workspace.home().absolute())).hexdigest()[:8]}"


def session_of(connection: HTTPConnection) -> str:
    return connection.cookies.get(cookie_name(), "")


async def _this_user(connection: HTTPConnection) -> User:
    if user := connection.app.state.door.user_of(connection):
        return user
    raise LoggedOut


ThisUser = Annotated[User, Depends(_this_user)]


def person_of(connection: HTTPConnection) -> str:
    """Who takes one turn in the queue, however many pages they open."""
    door = connection.app.state.door
    if door.asks_for_login() and (user := door.user_of(connection)):
        return user.name
    return connection.client.host if connection.client else ""


async def check_access(connection: HTTPConnection) -> None:
    """Runs ahead of every route. A public demo has only those that are for everyone."""
    if _is_from_another_site(connection):
        raise Forbidden("Only the studio’s own page may ask for this.")
    route = connection.scope["route"]
    if isinstance(route, ForAnyone) or connection.app.state.door.public:
        return
    if not ((await _this_user(connection)).is_admin or isinstance(route, ForAnnotators)):
        raise Forbidden("Only an admin may do that.")


def _is_from_another_site(connection: HTTPConnection) -> bool:
    """Any page in the user's browser can send requests here. Over plain HTTP, only `Origin` tells."""
    headers = connection.headers
    if site := headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    return "Origin" in headers and urlsplit(headers["Origin"]).netloc != headers.get("Host")
