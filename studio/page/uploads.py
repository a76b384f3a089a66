"""Many files, with their folders, on their way to a background job. They wait on the workspace's own disk."""

import os
import re
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path

from fastapi import APIRouter, Request
from pydantic import BaseModel, NonNegativeInt
from starlette.requests import ClientDisconnect

from engine import workspace
from engine.errors import UserError
from studio.page.jobs import Json

MOST_FILES = 200_000
SPARE_BYTES = 1 << 30
ABANDONED_SECONDS = 3600

router = APIRouter(prefix="/uploads")


class Extent(BaseModel):
    files: NonNegativeInt
    bytes: NonNegativeInt


@router.post("")
def begin(extent: Extent) -> Json:
    folder = _root() / secrets.token_hex(16)
    _root().mkdir(parents=True, exist_ok=True)
    for other in _root().iterdir():
        with suppress(FileNotFoundError):  # a job took it just now
            if time.time() - other.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(other, ignore_errors=True)
    check_extent(extent.files, extent.bytes)
    folder.mkdir()
    return {"id": folder.name}


@router.post("/{upload_id}/files")
async def receive(request: Request, upload_id: str, name: str) -> Json:
    folder = _folder(upload_id)
    path = inside(folder, name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        os.utime(folder)
    except ClientDisconnect:
        shutil.rmtree(folder, ignore_errors=True)
        raise UserError("The upload was interrupted.") from None
    except OSError as error:
        raise UserError(f"Cannot keep {name}: {error.strerror}.") from error
    return {}


@router.post("/{upload_id}/abandon", status_code=204)
def abandon(upload_id: str) -> None:
    shutil.rmtree(_folder(upload_id), ignore_errors=True)


def hand_over(upload_id: str, destination: Path) -> None:
    _folder(upload_id).rename(destination)


def inside(folder: Path, name: str) -> Path:
    """Names are kept as they are, since manifests and COCO files refer to them."""
    if "\0" in name or folder.resolve() not in (folder / name).resolve().parents:
        raise UserError(f"{name!r} cannot name an uploaded file.")
    return folder / name


def check_extent(files: int, size: int) -> None:
    if files > MOST_FILES:
        raise UserError(f"That is {files:,} files, and the limit is {MOST_FILES:,} at a time.")
    if size + SPARE_BYTES > (free := shutil.disk_usage(workspace.home()).free):
        needed = (size + SPARE_BYTES) / 1e9
        raise UserError(f"This needs {needed:.1f} GB, and the workspace’s disk has {free / 1e9:.1f} GB free.")


def _folder(upload_id: str) -> Path:
    if re.fullmatch(r"[0-9a-f]{32}", upload_id) and (_root() / upload_id).is_dir():
        return _root() / upload_id
    raise UserError("That upload is gone. Choose the files again.")


def _root() -> Path:
    return workspace.home() / "uploads"
