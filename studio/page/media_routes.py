"""The routes that every tab shares: visits, uploads, previews and downloads."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import FileResponse, StreamingResponse
from starlette.requests import ClientDisconnect

from engine.errors import UserError
from engine.media import Frame, Media
from engine.media.faults import MAX_FILE_BYTES, check_bytes, reading
from engine.progress import Progress
from studio.page import previews
from studio.page.access import person_of
from studio.page.filenames import upload_name
from studio.page.jobs import PLAYBACK, Json
from studio.page.visits import Item, Visit

UNCHANGING = {"Cache-Control": "private, max-age=3600, immutable"}

router = APIRouter(prefix="/visits")


async def _visit(request: Request, token: str) -> Visit:
    return request.app.state.visits.find(token)


ThisVisit = Annotated[Visit, Depends(_visit)]


def describe(item: Item) -> Json:
    """What the viewer needs to show an item."""
    media = item.load()
    return {
        "id": item.id,
        "name": item.name,
        "width": media.size[0],
        "height": media.size[1],
        **timing(media),
        "hasSound": media.sound is not None,
        "quickToPlay": item.playback is not None or previews.is_quick_to_play(media),
        "downloadName": item.download and item.download.name,
    }


def timing(media: Media) -> Json:
    times = [round(float(time - media.times[0]), 6) for time in media.times]
    return {"times": times, "duration": float(media.duration)}


def open_file(visit: Visit, path: Path, folder: Path, name: str) -> Json:
    visit.read(path)  # what cannot be read does not become an item
    return describe(visit.add(Item(folder, name, partial(visit.read, path))))


@router.post("")
def begin(request: Request) -> Json:
    return {"token": request.app.state.visits.begin(person_of(request)), "largestUpload": MAX_FILE_BYTES}


@router.post("/{token}/stay", status_code=204)
def stay(visit: ThisVisit) -> None:
    """Finding the visit is what keeps it alive."""


@router.post("/{token}/leave", status_code=204)
def leave(request: Request, token: str) -> None:
    request.app.state.visits.end(token)


@router.post("/{token}/media")
async def upload(request: Request, visit: ThisVisit, name: str) -> Json:
    with visit.new_folder() as folder:
        path = folder / "upload" / upload_name(name)
        with keeping(path.name):
            path.parent.mkdir()
            with path.open("wb") as file:
                await receive(request, file.write, path.name)
        return await asyncio.to_thread(open_file, visit, path, folder, path.name)


async def receive(request: Request, write: Callable[[bytes], object], name: str) -> None:
    """Pass on a request's body, up to the limit on a file's size."""
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        with reading(Path(name)):
            check_bytes(size, MAX_FILE_BYTES)
        write(chunk)


@contextmanager
def keeping(name: str) -> Iterator[None]:
    try:
        yield
    except ClientDisconnect:
        raise UserError("The upload was interrupted.") from None
    except OSError as error:
        raise UserError(f"Cannot keep {name}: {error.strerror}.") from error


@router.delete("/{token}/media/{item_id}", status_code=204)
def discard(visit: ThisVisit, item_id: str) -> None:
    visit.discard(item_id)


@router.get("/{token}/media/{item_id}/frames/{index}")
def frame(visit: ThisVisit, item_id: str, index: int) -> Response:
    media = visit.item(item_id).load()
    if not 0 <= index < len(media):
        raise UserError(f"There is no frame {index}.")
    return picture_response(previews.frame(media, index))


@router.get("/{token}/media/{item_id}/thumbnail")
def thumbnail(visit: ThisVisit, item_id: str) -> Response:
    return picture_response(previews.thumbnail(visit.item(item_id).load()))


def picture_response(picture: previews.Picture) -> Response:
    return Response(picture.content, media_type=picture.media_type, headers=UNCHANGING)


def changing_picture(pixels: Frame) -> Response:
    """For an address that means another picture in another workspace."""
    picture = previews.encoded(pixels)
    return Response(picture.content, media_type=picture.media_type, headers={"Cache-Control": "no-cache"})


@router.post("/{token}/media/{item_id}/playback")
def prepare_playback(visit: ThisVisit, item_id: str) -> StreamingResponse:
    item = visit.item(item_id)

    def work(progress: Progress) -> Json:
        item.playback = item.playback or previews.playable(item.load(), item.folder, progress)
        return {}

    return visit.start(PLAYBACK, work)


@router.get("/{token}/media/{item_id}/playback")
def playback(visit: ThisVisit, item_id: str) -> FileResponse:
    if path := visit.item(item_id).playback:
        return FileResponse(path, headers=UNCHANGING)
    raise UserError("This clip is not ready to play.")


@router.get("/{token}/media/{item_id}/download")
def download(visit: ThisVisit, item_id: str) -> FileResponse:
    if path := visit.item(item_id).download:
        return FileResponse(path, filename=path.name)
    raise UserError("Only a result can be downloaded.")
