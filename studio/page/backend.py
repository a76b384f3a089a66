"""Everything under /studio/. Gradio's own uploads share one cache and go by server path, so the page uses these."""

from fastapi import Depends, FastAPI, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from engine.errors import UserError
from studio.page import login, media_routes, uploads
from studio.page.access import Door, check_access
from studio.page.animate import routes as animate_routes
from studio.page.api import routes as api_routes
from studio.page.background import routes as job_routes
from studio.page.compare import routes as compare_routes
from studio.page.compare.modes import routes as mode_routes
from studio.page.edit import routes as edit_routes
from studio.page.failures import answer
from studio.page.review import insights
from studio.page.review import routes as review_routes
from studio.page.shell import STATIC
from studio.page.synthesize import routes as synthesize_routes
from studio.page.train import routes as train_routes
from studio.page.visits import Visits

PUBLIC_ROUTERS = [login.own, media_routes.router, edit_routes.router, api_routes.router]
# These reach the workspace, so a public demo has none of them.
WORKSPACE_ROUTERS = [
    login.router,
    job_routes.router,
    uploads.router,
    animate_routes.router,
    synthesize_routes.router,
    review_routes.router,
    train_routes.router,
    compare_routes.router,
    mode_routes.router,
    insights.router,
]


class _FreshFiles(StaticFiles):
    """Browsers ask before reusing these, or an upgraded studio would run last week's scripts."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


def build_backend(visits: Visits, public: bool, locked: bool = False) -> FastAPI:
    backend = FastAPI(openapi_url=None, dependencies=[Depends(check_access)])
    backend.state.visits = visits
    backend.state.public = public
    backend.state.door = Door(public, locked)
    for router in PUBLIC_ROUTERS + ([] if public else WORKSPACE_ROUTERS):
        backend.include_router(router)
    backend.mount("/static", _FreshFiles(directory=STATIC))
    for kind in (UserError, RequestValidationError, Exception):
        backend.add_exception_handler(kind, lambda _, error: answer(error))
    return backend
