"""What the page may do with any tab's jobs. Each tab starts its own."""

import os

from fastapi import APIRouter

from studio.page.background.runner import BACKGROUND
from studio.page.background.tasks import LOG
from studio.page.jobs import Json

LOG_TAIL_BYTES = 100_000

router = APIRouter(prefix="/jobs")


@router.get("")
def jobs(tab: str) -> list[Json]:
    return BACKGROUND.of_tab(tab)


@router.get("/{job_id}/log")
def log(job_id: str) -> list[str]:
    path = BACKGROUND.folder(job_id) / LOG
    if not path.exists():
        return []
    with path.open("rb") as file:
        start = file.seek(max(file.seek(0, os.SEEK_END) - LOG_TAIL_BYTES, 0))
        lines = file.read().decode(errors="replace").splitlines()
    return ["…", *lines[1:]] if start else lines


@router.post("/{job_id}/cancel", status_code=204)
def cancel(job_id: str) -> None:
    BACKGROUND.cancel(job_id)


@router.post("/{job_id}/resume")
def resume(job_id: str) -> Json:
    return BACKGROUND.resume(job_id)


@router.delete("/{job_id}", status_code=204)
def remove(job_id: str) -> None:
    BACKGROUND.remove(job_id)
