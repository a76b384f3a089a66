"""What the Edit tab asks of the server."""

from dataclasses import asdict

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from engine.editors import registry
from engine.errors import UserError
from engine.media import read
from engine.progress import Progress
from studio.page import previews
from studio.page.edit import scores
from studio.page.edit.examples import EXAMPLES, find_example
from studio.page.edit.step import Order, submit_step
from studio.page.jobs import DOWNLOADS, Json
from studio.page.media_routes import ThisVisit, open_file, picture_response

router = APIRouter()
router.include_router(scores.router)


@router.get("/examples")
def examples() -> list[Json]:
    return [{"name": name, "instruction": row.instruction, "isClip": row.is_clip} for name, row in EXAMPLES.items()]


@router.get("/examples/{name}/thumbnail")
def example_thumbnail(name: str) -> Response:
    return picture_response(previews.thumbnail(read(find_example(name).path)))


@router.post("/visits/{token}/examples/{name}")
def open_example(visit: ThisVisit, name: str) -> Json:
    path = find_example(name).path
    with visit.new_folder() as folder:
        return open_file(visit, path, folder, name + path.suffix)


@router.get("/editors")
def editors(request: Request) -> Json:
    return {
        "editors": [asdict(listing) for listing in registry.listings()],
        "default": registry.DEFAULT,
        "mayDownload": not request.app.state.public,
    }


@router.post("/visits/{token}/editors/{name}/download")
def download_editor(request: Request, visit: ThisVisit, name: str) -> StreamingResponse:
    if request.app.state.public:
        raise UserError("This demo does not download editors.")

    def work(progress: Progress) -> Json:
        registry.download(name, progress)
        return {}

    return visit.start(DOWNLOADS, work)


@router.post("/visits/{token}/edits")
def edit(visit: ThisVisit, order: Order) -> StreamingResponse:
    return submit_step(visit, order).response()
