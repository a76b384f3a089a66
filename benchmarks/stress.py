"""A running studio under load, through the page's routes and the API. Exits with 1 if a check fails.

python -m benchmarks.stress people    ten people at once, of whom one floods the queue and one edits a long clip
python -m benchmarks.stress edits     memory, open files, threads and temporary files over a thousand edits
"""

import argparse
import json
import os
import ssl
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import numpy as np
import psutil
from gradio_client import Client, handle_file
from huggingface_hub import constants
from skimage import data

from engine.media import Media, read, resize, write

COLOURS = ("red", "orange", "yellow", "green", "teal", "blue", "purple", "pink", "white", "black")
CAT = data.chelsea()
FLOOD, LONG_FRAMES = 12, 90
ROUND = 50  # edits
ALLOWED_MEGABYTES = 50  # of growth, from the second quarter's median to the last's
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # plain HTTP: loading them for each request is only slow
Json = dict[str, Any]


@dataclass(frozen=True)
class Studio:
    url: str
    process: psutil.Process
    temporary: Path  # the server's
    folder: Path  # the callers'

    def cat(self, number: int, frames: int = 1) -> Path:
        """No two numbers give the same pixels, or the same size within 64 of each other."""
        width, height = 256 + 2 * (number % 64), 192
        scene = resize(CAT, (width + 32, height)) ^ np.uint8(number // 64)
        lefts = (16 + 16 * np.sin(np.arange(frames) / 10)).astype(int)
        media = Media.of([scene[:, left : left + width] for left in lefts], 15)
        return write(media, self.folder / f"cat-{number}.{'jpg' if frames == 1 else 'mp4'}")

    def usage(self) -> Json:
        time.sleep(0.2)  # a download's file goes just after its last byte
        return {
            "megabytes": round(self.process.memory_info().rss / 1e6),
            "open files": self.process.num_fds(),
            "threads": self.process.num_threads(),
            "temporary files and folders": sum(1 for _ in self.temporary.rglob("*")),
        }


@contextmanager
def running_studio() -> Iterator[Studio]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (temporary := folder / "temporary").mkdir()
        environment = os.environ | {"TMPDIR": str(temporary), "DREAMVE_HOME": str(folder / "workspace")}
        command = [sys.executable, "-c", "from studio.cli import main; main()", "studio", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
            try:
                yield Studio(server.stdout.readline().split()[4], psutil.Process(server.pid), temporary, folder)
            finally:
                server.terminate()


class Page:
    """Asks what the Edit tab asks, but for the slower scores."""

    def __init__(self, studio: Studio) -> None:
        self._folder = studio.folder
        self._http, visits = httpx.Client(timeout=None, verify=NO_CERTIFICATES), f"{studio.url}studio/visits"
        self._http.base_url = f"{visits}/{self._http.post(visits).json()['token']}"

    def open(self, path: Path) -> Json:
        return self._http.post("media", params={"name": path.name}, content=path.read_bytes()).json()

    def edit(self, source: Json, instruction: str, **more: object) -> Json:
        order = {"source": source["id"], "instruction": instruction, **more}
        return json.loads(self._http.post("edits", json=order).text.splitlines()[-1])

    def hang_up_on(self, source: Json, instruction: str) -> None:
        with self._http.stream("POST", "edits", json={"source": source["id"], "instruction": instruction}) as response:
            next(response.iter_lines())

    def show_and_undo(self, source: Json, step: Json) -> None:
        self._http.get("ms-ssim", params={"source": source["id"], "result": step["media"]["id"]}).raise_for_status()
        for item in (step["media"], step["region"]):
            self._http.get(f"media/{item['id']}/frames/0").raise_for_status()
            self._http.delete(f"media/{item['id']}")

    def edit_file(self, path: Path, instruction: str) -> tuple[Path, list[str]]:
        step = self.edit(self.open(path), instruction)["result"]
        saved = self._folder / step["media"]["downloadName"]
        saved.write_bytes(self._http.get(f"media/{step['media']['id']}/download").content)
        return saved, step["understood"]

    def close(self) -> None:
        self._http.post("leave")
        self._http.close()


class Script:
    def __init__(self, studio: Studio) -> None:
        options = {"ssl_verify": NO_CERTIFICATES, "httpx_kwargs": {"timeout": None}, "download_files": studio.folder}
        self._client = Client(studio.url, verbose=False, **options)

    def edit_file(self, path: Path, instruction: str) -> tuple[Path, list[str]]:
        saved, report = self._client.predict(handle_file(path), instruction, api_name="/edit")
        return Path(saved), report["understood"]


def people(studio: Studio) -> bool:
    def timed(caller: Page | Script, source: Path, colour: str, delay: float = 0) -> tuple[float, bool]:
        time.sleep(delay)
        start = time.monotonic()
        saved, [understood] = caller.edit_file(source, f"make the cat {colour}")
        seconds, result, original = time.monotonic() - start, read(saved), read(source)
        return seconds, (result.size, len(result)) == (original.size, len(original)) and colour in understood

    flooder, filmer, *others = [Script(studio) if number % 2 == 0 else Page(studio) for number in range(10)]
    timed(filmer, studio.cat(60, frames=4), "blue")  # loads the models
    alone = median(timed(filmer, studio.cat(number), "blue")[0] for number in range(61, 64))
    clip, photos = studio.cat(0, LONG_FRAMES), [studio.cat(number) for number in range(1, 1 + FLOOD + len(others))]
    with ThreadPoolExecutor(len(photos) + 1) as pool:
        groups = {
            f"a clip of {LONG_FRAMES} frames": [pool.submit(timed, filmer, clip, "red")],
            f"{FLOOD} photos at once": [pool.submit(timed, flooder, photo, "orange") for photo in photos[:FLOOD]],
            "a photo each, 1 s later": [
                pool.submit(timed, *edit, delay=1) for edit in zip(others, photos[FLOOD:], COLOURS[2:], strict=True)
            ],
        }
    print(f"a photo, alone: {alone:.2f} s")
    ends, own = [], []
    for name, group in groups.items():
        seconds, are_own = zip(*(future.result() for future in group), strict=True)
        print(f"{name}: median {median(seconds):.1f} s, last {max(seconds):.1f} s")
        ends.append(max(seconds))
        own += are_own
    print(f"{sum(own)} of {len(own)} results are their caller's own")
    return all(own) and ends[2] + 1 < ends[1]


def a_round(studio: Studio, number: int, regular: Page, favourite: Json) -> Iterator[str]:
    """A new visitor with a new photo, a new client, passers-by, and a regular who stays. Yields each edit's outcome."""

    def on(page: Page, source: Json, instruction: str, **more: object) -> str:
        outcome = page.edit(source, instruction, **more)
        if "failure" in outcome:
            return outcome["failure"]["kind"]
        page.show_and_undo(source, outcome["result"])
        return "edited"

    page, script, photo = Page(studio), Script(studio), studio.cat(number + 1)
    source = page.open(photo)
    for instruction in (
        *(f"make the cat {colour}" for colour in COLOURS),
        *(f'add the text "{number} {colour}"' for colour in COLOURS[:6]),
        "mask the cat",
        "blur the background behind the cat",
        "remove the background behind the cat",
        "turn it into a watercolour",
        *(("make the nose blue", "remove the giraffe") if number % 10 == 0 else ("make it a cartoon", "do nothing")),
    ):
        yield on(page, source, instruction)
    yield on(page, source, "make the cat blue", seed=-1)
    page.open(Path(__file__))  # which is no picture
    for colour in COLOURS[:5]:
        script.edit_file(photo, f"make the cat {colour}")
        yield "edited through the API"
    for other in range(15):
        passer_by = Page(studio)
        upload = passer_by.open(studio.cat(100 + 15 * number + other))
        yield "unchanged" if "result" in passer_by.edit(upload, "look", editor="unchanged") else "fault"
        passer_by.close()
    click = {"points": [[60 + number % 100, 100 + number // 100, True]]}
    for instruction in ("mask it", "draw a box around it", *(f"make it {colour}" for colour in COLOURS[:3])):
        yield on(regular, favourite, instruction, selection=click)
    if number % 5 == 0:
        clip = studio.cat(number + 1, frames=4)
        page.hang_up_on(page.open(clip), "make the cat pink")
        yield "hung up on"
        script.edit_file(clip, "make the cat blue")
        yield "edited through the API, a clip"
    else:
        yield on(regular, favourite, "remove it" if number % 5 == 1 else "make it black", selection=click)
        yield on(regular, favourite, "make it white", selection=click)
    page.close()


def edits(studio: Studio, count: int) -> bool:
    regular, outcomes, samples = Page(studio), Counter(), []
    favourite = regular.open(studio.cat(0))
    for number in range(count // ROUND):
        outcomes.update(a_round(studio, number, regular, favourite))
        samples.append(studio.usage())
        print(f"after {outcomes.total()}: {samples[-1]}", flush=True)
    print(dict(outcomes))
    is_flat = "fault" not in outcomes
    for name in samples[0]:
        quarters = [median(part) for part in np.array_split([sample[name] for sample in samples], 4)]
        print(f"{name}, median of each quarter: {', '.join(f'{value:g}' for value in quarters)}")
        is_flat &= bool(quarters[3] - quarters[1] <= (ALLOWED_MEGABYTES if name == "megabytes" else 2))
    return is_flat


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("test", choices=["people", "edits"])
    parser.add_argument("--count", type=int, default=1000, help=f"of edits, at least {4 * ROUND}")
    options = parser.parse_args()
    constants.HF_HUB_DISABLE_TELEMETRY = True  # or each client reports itself
    with running_studio() as running:
        return int(not (people(running) if options.test == "people" else edits(running, options.count)))


if __name__ == "__main__":
    sys.exit(main())
