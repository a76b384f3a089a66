"""Peak memory of reading and writing a 6 s and a 60 s 1080p clip. Exits with 1 if the long one takes over 1.3×.

python -m benchmarks.clip_memory
"""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import av
import numpy as np
from skimage import data

from benchmarks.memory import peak_megabytes
from engine.media import Media, evenly_spaced, frames_at, read, resize, write

SIZE = 1920, 1080
RATE = 30
SHORT_SECONDS, LONG_SECONDS = 6, 60
ALLOWED_RATIO = 1.3


def make_clip(path: Path, seconds: int) -> None:
    """A pan across a photo. One second is encoded and its packets repeated, which keeps the set-up short."""
    photo = resize(data.coffee(), SIZE)
    pan = Media.of([photo] * RATE, RATE).with_frames(lambda: (np.roll(photo, 4 * i, axis=1) for i in range(RATE)))
    second = write(pan, path.with_stem("second"))
    with av.open(second) as source, av.open(path, "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux() if packet.size]
        for index, packet in enumerate(packets * seconds):
            packet.pts = packet.dts = round(index / RATE / packet.time_base)
            packet.stream = stream
            output.mux(packet)


def measure(path: Path) -> float:
    """Print the timings, and return this process's peak memory in MB."""
    started = time.perf_counter()
    media = read(path)
    opened = time.perf_counter()
    write(media, path.with_stem("copy"))
    written = time.perf_counter()
    peak = peak_megabytes()
    frames_at(media, evenly_spaced(len(media), 5))
    print(
        f"{media.duration} s: peak {peak:.0f} MB, opened in {opened - started:.2f} s, "
        f"read and written at {len(media) / (written - opened):.0f} frames/s, "
        f"5 frames picked in {time.perf_counter() - written:.2f} s"
    )
    return peak


def main() -> int:
    peaks = []
    # Each task gets a fresh process, since a process's peak never falls.
    fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        for seconds in (SHORT_SECONDS, LONG_SECONDS):
            path = Path(folder) / f"{seconds}.mp4"
            fresh.submit(make_clip, path, seconds).result()
            peaks.append(fresh.submit(measure, path).result())
    ratio = peaks[1] / peaks[0]
    print(f"ratio {ratio:.2f}, allowed {ALLOWED_RATIO}")
    return int(ratio > ALLOWED_RATIO)


if __name__ == "__main__":
    sys.exit(main())
