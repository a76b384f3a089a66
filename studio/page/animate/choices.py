"""What the page may choose among. It names editors and generators, and never a folder of the server's."""

from dataclasses import asdict
from typing import Annotated

from pydantic import AfterValidator

from engine.animation.modes import MODES, PARTIAL, find_mode
from engine.animation.sampling import ANIMATING
from engine.diffusion.bases import COMPACT, is_here
from engine.editors import registry
from engine.errors import UserError, for_page
from studio import animation
from studio.animation import AUTO, Goal
from studio.page.jobs import Json

_OTHER_WEIGHTS = ("soft:0.75", "soft:0.25")  # the paper's


def _listed_editor(name: str) -> str:
    if name not in [row.name for row in registry.listings()]:
        raise UserError("Choose one of the editors.")
    return name


def _listed_generator(name: str) -> str:
    if name not in (AUTO, *ANIMATING):
        raise UserError("Choose one of the generators.")
    return name


EditorName = Annotated[str, AfterValidator(_listed_editor)]
GeneratorName = Annotated[str, AfterValidator(_listed_generator)]


def offered() -> Json:
    modes = [*MODES.values(), *map(find_mode, _OTHER_WEIGHTS)]
    return {
        "modes": [{"name": mode.name, "summary": mode.summary, "isUsual": mode.name in MODES} for mode in modes],
        "usualMode": PARTIAL.name,
        "generators": [_generator(name) for name in ANIMATING],
    }


def generator_for(goal: Goal, name: str) -> Json:
    """The generator that would make the clip. If there is none, the one to download, or else why not."""
    try:
        base = animation.choose_generator(goal.picture, goal.prompt, name)
    except UserError as error:
        if error.remedy and error.remedy.download:
            return {"missing": _generator(error.remedy.download)}
        return {"problem": for_page(error)}
    return {"name": base.name, "isQuick": base.name == COMPACT}


def _generator(name: str) -> Json:
    about = asdict(ANIMATING[name])
    return {key: about[key] for key in ("name", "summary", "gigabytes", "licence")} | {
        "isHere": is_here(ANIMATING[name])
    }
