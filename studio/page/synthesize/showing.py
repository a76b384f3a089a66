"""A pair as the page shows it, whether previewed or stored: on a card, and opened in the viewer."""

from typing import TYPE_CHECKING

from engine.media import Frame, Media, Size, fit_within, srgb
from studio.page import previews
from studio.page.jobs import Json
from studio.page.media_routes import describe
from studio.page.visits import Item, Visit
from synth.store import Description

if TYPE_CHECKING:
    from synth.pair import Pair


def glimpse(media: Media) -> Frame:
    return srgb(media).first(fit_within(media.size, previews.THUMBNAIL_SIDE))


def card(key: int, instruction: str, kind: str, size: Size, frames: int) -> Json:
    return {"id": key, "instruction": instruction, "kind": kind, "size": size, "frames": frames}


def opened(visit: Visit, words: "Pair | Description", source: Media, target: Media | None, mask: Media | None) -> Json:
    def shown(media: Media) -> Json:
        with visit.new_folder() as folder:
            return describe(visit.add(Item(folder, "the pair", lambda: media)))

    view: Json = {"after": shown(source)}
    if target is not None and mask is not None:
        view = {"before": view["after"], "after": shown(target), "region": shown(previews.spotlight(mask))}
    return {
        "view": view,
        "wipe": 50 if mask is None else previews.telling_wipe(mask, 0, on_object=True),
        "sourceCaption": words.source_caption,
        "targetCaption": words.target_caption,
    }
