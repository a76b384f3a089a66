"""How `layers` grows with its input: a 12 MP photo against a 0.3 MP one, and the peak memory of a 1080p clip.

python -m benchmarks.editing_scale [--seconds N] [--instruction TEXT]
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from skimage import data

from benchmarks.memory import peak_megabytes
from engine.media import Media, Size, read, resize, write
from engine.perception.footage import forget_footage
from engine.progress import Progress, Update
from studio.api import edit

RATE = 30
PHOTO_EDITS = ("make the motorcycle blue", "remove the motorcycle", "blur the background behind the motorcycle")


def scene(size: Size) -> np.ndarray:
    return resize(data.stereo_motorcycle()[0], size)


def photo_seconds(size: Size, instruction: str) -> float:
    photo, times = Media.of([scene(size)]), []
    for _ in range(4):
        forget_footage()
        start = time.perf_counter()
        edit(photo, instruction, "layers").media.first()
        times.append(time.perf_counter() - start)
    return median(times[1:])


def time_clip(folder: Path, seconds: int, instruction: str) -> None:
    """The camera sways across a photo."""
    wide = scene((2240, 1080))
    lefts = (160 + 160 * np.sin(np.arange(seconds * RATE) / 40)).astype(int)
    source = write(Media.of([wide[:, left : left + 1920] for left in lefts], RATE), folder / "source.mp4")
    start, previews = time.perf_counter(), []

    def listen(update: Update) -> None:
        if update.preview is not None:
            previews.append(time.perf_counter() - start)

    edit(read(source), instruction, "layers", progress=Progress(listen)).save(folder / "result.mp4")
    peak = peak_megabytes() / 1000
    print(
        f"{seconds} s of 1080p, {instruction}: preview after {previews[0]:.1f} s, "
        f"saved after {time.perf_counter() - start:.0f} s, peak memory of the whole run {peak:.2f} GB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=int, default=30, help="of the clip; 0 for none")
    parser.add_argument("--instruction", default=PHOTO_EDITS[0], help="for the clip")
    options = parser.parse_args()
    for instruction in PHOTO_EDITS:
        small, large = (photo_seconds(size, instruction) for size in ((672, 448), (4242, 2828)))
        print(f"{instruction}: 0.3 MP {small:.2f} s, 12 MP {large:.2f} s, {large / small:.1f}×")
    if options.seconds:
        with tempfile.TemporaryDirectory() as folder:
            time_clip(Path(folder), options.seconds, options.instruction)


if __name__ == "__main__":
    main()
