"""Giving a generative editor the power to keep to a selection."""

from dataclasses import dataclass, replace

import numpy as np

from engine.editors.base import Chosen, Editor, Preparing, Request, Result, masks_for
from engine.editors.crop import CONTEXT, edit_selection
from engine.media import Mask, resize
from engine.perception import motion
from engine.perception.following import follow, search_for_selection
from engine.perception.footage import footage_of
from engine.progress import Progress


@dataclass(frozen=True)
class Selective:
    """A box marks the region as drawn, so that there is room to add things. Clicks mark an object."""

    editor: Editor
    context: float = CONTEXT

    def prepared(self, request: Request, progress: Progress) -> Editor:
        if request.selection is None and isinstance(self.editor, Preparing):
            return self.editor.prepared(request, progress)
        return self

    def edit(self, request: Request, progress: Progress) -> Result:
        if request.selection is None:
            return self.editor.edit(request, progress)
        media, footage = request.media, footage_of(request.media, progress)
        selection = request.selection.rescaled(media.size, footage.size)
        tracks, path = [], {}
        if selection.box and not selection.points:
            path = motion.follow_box(footage, selection.box, selection.frame, 0, progress)
        else:
            tracks = follow(footage, search_for_selection(footage, selection, None), progress)

        def marked(index: int) -> Mask:
            parts = [track[index] for track in tracks] + (
                [motion.box_mask(path[index], footage.size)] if index in path else []
            )
            return resize(np.max(parts, axis=0) if parts else np.zeros(footage.size[::-1], np.uint8), media.size)

        region = masks_for(media, lambda: map(marked, range(len(media))))
        result = edit_selection(self.editor.edit, request, region, progress, self.context)
        chosen = tuple(Chosen.of(track, media.size) for track in tracks)
        return replace(result, chosen=result.chosen or chosen)
