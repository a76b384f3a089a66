"""One step of a visitor's history: the edit that the page asks for, and what it is told of the result."""

import time
from functools import partial
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from engine.editors.registry import DEFAULT
from engine.geometry import Selection
from engine.progress import Progress
from studio import api
from studio.page import previews
from studio.page.filenames import download_name
from studio.page.jobs import MODELS, Job, Json
from studio.page.media_routes import describe
from studio.page.visits import Item, Visit

LONGEST_SIDE_PLAYED_AS_SAVED = 1920


class Order(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    source: str
    instruction: str
    editor: str = DEFAULT
    seed: int = 0
    selection: Selection | None = None
    reference: str | None = None


def submit_step(visit: Visit, order: Order) -> Job:
    """For the page and the API alike. A clip lets other people's work come between its frames."""
    is_clip = not visit.item(order.source).load().is_still
    return visit.submit(MODELS, partial(_run_step, visit, order), divisible=is_clip)


def _run_step(visit: Visit, order: Order, progress: Progress) -> Json:
    start = time.monotonic()
    source = visit.item(order.source)
    result = api.edit(
        source.load(),
        order.instruction,
        order.editor,
        seed=order.seed,
        selection=order.selection,
        reference=None if order.reference is None else visit.item(order.reference).load(),
        progress=progress,
    )
    with visit.new_folder() as folder, visit.new_folder() as region_folder:
        progress.report("Saving")
        # A clip is drawn as it is saved, so everything after this reads the file.
        saved = result.save(folder / download_name(Path(source.name).stem, order.instruction, result.suffix), progress)
        seconds = time.monotonic() - start
        plays_as_saved = not result.media.is_still and max(result.media.size) <= LONGEST_SIDE_PLAYED_AS_SAVED
        edited = Item(folder, source.name, partial(visit.read, saved), saved, saved if plays_as_saved else None)
        frame = int(result.chosen[0].frame) if result.chosen else 0
        spotlight = previews.spotlight(result.region)
        progress.check()  # a cancel that came meanwhile leaves nothing behind
        return {
            "media": describe(visit.add(edited)),
            "region": describe(visit.add(Item(region_folder, source.name, lambda: spotlight))),
            "understood": result.understood,
            "chosen": [
                {"label": chosen.label, "box": [float(edge) for edge in chosen.box], "frame": int(chosen.frame)}
                for chosen in result.chosen
            ],
            "editor": result.provenance.editor,
            "seconds": seconds,
            "frame": frame,
            "wipe": previews.telling_wipe(result.region, frame, bool(result.chosen)),
        }
