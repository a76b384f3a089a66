"""Everything under /studio/. Gradio's own uploads share one cache and go by server path, so the page uses these."""

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from engine.errors import UserError
from studio.page import media_routes, uploads
from studio.page.background import routes as job_routes
from studio.page.compare import routes as compare_routes
from studio.page.edit import routes as edit_routes
from studio.page.failures import explain
from studio.page.shell import STATIC
from studio.page.synthesize import routes as synthesize_routes
from studio.page.visits import Visits

# These reach the workspace, so a public demo has none of them.
WORKSPACE_ROUTERS = [
    job_routes.router,
    uploads.router,
    synthesize_routes.router,
    compare_routes.router,
]


class _FreshFiles(StaticFiles):
    """Browsers ask before reusing these, or an upgraded studio would run last week's scripts."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


def build_backend(visits: Visits, public: bool) -> FastAPI:
    backend = FastAPI(openapi_url=None)
    backend.state.visits = visits
    backend.state.public = public
    backend.include_router(media_routes.router)
    backend.include_router(edit_routes.router)
    for router in [] if public else WORKSPACE_ROUTERS:
        backend.include_router(router, dependencies=[Depends(_refuse_other_sites)])
    backend.mount("/static", _FreshFiles(directory=STATIC))
    for kind in (UserError, RequestValidationError, Exception):
        backend.add_exception_handler(kind, _answer_failure)
    return backend


async def _refuse_other_sites(request: Request) -> None:
    """These routes need no token, and any page in the user's browser can send requests to this machine."""
    if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
        raise UserError("Only the studio’s own page may ask for this.")


def _answer_failure(request: Request, error: Exception) -> JSONResponse:
    failure = explain(error)
    return JSONResponse({"failure": failure}, 500 if failure["kind"] == "fault" else 400)
