"""A row of the table, as an editor."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from engine.editors import windows
from engine.editors.base import Provenance, Request, Result
from engine.editors.published import pipeline
from engine.editors.published.table import PUBLISHED, Published
from engine.editors.redrawing import redrawn, within_memory
from engine.errors import Refusal
from engine.media import Frame, Media
from engine.media.canvas import Canvas
from engine.models import pipelines
from engine.progress import Progress


@dataclass(frozen=True)
class PublishedEditor:
    """Redraws the whole frame. For a selection, call it through `engine.editors.crop.edit_selection`."""

    row: Published

    def edit(self, request: Request, progress: Progress) -> Result:
        self._refuse_what_it_cannot_do(request)
        folder = pipelines.require_folder(self.row)
        return within_memory(self.row.name, request.media, lambda: self._edit(request, folder, progress))

    def _refuse_what_it_cannot_do(self, request: Request) -> None:
        if not request.media.is_still and not self.row.clips:
            others = " or ".join(row.name for row in PUBLISHED.values() if row.clips)
            raise Refusal(f"{self.row.name} edits photos only. For a clip, use layers or {others}.")
        if request.reference is not None and not self.row.takes_reference:
            others = " or ".join(row.name for row in PUBLISHED.values() if row.takes_reference)
            raise Refusal(
                f"{self.row.name} cannot use a reference picture. Leave it out, or use layers or, on a photo, {others}."
            )

    def _edit(self, request: Request, folder: Path, progress: Progress) -> Result:
        row, source = self.row, request.media
        progress.report(f"Loading {row.name}")
        loaded = pipeline.load(row, folder)

        canvas = self._canvas(source)
        reference = None
        if request.reference is not None:
            reference = self._canvas(request.reference).place(request.reference.first())
        plan = windows.plan(len(source), row.window, row.overlap)

        def edit_window(frames: list[Frame], on_step: Callable[[], None]) -> list[Frame]:
            return loaded.edit(frames, request.instruction, reference, request.seed, on_step)

        media, region = redrawn(source, canvas, plan, row.steps, edit_window, progress)
        settings = {"steps": row.steps, "guidance": row.guidance, **row.arguments}
        settings |= {"size": canvas.size, "offload": loaded.offload.value}
        return Result(media, region, Provenance(row.name, (pipelines.location(row),), request.seed, settings))

    def _canvas(self, media: Media) -> Canvas:
        return Canvas.fit(media.size, self.row.area, self.row.multiple)
