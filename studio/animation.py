"""Animating from Python. The page and the command line go through this too. Torch is imported on first need.

>>> goal = make_goal("bus.jpg", "the bus turns purple")
>>> animate(goal, "partial").save("bus.mp4")
"""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from engine.animation.goal import Goal, kept, uploaded_goal, working_picture
from engine.animation.modes import MODES, PARTIAL, find_mode
from engine.animation.phrases import Phrases, phrases_of, tidy_prompt
from engine.animation.sampling import ANIMATING, Sampling, animating_base
from engine.animation.support import Route
from engine.diffusion.bases import COMPACT, Base, is_here
from engine.errors import ModelUnavailable, Refusal, UserError
from engine.media import Frame, Media, read
from engine.models import pipelines
from engine.progress import Progress
from engine.seeds import check_seed
from eval.metrics.transition import Examiner
from synth import world
from synth.materials.library import Library
from synth.world.animating import PixelExaminer, drawn_goal

if TYPE_CHECKING:
    from engine.animation.animator import Animation, Animator
    from eval.animation.scoring import Scored

__all__ = [
    "MODES",
    "Goal",
    "Phrases",
    "Sampling",
    "animate",
    "choose_generator",
    "compare_modes",
    "make_goal",
    "phrases_of",
]

AUTO = "auto"
Picture = str | Path | Media


def make_goal(
    picture: Picture,
    prompt: str,
    editor: str = AUTO,
    *,
    endpoint: Picture | None = None,
    phrases: Phrases | None = None,
    route: Route | None = None,
    seed: int = 0,
    keep: Path | None = None,
    progress: Progress | None = None,
) -> Goal:
    """The endpoint and its support. An `endpoint` that is given takes the place of the editor's.

    `phrases` corrects those found in the prompt, where it is not empty. `route` is how to find the support:
    "attention", "region" or "difference"; by default the editor's own way. An editor's goal is kept in the file
    `keep`, and taken from it while nothing that went into it has changed. Raises `Refusal` if the editor declines.
    """
    check_seed(seed)
    first, prompt = load_picture(picture), tidy_prompt(prompt)
    phrases = phrases_of(prompt, phrases.object, phrases.edit) if phrases else phrases_of(prompt)
    if endpoint is not None:
        if route not in (None, "difference"):
            raise UserError("The support of your own endpoint comes from the difference, or from a mask.")
        return uploaded_goal(first, prompt, phrases, load_picture(endpoint, "endpoint"), seed)
    if editor.strip().lower() == AUTO and route in (None, "region") and (start := world.scene_in(first)):
        try:
            return drawn_goal(first, prompt, phrases, world.parse(prompt, seed, start), seed)
        except Refusal:
            if not _photographic():  # nothing else could make the clip
                raise
    from engine.animation.endpoints import edited_goal
    from engine.editors import pinning

    make = partial(edited_goal, first, prompt, phrases, editor, seed, progress or Progress(), route, Library())
    if keep is None:
        return make()
    with pinning.pinned(editor) as pinned:
        maker = pinned.fingerprint(), pinning.library_fingerprint()
    pixels = first.shape, hashlib.sha256(first.tobytes()).hexdigest()
    return kept(keep, ascii((pixels, prompt, phrases, route, seed, maker)), make)


def choose_generator(picture: Frame, prompt: str, generator: str = AUTO) -> Base:
    """Raises `UserError` unless it suits the picture and is here. "auto" is the first that does and is."""
    is_auto = generator.strip().lower() == AUTO
    base = ANIMATING[COMPACT] if is_auto else animating_base(generator)
    if base.name != COMPACT:
        pipelines.require_folder(base)
        return base
    try:
        _scene(picture, prompt, 0)
    except UserError:
        if not (is_auto and (others := _photographic())):
            raise
        return others[0]
    return base


def animate(
    goal: Goal,
    mode: str = PARTIAL.name,
    generator: str = AUTO,
    *,
    seed: int = 0,
    sampling: Sampling | None = None,
    progress: Progress | None = None,
) -> "Animation":
    """A clip that reaches `goal`. Its `media` has the picture's size, and `save` writes it."""
    chosen = find_mode(mode)
    return _animator(goal, generator, sampling, progress or Progress()).animate(chosen, [seed])[0]


def compare_modes(
    goal: Goal,
    modes: Sequence[str] = tuple(MODES),
    generator: str = AUTO,
    *,
    seed: int = 0,
    sampling: Sampling | None = None,
    progress: Progress | None = None,
) -> Iterator[tuple["Animation", "Scored"]]:
    """Each mode from the same noise, with its scores and curves, as soon as it is made."""
    from eval.animation.scoring import Subject, score_clips

    chosen, progress = [find_mode(mode) for mode in modes], progress or Progress()
    animator = _animator(goal, generator, sampling, progress)
    for mode in chosen:
        [animation] = animator.animate(mode, [seed])
        yield animation, score_clips([Subject.of(animation, examiner_for(goal))], progress)[0]


def load_picture(picture: Picture, role: str = "picture") -> Frame:
    return working_picture(picture if isinstance(picture, Media) else read(picture), role)


def caption_for(goal: Goal, base: Base) -> str:
    """The compact generator knows one wording."""
    return _scene(goal.picture, goal.prompt, goal.seed).caption if base.name == COMPACT else goal.prompt


def examiner_for(goal: Goal) -> Examiner | None:
    """What happens in a drawn picture can be read from the pixels."""
    try:
        return PixelExaminer(_scene(goal.picture, goal.prompt, goal.seed))
    except UserError:
        return None


def _animator(goal: Goal, generator: str, sampling: Sampling | None, progress: Progress) -> "Animator":
    base = choose_generator(goal.picture, goal.prompt, generator)
    from engine.animation.animator import Animator
    from engine.diffusion.generators.base import open_generator

    return Animator(open_generator(base.name), [goal], [caption_for(goal, base)], sampling or Sampling(), progress)


def _photographic() -> list[Base]:
    return [base for name, base in ANIMATING.items() if name != COMPACT and is_here(base)]


def _scene(picture: Frame, prompt: str, seed: int) -> world.Scene:
    if start := world.scene_in(picture):
        return world.parse(prompt, seed, start)
    wanted = next(iter(_photographic()), ANIMATING["wan-5b"])
    cause = "The compact generator animates only its own drawn shapes on ripples."
    if is_here(wanted):
        raise ModelUnavailable(f"{cause} Use {wanted.name}.")
    raise ModelUnavailable(
        f"{cause} This picture needs {wanted.name}, which is not downloaded (about {wanted.gigabytes:g} GB; "
        f"licence: {wanted.licence}) and is meant for a GPU.",
        pipelines.getting(wanted),
    )
