"""What the Compare tab asks of the server."""

import shutil
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, Query
from fastapi.responses import FileResponse, StreamingResponse

from engine.errors import UserError
from engine.media import read
from engine.progress import Progress
from eval.compare import tables, votes
from eval.compare.archive import Archive
from eval.compare.comparison import Comparison, Order, recent
from studio.page import uploads
from studio.page.background import BACKGROUND
from studio.page.compare import showing
from studio.page.compare.report import write_report
from studio.page.compare.tasks import INPUTS, RESULTS, Compare
from studio.page.filenames import download_name
from studio.page.jobs import Json, Lane
from studio.page.media_routes import UNCHANGING, ThisVisit
from studio.page.review.finding import store
from studio.page.visits import Item

LISTED = 200
MOST_ROWS = 50
SIDE, LARGE_SIDE = 768, 2048
EXPORTS = Lane("comparison exports", workers=1)

router = APIRouter(prefix="/compare")


def _finished(comparison_id: str) -> Comparison:
    comparison = Comparison(Archive(), comparison_id)
    if not comparison.summary:
        raise UserError("That comparison has not run to its end. Resume it, or start it again: its edits are kept.")
    return comparison


Finished = Annotated[Comparison, Depends(_finished)]


@router.get("/datasets")
def datasets() -> list[Json]:
    return [{"name": dataset.name, "pairs": dataset.count()} for dataset in store().datasets()]


@router.post("/visits/{token}/comparisons")
def start(visit: ThisVisit, task: Compare) -> Json:
    if not task.label.strip():
        raise UserError('Type what to change, such as "make the dog blue".')
    if not (task.editors or task.folders or task.kept):
        raise UserError("Choose at least one editor, or add a folder of results.")

    def prepare(job: Path) -> None:
        inputs = job / INPUTS
        inputs.mkdir()
        if task.origin == "picture" and (picture := visit.item(task.cases).load().origin):
            (inputs / "cases").mkdir()
            shutil.copy(picture, inputs / "cases")
        if task.origin == "files":
            uploads.hand_over(task.cases, inputs / "cases")
        for at, folder in enumerate(task.folders):
            uploads.hand_over(folder.upload, inputs / RESULTS.format(at))

    return BACKGROUND.start(task, prepare)


@router.get("/comparisons")
def comparisons() -> list[Json]:
    def cover(comparison: Comparison) -> str:
        return next((case.source for case in comparison.page("spread", 0, 5) if case.source), "")

    return [showing.listing(found) | {"cover": cover(found)} for found in recent(Archive(), LISTED)]


@router.get("/comparisons/{comparison_id}")
def overview(comparison: Finished) -> Json:
    return showing.overview(comparison)


@router.delete("/comparisons/{comparison_id}", status_code=204)
def delete(comparison_id: str) -> None:
    Archive().delete(comparison_id)


@router.get("/comparisons/{comparison_id}/cases")
def cases(
    comparison: Finished,
    order: Order,
    start: Annotated[int, Query(ge=0, lt=2**31)],
    count: Annotated[int, Query(ge=1, le=MOST_ROWS)],
    kind: str | None = None,
) -> list[Json]:
    return [showing.row_of(comparison, case) for case in comparison.page(order, start, count, kind)]


@router.get("/files/{digest}")
def file(digest: str, large: bool = False) -> FileResponse:
    return _sent(showing.preview(Archive(), digest, LARGE_SIDE if large else SIDE))


@router.get("/files/{digest}/cover")
def cover(digest: str) -> FileResponse:
    return _sent(showing.preview(Archive(), digest, SIDE // 2, first_frame=True))


def _sent(path: Path) -> FileResponse:
    return FileResponse(path, media_type=showing.MEDIA_TYPES[path.suffix], headers=UNCHANGING)


@router.post("/comparisons/{comparison_id}/ballots")
def ballot(comparison: Finished, voter: Annotated[str, Body(embed=True, max_length=100)]) -> Json:
    """Nothing here, not even a file's digest, tells the methods."""
    found, answer = votes.next_ballot(comparison, voter), {"ranking": votes.ranking(comparison)}
    if found is None:
        return answer | {"token": None}
    case, sides = found.case, {"source": found.case.source, "left": found.left, "right": found.right}
    clips = {side: (showing.file_of(comparison.archive, digest) or {}).get("isClip") for side, digest in sides.items()}
    aspect = (case.width or 1) / (case.height or 1)
    return answer | {"token": found.token, "instruction": case.instruction, "aspect": aspect, "isClip": clips}


@router.get("/comparisons/{comparison_id}/ballots/{token}/{side}")
def ballot_file(
    comparison: Finished, token: str, side: Literal["source", "left", "right"], large: bool = False
) -> FileResponse:
    found = votes.find_ballot(comparison, token)
    return file(found.case.source if side == "source" else getattr(found, side), large)


@router.post("/comparisons/{comparison_id}/ballots/{token}")
def vote(comparison: Finished, token: str, choice: Annotated[votes.Choice, Body(embed=True)]) -> Json:
    left, right = votes.cast(comparison, token, choice)
    return {"left": left, "right": right}


@router.post("/visits/{token}/comparisons/{comparison_id}/exports/{name}")
def export(
    visit: ThisVisit,
    comparison: Finished,
    name: Literal["report.html", "table.csv", "scores.csv", "table.tex", "reel.mp4"],
) -> StreamingResponse:
    def work(progress: Progress) -> Json:
        with visit.new_folder() as folder:
            path = folder / download_name(comparison.title, Path(name).stem, Path(name).suffix)
            if name == "report.html":
                write_report(comparison, path, progress)
            elif name == "reel.mp4":
                from eval.compare.reel import write_reel  # moviepy is slow to import

                write_reel(comparison, path, progress)
            else:
                tables.WRITERS[name](comparison, path)
            return {"id": visit.add(Item(folder, name, partial(read, path), download=path)).id}

    return visit.start(EXPORTS, work)
