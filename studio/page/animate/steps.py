"""From a picture to a goal, and from a goal to a clip. The page holds each by an id, so nothing is made twice."""

import time
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from engine.animation.modes import PARTIAL
from engine.animation.support import Route
from engine.errors import UserError
from engine.media import Media, write
from engine.progress import Progress
from studio import animation
from studio.animation import AUTO, Goal, Phrases, Sampling
from studio.page import previews
from studio.page.animate.choices import EditorName, GeneratorName
from studio.page.filenames import download_name
from studio.page.jobs import Json
from studio.page.media_routes import describe
from studio.page.visits import Item, Visit
from synth import world


class GoalOrder(BaseModel):
    picture: str
    prompt: str
    object: str = ""  # these two correct the prompt's phrases
    edit: str = ""
    editor: EditorName = AUTO
    endpoint: str | None = None  # an upload, in the editor's place
    route: Route | None = None
    seed: int = 0


class ClipOrder(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    goal: str
    mode: str = PARTIAL.name
    generator: GeneratorName = AUTO
    seed: int = 0
    sampling: Sampling = Sampling()


@dataclass(kw_only=True)
class _Picture(Item):
    pixels: Media  # `load` gives it as it is shown


@dataclass(kw_only=True)
class _Goal(Item):
    goal: Goal  # `load` gives its endpoint


def open_picture(visit: Visit, media: Media, name: str) -> Json:
    frame = animation.load_picture(media)
    pixels = Media.of([frame])
    with visit.new_folder() as folder:
        item = visit.add(_Picture(folder, name, partial(previews.enlarged, pixels), pixels=pixels))
    return describe(item) | {"size": pixels.size, "isDrawn": world.scene_in(frame) is not None}


def goal_of(visit: Visit, goal_id: str) -> Goal:
    return _goal_item(visit, goal_id).goal


def make_goal(visit: Visit, order: GoalOrder, progress: Progress) -> Json:
    picture = visit.item(order.picture)
    if not isinstance(picture, _Picture):
        raise UserError("Open a picture first.")
    goal = animation.make_goal(
        picture.pixels,
        order.prompt,
        order.editor,
        endpoint=None if order.endpoint is None else visit.item(order.endpoint).load(),
        phrases=Phrases(order.object, order.edit),
        route=order.route,
        seed=order.seed,
        progress=progress,
    )
    progress.check()  # a cancel that came meanwhile leaves nothing behind
    return _added(visit, goal, picture.name)


def repaint(visit: Visit, goal_id: str, mask: Media) -> Json:
    """A new goal, since earlier clips still belong to the old one."""
    item = _goal_item(visit, goal_id)
    return _added(visit, item.goal.repainted(mask.first()), item.name)


def make_clip(visit: Visit, order: ClipOrder, progress: Progress) -> Json:
    start, source = time.monotonic(), _goal_item(visit, order.goal)
    progress.report("Loading the generator")
    made = animation.animate(
        source.goal, order.mode, order.generator, seed=order.seed, sampling=order.sampling, progress=progress
    )
    with visit.new_folder() as folder:
        name = download_name(Path(source.name).stem, f"{made.mode.name} {order.seed} {source.goal.prompt}", ".mp4")
        saved = playback = made.save(folder / name, progress)
        seconds, shown = time.monotonic() - start, previews.enlarged(made.media)
        if shown.size != source.goal.size:
            playback = write(shown, folder / "playback.mp4", progress)
        progress.check()
        item = visit.add(Item(folder, source.name, partial(visit.read, playback), saved, playback))
        return {
            "media": describe(item),
            "generator": made.generator,
            "drawnAt": made.canvas.content,
            "seconds": seconds,
        }


def _goal_item(visit: Visit, goal_id: str) -> _Goal:
    if isinstance(item := visit.item(goal_id), _Goal):
        return item
    raise UserError("Make the endpoint first.")


def _added(visit: Visit, goal: Goal, name: str) -> Json:
    with visit.new_folder() as folder:
        item = visit.add(_Goal(folder, name, partial(previews.enlarged, Media.of([goal.endpoint])), goal=goal))
    support = goal.support
    return describe(item) | {
        "prompt": goal.prompt,
        "phrases": asdict(goal.phrases),
        "editor": goal.editor,
        "support": {"route": support.route, "share": support.share, "warning": support.warning},
    }
