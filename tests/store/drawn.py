"""Small pairs for the tests of the store, of making and of exchange."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.media import Media
from synth.pair import Origin, Pair

ROOT = Path(__file__).parents[2]


def drawn(index, frames=1, size=(33, 25), instruction=None):
    """Noise, on which any lossy codec shows, with a square of other noise."""
    rng = np.random.default_rng(index)
    source = rng.integers(0, 256, (frames, size[1], size[0], 3), np.uint8)
    mask = np.zeros(source.shape[:3], np.uint8)
    mask[:, 5:15, 7:17] = 255
    mask[:, 5:15, 7] = 90
    target = np.where(mask[..., None] > 0, source ^ 128, source)
    origin = Origin("drawn", "CC0", (7, index), ("abc",), {"scale": 0.1 * index, "list": [1, None]})
    sides = (Media.of(list(side), rate=16) for side in (source, target, mask))
    text = instruction or f"change square {index}"
    return Pair(*sides, text, ("add", "remove")[index % 2], "square", "before", "after", origin)


def pixels(media):
    return np.stack(list(media.frames()))


def assert_same(pair, other):
    for role in ("source", "target", "mask"):
        assert np.array_equal(pixels(getattr(pair, role)), pixels(getattr(other, role))), role
        assert getattr(pair, role).is_still or getattr(pair, role).times == getattr(other, role).times
    for name in ("instruction", "kind", "name", "source_caption", "target_caption", "origin"):
        assert getattr(pair, name) == getattr(other, name), name


def assert_tidy(store):
    """Every stored pair has its files, and no other file is kept."""
    listed = {path for dataset in store.datasets() for pair in dataset.pairs() for path in pair.files if path}
    assert {path for path in store.media.rglob("*") if path.is_file()} == listed
    assert not list((store.folder / "incoming").iterdir())


@dataclass(frozen=True)
class DrawnRecipe:
    """Its faults are told by files in `switches`, so that they can end without changing the series."""

    switches: Path
    series: str = "drawn"
    clips: bool = False

    def copied_to(self, folder):
        return self

    def open(self):
        return self.make

    def make(self, index):
        if (self.switches / f"raise-{index}").exists():
            raise RuntimeError("no room for the square")
        if (once := self.switches / f"die-once-{index}").exists():
            once.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        if (self.switches / f"die-{index}").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        if (self.switches / f"hang-{index}").exists():
            (self.switches / f"hanging-{os.getpid()}").touch()
            time.sleep(600)
        return drawn(index, frames=3 if self.clips else 1)


def python(code, *arguments, **options):
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    return subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], env=environment, text=True, **options)


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("it never happened")
