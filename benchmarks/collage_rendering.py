"""Collage pairs a second on one core, against a plain Pillow script. Exits with 1 if either job is under 5× it.

python -m benchmarks.collage_rendering [LIBRARY_FOLDER]

Both sides get the same photos and cut-outs and end with a source, a target and a mask in memory. The script makes only
removals, from as many objects of the same sizes as ours, with no feathering, light, shadows, checks or captions.
The default mix, which includes kinds that take more work, is set against the same script.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import median

import cv2
from PIL import Image, ImageOps

from benchmarks.memory import peak_megabytes
from engine.language.steps import Kind
from synth.collage.catalogue import Catalogue
from synth.collage.guests import SIDES
from synth.collage.pairs import Collages, Mix
from synth.materials.library import Library

SIZE = 512, 512
FILES = 200
FIRST, WARM_UP = 1000, 3000
ROUNDS, PER_ROUND = 31, 50
WANTED_RATIO = 5


def pillow_script(library: Library, folder: Path) -> Callable[[int], object]:
    """Save materials as files, as such a script expects them, and return the script."""
    rng, shelf = Random(0), Catalogue(library).everything
    for number in range(FILES):
        Image.fromarray(library.photo_pixels(shelf.draw_photos(rng)[0].id)).save(folder / f"{number}.jpg", quality=90)
        Image.fromarray(library.material(shelf.guests.draw(rng)).pixels).save(folder / f"{number}.png")

    def pair(_: int) -> object:
        source = ImageOps.fit(Image.open(folder / f"{rng.randrange(FILES)}.jpg"), SIZE)
        count = rng.choices((1, 2, 3), (4, 4, 1))[0]
        for number in range(count):
            side = round(rng.uniform(*SIDES) * SIZE[0])
            cutout = ImageOps.contain(Image.open(folder / f"{rng.randrange(FILES)}.png"), (side, side))
            corner = rng.randint(0, SIZE[0] - cutout.width), rng.randint(0, SIZE[1] - cutout.height)
            if number == count - 1:
                target, mask = source.copy(), Image.new("L", SIZE)
                mask.paste(cutout.getchannel("A"), corner)
            source.paste(cutout, corner, cutout)
        return source, target, mask

    return pair


def rate(make: Callable[[int], object], indices: range) -> float:
    started = time.perf_counter()
    for index in indices:
        make(index)
    return len(indices) / (time.perf_counter() - started)


def main() -> int:
    cv2.setNumThreads(1)
    materials = Path(sys.argv[1]) if len(sys.argv) > 1 else None
    library = Library(materials)
    mixed, removals = Collages(library), Collages(library, Mix(kinds={Kind.REMOVE: 1}))
    ours: dict[str, Callable[[int], object]] = {
        "removals": lambda index: removals.pair(0, index, size=SIZE),
        "every kind": lambda index: mixed.pair(0, index, size=SIZE),
    }
    first = rate(ours["every kind"], range(FIRST))
    for make in ours.values():
        rate(make, range(FIRST, FIRST + WARM_UP))
    with tempfile.TemporaryDirectory() as folder:
        makers = {"Pillow script": pillow_script(Library(materials, cache_bytes=1 << 25), Path(folder)), **ours}
        # In turns, so that whatever else the machine does weighs on all alike. No pair is made twice.
        starts = range(FIRST + WARM_UP, FIRST + WARM_UP + ROUNDS * PER_ROUND, PER_ROUND)
        rounds = [{name: rate(make, range(s, s + PER_ROUND)) for name, make in makers.items()} for s in starts]
    rates = {name: median(row[name] for row in rounds) for name in makers}
    ratios = {name: median(row[name] / row["Pillow script"] for row in rounds) for name in makers}
    print(f"{len(library.photos())} photos and clips")
    for name in makers:
        print(f"{name}: {rates[name]:.0f} pairs/s, {ratios[name]:.1f}×")
    print(f"every kind, the first {FIRST:,}, while the caches fill: {first:.0f} pairs/s")
    print(f"peak memory {peak_megabytes():.0f} MB")
    print(f"clips of every kind: {rate(lambda index: mixed.pair(0, index, clips=True), range(40)):.1f} pairs/s")
    return int(min(ratios[name] for name in ours) < WANTED_RATIO)


if __name__ == "__main__":
    sys.exit(main())
