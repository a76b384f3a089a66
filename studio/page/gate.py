"""What gets past the front door. Gradio serves the page's frame; what its client asks goes to the studio's API."""

import re

from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from engine.errors import UserError
from studio.page.access import Door
from studio.page.failures import Forbidden, LoggedOut, answer
from studio.page.shell import STATIC

# The program's own scripts, styles and fonts, and the call by which Gradio finishes starting.
_PROGRAM = re.compile(
    r"/(studio/static|static|assets|svelte)/.+|/(theme\.css|favicon\.ico|manifest\.json|pwa_icon)"
    r"|/gradio_api/startup-events"
)
_FRAME = ("/", "/config", "/gradio_api/info")
_CLIENT = re.compile(r"/gradio_api(/(?:upload|queue/join|queue/data|cancel|reset|file=.+))|(/login)")
_LOGIN = ("/studio/login", "/studio/logout", "/studio/api/login")
LONGEST_LOGIN = 4096  # bytes


class Gate:
    def __init__(self, app: ASGIApp, door: Door, host: str) -> None:
        self._app, self._door = app, door
        # Without logins, another site's name, pointed at this machine, must not pass for the studio's own.
        self._by_own_names = TrustedHostMiddleware(app, [host, "127.0.0.1", "localhost"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if asked := _CLIENT.fullmatch(scope.get("path", "")):
            scope = {**scope, "path": f"/studio/api{asked[1] or asked[2]}"}
        try:
            handler = self._app if scope["type"] == "lifespan" else self._handler(HTTPConnection(scope))
        except UserError as error:
            handler = answer(error)
        await handler(scope, receive, send)

    def _handler(self, connection: HTTPConnection) -> ASGIApp:
        path, only_reads = connection.scope["path"], connection.scope.get("method") in ("GET", "HEAD")
        if path in _LOGIN:
            if (
                "Transfer-Encoding" in connection.headers
                or int(connection.headers.get("Content-Length", 0)) > LONGEST_LOGIN
            ):
                raise UserError("That name or password is too long.")
        elif not (only_reads and _PROGRAM.fullmatch(path)):
            if not (user := self._door.user_of(connection)):
                if only_reads and path == "/":
                    return _login_page()
                raise LoggedOut
            if not (path.startswith("/studio/") or (only_reads and path in _FRAME)):
                raise Forbidden("The studio does not serve that.")
            # The client's request for the API's description is the only one whose refusal it reads out.
            if "serialize" in connection.query_params and not (user.is_admin or self._door.public):
                raise Forbidden("Only an admin may edit.")
        return self._app if self._door.public or self._door.asks_for_login() else self._by_own_names


def _login_page() -> Response:
    """In the studio's place, so that logging in leads to the address that was asked for."""
    return HTMLResponse((STATIC / "login.html").read_bytes(), 401, {"Cache-Control": "no-store"})
