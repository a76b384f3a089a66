"""The requests that `gradio_client` makes. The gate brings them here from /gradio_api/."""

from collections.abc import AsyncIterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from fastapi.responses import FileResponse, StreamingResponse
from pydantic import BaseModel, Field
from python_multipart import create_form_parser
from python_multipart.multipart import File
from starlette.background import BackgroundTask

from engine.errors import UserError
from studio.page.access import ThisUser, person_of
from studio.page.api.endpoint import Arguments
from studio.page.api.sessions import Session, event
from studio.page.api.tickets import Tickets
from studio.page.failures import Forbidden
from studio.page.filenames import upload_name
from studio.page.jobs import UNBUFFERED, Json
from studio.page.media_routes import keeping, receive
from studio.page.rota import Asker

router = APIRouter(prefix="/api")
_sessions: dict[tuple[str, str], Session] = {}  # by user, and by the secret that the client chose


class Call(BaseModel):
    data: list[Any] = Field(max_length=len(Arguments._fields))
    session_hash: str = Field(min_length=8, max_length=128)


class Cancellation(BaseModel):
    event_id: str | None = None  # None during the upload; the client then asks again, as a reset


async def _tickets(request: Request, user: ThisUser) -> Tickets:
    return Tickets(request.app.state.visits, user)


OwnTickets = Annotated[Tickets, Depends(_tickets)]


@router.post("/upload")
async def upload(request: Request, tickets: OwnTickets) -> list[str]:
    with tickets.visits.brief() as visit, visit.new_folder() as folder, keeping("the upload"):
        return [tickets.issue(await _receive_form(request, folder))]


async def _receive_form(request: Request, folder: Path) -> Path:
    """Straight to the disk, where `request.form` would keep a second copy and know no limit."""
    files: list[File] = []
    one_file = UserError("An upload is a multipart form with one file.")

    def keep(file: File) -> None:
        if files:
            raise one_file
        if file.in_memory:
            file.flush_to_disk()
        files.append(file)

    options = {"UPLOAD_DIR": str(folder), "UPLOAD_DELETE_TMP": False, "MAX_FIELDS": 0}
    try:
        parser = create_form_parser({"Content-Type": request.headers["Content-Type"].encode()}, None, keep, options)
        await receive(request, parser.write, "the upload")
        [file] = files
    except UserError:
        raise
    except (KeyError, ValueError):
        raise one_file from None
    file.close()
    name = upload_name((file.file_name or b"").decode(errors="replace"))
    return Path(file.file_object.name).rename(folder / name)


@router.post("/queue/join")
async def join(request: Request, tickets: OwnTickets, call: Call) -> Json:
    key = tickets.user.name, call.session_hash
    if key not in _sessions:
        _sessions[key] = Session(Asker(person_of(request), call.session_hash), tickets, lambda: _sessions.pop(key))
    return {"event_id": _sessions[key].call(Arguments(*call.data))}


@router.get("/queue/data")
async def listen(user: ThisUser, session_hash: str) -> StreamingResponse:
    async def events() -> AsyncIterator[str]:
        if session := _sessions.get((user.name, session_hash)):
            async for line in session.events():
                yield line
        yield event({"msg": "close_stream"})

    return StreamingResponse(events(), media_type="text/event-stream", headers=UNBUFFERED)


@router.post("/cancel")
@router.post("/reset")
async def cancel(user: ThisUser, cancellation: Cancellation) -> Json:
    for (name, _), session in _sessions.items():
        if name == user.name and cancellation.event_id:
            session.cancel(cancellation.event_id)
    return {"success": True}


@router.get("/file={ticket:path}")
async def download(tickets: OwnTickets, ticket: str) -> FileResponse:
    with ExitStack() as stack:
        file = tickets.redeem(ticket, stack.enter_context(tickets.visits.brief()))
        if file is None:
            raise Forbidden("That is no result of yours, or it has been fetched already.")
        return FileResponse(file, filename=file.name, background=BackgroundTask(stack.pop_all().close))
