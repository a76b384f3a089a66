"""An editor for the page's tests, and the files that they open."""

import threading
import time
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
from PIL import Image

from engine.editors.base import Chosen, Provenance, Result, lazily
from engine.errors import Cancelled, Refusal
from engine.geometry import Box
from engine.media import Media, write

GREY, BLUE, RED = (120, 120, 120), (0, 0, 255), (255, 0, 0)


class Painter:
    """Paints the selection, or else the left half. The instruction names the colour, or a way to misbehave."""

    def __init__(self):
        self.requests = []
        self.frames_drawn = 0
        self.started, self.stopped = threading.Event(), threading.Event()

    def edit(self, request, progress):
        self.requests.append(request)
        if request.instruction == "refuse":
            raise Refusal("There is no <b>unicorn</b> here. Click the thing that you mean.")
        if request.instruction == "crash":
            raise RuntimeError("a bug")
        if request.instruction == "dawdle":
            self._dawdle(request, progress)
        box = _target(request)

        def draw():
            for frame in request.media.frames():
                self.frames_drawn += 1
                painted, mask = frame.copy(), np.zeros(frame.shape[:2], np.uint8)
                painted[box.window][..., :3] = RED if "red" in request.instruction else BLUE
                mask[box.window] = 255
                yield painted, mask

        chosen = Chosen("<i>patch</i>", box, request.selection.frame if request.selection else 0)
        return Result(*lazily(request.media, draw), Provenance("painter"), (f"Do: {request.instruction}",), (chosen,))

    def _dawdle(self, request, progress):
        self.started.set()
        try:
            for step in range(1000):
                progress.report("Dawdling", 1, 4, 90, request.media.first() if step == 0 else None)
                time.sleep(0.02)
        except Cancelled:
            self.stopped.set()
            raise


def _target(request):
    width, height = request.media.size
    if request.selection is None:
        return Box(0, 0, width // 2, height)
    x, y, _ = (request.selection.points or [(0, 0, True)])[0]
    return request.selection.box or Box(x, y, x, y).grown(20).within((width, height))


def photo(path, size=(400, 300)):
    Image.new("RGB", size, GREY).save(path)
    return path


def clip(path):
    """Twenty frames of uneven lengths, with sound. Frame N is grey level 10 N."""
    frames = [np.full((180, 240, 3), 10 * index, np.uint8) for index in range(20)]
    times = tuple(Fraction(index * 10 + index % 2 * 4, 100) for index in range(20))
    sound = path.with_name("sound.mp4")
    with av.open(sound, "w") as output:
        stream = output.add_stream("aac", 48_000, layout="mono")
        tone = av.AudioFrame.from_ndarray(np.sin(np.arange(96_000, dtype=np.float32) / 20)[None], "fltp", "mono")
        tone.sample_rate, tone.pts = 48_000, 0
        output.mux([*stream.encode(tone), *stream.encode(None)])
    return write(replace(Media.of(frames), times=times, duration=Fraction(2), sound=sound), path)
