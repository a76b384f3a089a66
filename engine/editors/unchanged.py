"""The baseline of every comparison."""

from itertools import repeat

import numpy as np

from engine.editors.base import Provenance, Request, Result, masks_for
from engine.progress import Progress


class Unchanged:
    def edit(self, request: Request, progress: Progress) -> Result:
        media = request.media
        nothing = np.zeros(media.size[::-1], np.uint8)
        region = masks_for(media, lambda: repeat(nothing, len(media)))
        return Result(media, region, Provenance("unchanged"), understood=("Leave it as it is",))
