"""Having an editor make the endpoint, and finding its support in the way that suits that editor."""

from dataclasses import replace
from typing import cast

import numpy as np

from engine.animation.attention import KleinAttention, compact_attention
from engine.animation.goal import Goal
from engine.animation.phrases import Phrases, free_form_instruction, plain_instruction
from engine.animation.support import Route, Support, from_attention, from_difference
from engine.editors import auto
from engine.editors.base import Request, Result
from engine.editors.dreamve.editor import DreamVE
from engine.editors.pinning import checked_name
from engine.editors.published.table import PUBLISHED
from engine.editors.registry import find_editor, run_editor
from engine.errors import Beyond, Remedy, UserError
from engine.language.steps import Kind
from engine.material import MaterialSource
from engine.media import Frame, Media, flatten
from engine.models import pipelines
from engine.progress import Progress, announcing

KLEIN = "flux2-klein"


def edited_goal(
    picture: Frame,
    prompt: str,
    phrases: Phrases,
    editor: str,
    seed: int,
    progress: Progress,
    route: Route | None = None,
    materials: MaterialSource | None = None,
) -> Goal:
    """`route` is the way to find the support, by default the best that the editor offers."""
    plain = plain_instruction(prompt, phrases)
    request = Request(Media.of([picture]), plain or prompt, seed, materials=materials)
    refusals = []
    for name in _candidates(checked_name(editor), request, phrases, bool(plain)):
        try:
            with announcing(progress):
                endpoint, support = _edit(name, request, prompt, phrases, route, progress)
        except Beyond as refusal:
            refusals.append(refusal)
        else:
            return Goal(picture, prompt, phrases, endpoint, support, name, seed)
    raise refusals[0]


def _candidates(editor: str, request: Request, phrases: Phrases, is_plain: bool) -> list[str]:
    if editor != "auto":
        return [editor]
    if is_plain:
        return auto.choices(request)
    rows = (PUBLISHED[name] for name in auto.PREFERENCES[Kind.OTHER])
    if ready := [row.name for row in rows if not row.clips and pipelines.local_folder(row)]:
        return ready
    size = f"(about {PUBLISHED[KLEIN].gigabytes:g} GB)"
    raise Beyond(
        f"No editor here can show the end of “{request.instruction}”. Without a download, a thing can change colour, "
        f"vanish, appear, move, grow, shrink or turn into another. Correct the phrases (now “{phrases.object}” and "
        f"“{phrases.edit}”), or give your own endpoint.",
        Remedy(f"Or run `dreamve download {KLEIN}` {size}.", f"Or download {KLEIN} under Settings {size}.", KLEIN),
    )


def _edit(
    name: str, request: Request, prompt: str, phrases: Phrases, route: Route | None, progress: Progress
) -> tuple[Frame, Support]:
    editor, picture, size = find_editor(name), request.media.first(), request.media.size
    if route == "attention" and not (name == KLEIN or isinstance(editor, DreamVE)):
        raise UserError(f"{name} gives no attention map. {KLEIN} and the compact dreamve editor do.")
    if name in PUBLISHED:
        instruction, spans = free_form_instruction(prompt, phrases)
        request = replace(request, instruction=instruction)
        if name == KLEIN and route in (None, "attention"):
            attention = KleinAttention(PUBLISHED[name], size, instruction, spans)
            with attention.watching():
                result = run_editor(editor, request, progress)
            return flatten(result.media.first()), from_attention(attention.map(), size)

    result = run_editor(editor, request, progress)
    endpoint, region = flatten(result.media.first()), result.region.first()
    if route == "attention":  # not dreamve's default, since its region is far better
        return endpoint, _compact_support(cast(DreamVE, editor), picture, result)
    # An editor that redraws the whole frame gives all of it as its region.
    if route == "region" or (route is None and not region.all()):
        return endpoint, Support.of(region > 0, size, "region")
    return endpoint, from_difference(picture, endpoint)


def _compact_support(editor: DreamVE, picture: Frame, result: Result) -> Support:
    """For each step, the model samples again, on the whole picture, which takes a moment."""
    model, _ = editor.loaded()
    prompts = cast(list[list[str]], result.provenance.settings["prompts"])
    maps = (compact_attention(model, picture, prompt, result.provenance.seed) for prompt, *_ in prompts)
    return Support(np.max([from_attention(one, result.media.size).mask for one in maps], axis=0), "attention")
