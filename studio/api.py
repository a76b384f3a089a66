"""Editing from Python. The page and the command line go through this too."""

from pathlib import Path

from engine.editors.base import Request, Result
from engine.editors.registry import DEFAULT, find_editor, run_editor
from engine.errors import Refusal, UserError
from engine.geometry import Box, Point, Selection
from engine.media import Media, read
from engine.progress import Progress
from synth.materials.library import Library

__all__ = ["Box", "Point", "Progress", "Refusal", "Result", "Selection", "UserError", "edit"]


def edit(
    source: str | Path | Media,
    instruction: str,
    editor: str = DEFAULT,
    *,
    seed: int = 0,
    selection: Selection | None = None,
    reference: str | Path | Media | None = None,
    source_caption: str = "",
    target_caption: str = "",
    progress: Progress | None = None,
) -> Result:
    """Edit a photo or a clip. Raises `Refusal` if the editor declines, and `UserError` for other bad input.

    >>> edit("dog.jpg", "make the dog blue").save("blue.png")
    """
    request = Request(
        media=_media(source),
        instruction=instruction,
        seed=seed,
        selection=selection,
        reference=None if reference is None else _media(reference),
        materials=Library(),
        source_caption=source_caption,
        target_caption=target_caption,
    )
    return run_editor(find_editor(editor), request, progress or Progress())


def _media(source: str | Path | Media) -> Media:
    return source if isinstance(source, Media) else read(source)
