"""Adding, browsing, captioning and deleting materials."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field

from engine.errors import UserError
from engine.progress import Progress
from studio.page import previews, uploads
from studio.page.background import BACKGROUND, Run
from studio.page.jobs import Json
from studio.page.media_routes import changing_picture
from studio.page.synthesize.making import MakePairs
from studio.page.synthesize.tasks import UPLOAD, SynthesisTask, active_jobs, finished

if TYPE_CHECKING:
    from synth.materials.library import Library, StoredObject, StoredPhoto

MOST_AT_ONCE = 500
Shelf = Literal["objects", "photos"]

router = APIRouter(prefix="/materials")


class AddStarter(SynthesisTask):
    @property
    def title(self) -> str:
        return "Add the starter materials"

    def carry_out(self, run: Run) -> Json:
        from synth.materials.starter import add_starter

        return {"summary": add_starter(_library(), run.progress).summary}


class AddMaterials(SynthesisTask):
    label: str = Field(max_length=300)  # what was chosen, in words
    coco: str | None = None  # one of the uploaded files
    licence: str = Field("", max_length=300)

    @property
    def title(self) -> str:
        return f"Add {self.label}"

    def carry_out(self, run: Run) -> Json:
        from synth.materials.intake import add_folder

        folder = run.folder / UPLOAD
        if self.coco:
            intake = add_folder(_library(), folder, uploads.inside(folder, self.coco), run.progress, self.licence)
        else:
            with ExitStack() as turn:
                intake = add_folder(_library(), folder, None, _TurnForEachFile(run, turn), self.licence)
        return finished(run, intake.summary, intake.problems)


class _TurnForEachFile(Progress):
    """Shows only the count of files, which is the first stage reported, and lets waiting edits in between files."""

    def __init__(self, run: Run, turn: ExitStack) -> None:
        super().__init__()
        self._run, self._turn, self._counting = run, turn, ""

    def check(self) -> None:
        self._run.progress.check()

    def report(self, stage: str, *details: Any, **named: Any) -> None:
        self.check()
        self._counting = self._counting or stage
        if stage == self._counting:
            self._run.progress.report(stage, *details, **named)
            self._turn.close()
            self._turn.enter_context(self._run.models())


class Caption(BaseModel):
    caption: str | None = None
    name: str | None = None


@router.post("/starter")
def add_the_starter() -> Json:
    return BACKGROUND.start(AddStarter())


@router.post("/uploads/{upload_id}")
def add_uploaded(upload_id: str, task: AddMaterials) -> Json:
    return BACKGROUND.start(task, lambda folder: uploads.hand_over(upload_id, folder / UPLOAD))


@router.get("")
def counts() -> Json:
    library = _library()
    return {"objects": library.browse_objects(limit=0).total, "photos": library.browse_photos(limit=0).total}


@router.get("/{shelf}")
def browse(shelf: Shelf, words: str = "", offset: int = 0, limit: Annotated[int, Query(le=MOST_AT_ONCE)] = 60) -> Json:
    if shelf == "objects":
        objects = _library().browse_objects(words, offset, limit)
        return {"items": list(map(_object, objects.items)), "total": objects.total}
    photos = _library().browse_photos(words, offset, limit)
    return {"items": list(map(_photo, photos.items)), "total": photos.total}


@router.get("/{shelf}/{key}/picture/{side}")
def picture(shelf: Shelf, key: int, side: Annotated[int, Path(ge=16, le=previews.STILL_SIDE)]) -> Response:
    from synth.materials.thumbnails import object_thumbnail, photo_thumbnail

    library = _library()
    if shelf == "objects":
        return changing_picture(object_thumbnail(library, library.stored_object(key), side))
    return changing_picture(photo_thumbnail(library, library.photo(key), side))


@router.patch("/{shelf}/{key}")
def fix_caption(shelf: Shelf, key: int, fixed: Caption) -> Json:
    library = _library()
    if shelf == "objects":
        library.caption_object(key, fixed.name, fixed.caption)
        return _object(library.stored_object(key))
    if fixed.caption is not None:
        library.caption_photo(key, fixed.caption)
    return _photo(library.photo(key))


@router.delete("/{shelf}", status_code=204)
def delete(shelf: Shelf, keys: list[int]) -> None:
    if any(job["task"] == MakePairs.__name__ and job["state"] == "running" for job in active_jobs()):
        raise UserError("Pairs are being made of these materials. Wait for that job, or cancel it.")
    library = _library()
    (library.delete_objects if shelf == "objects" else library.delete_photos)(keys)


def _library() -> "Library":
    from synth.materials.library import Library

    return Library()


def _object(stored: "StoredObject") -> Json:
    size = int(stored.box.width), int(stored.box.height)
    return {"id": stored.id, "name": stored.name, "caption": stored.caption, "size": size, "frames": stored.frames}


def _photo(photo: "StoredPhoto") -> Json:
    return {
        "id": photo.id,
        "name": photo.file_name,
        "caption": photo.caption,
        "size": photo.size,
        "frames": photo.frames,
        "licence": photo.licence,
        "present": sorted(set(photo.present)),
    }
