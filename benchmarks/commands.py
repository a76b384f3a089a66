"""Every command and tab on a small input and on ten times that: CPU seconds, start-up apart, and peak memory.

    python -m benchmarks.commands PHOTOS [ROW ...] [--keep FOLDER]

PHOTOS is a folder of JPEG photos, each of a person, an animal or a thing. A ROW is a command, such as "pairs stats", a
tab, such as "Review", or "Chromium". Each row has its own process, which does the small job and then the large one.
"""

import argparse
import io
import multiprocessing
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from benchmarks.commands_meter import SCALES, Meter, Reading, children_seconds, enter

PHOTO, ROWS, PAIRS = "0.3 → 3 MP", "10,000 → 100,000 pairs", "20 → 200 pairs"
LIBRARY, CASES, WORKSPACE = "40 → 400 photos", "1 → 10 cases", "the workspace × 10"
TABS = "Edit", "Animate", "Synthesize", "Review", "Train", "Compare"


class Command(NamedTuple):
    """In `arguments`, {n} is 1 or 10. The files and datasets are those that commands_inputs.py makes."""

    arguments: str = ""
    grows: str = ""  # empty if it has no input to grow
    after: str = ""  # the row whose results it works on


# In an order in which none spoils the input of another.
COMMANDS = {
    "--help": Command(),
    "doctor": Command(),
    "download": Command(),
    "edit": Command("photo.jpg 'blur the background' -o blurred.jpg", PHOTO),
    "edit --editor dreamve": Command("photo.jpg 'make the background white' -o white.jpg", PHOTO),
    "edit clip.mp4": Command("'blur the background' -o blurred.mp4", "2 → 20 frames"),
    "edit --cases": Command("cases.jsonl -o edited", CASES),
    "score": Command("photo.jpg tinted.jpg --instruction 'make the background blue'", PHOTO),
    "compare": Command("cases.jsonl --editor dreamve --metric ms_ssim --metric dino -o report", CASES),
    "animate": Command("shapes.png 'the red circle turns blue' --steps {n} -o shapes.mp4", "1 → 10 steps"),
    "compare-modes": Command("drawn --limit {n} --mode partial --steps 2 --clip-seeds 0 -o modes", "1 → 10 prompts"),
    "synth collage": Command("stills --count {n}0 --workers 1", "10 → 100 pairs"),
    "synth collage --clips": Command("clips --count {n} --workers 1", "1 → 10 pairs"),
    "synth shards": Command("shards --count {n}0 --workers 1", "10 → 100 pairs"),
    "synth generate": Command("generated --count {n} --steps 4", "1 → 10 pairs"),
    "synth filter": Command("generated --min-ms-ssim 0.9", "1 → 10 pairs", after="synth generate"),
    "train": Command("finetune --data real --run timed --steps {n} --set batch=2", "1 → 10 steps"),
    "pairs list": Command("", ROWS),
    "pairs stats": Command("large", ROWS),
    "pairs log": Command("large log.csv", "2,000 → 20,000 verdicts"),
    "pairs score": Command("real --metric ms_ssim --metric psnr_outside", PAIRS),
    "pairs export": Command("real exported", PAIRS),
    "pairs import": Command("imported exported", PAIRS, after="pairs export"),
    "materials list": Command("", LIBRARY),
    "materials caption": Command("1 'a round thing'", LIBRARY),
    "materials delete": Command("1", LIBRARY),
    "pairs delete": Command("large --yes", ROWS),
}
# These begin with an empty workspace.
NEWCOMERS = {
    "materials add photo.jpg": Command("", PHOTO),
    "materials add photos --coco": Command("photos.json", LIBRARY),
    "materials describe": Command("", PHOTO, after="materials add . --coco photo.json"),
    "materials discover": Command("", PHOTO, after="materials add . --coco photo.json"),
    "materials starter": Command(),
    "users add": Command("ann --admin"),
    "users list": Command(after="users add"),
    "users password": Command("ann", after="users add"),
    "users role": Command("ann annotator", after="users add"),
    "users remove": Command("ann", after="users add"),
}
EVERY_COMMAND = COMMANDS | NEWCOMERS


def dreamve(line: str) -> None:
    from studio.cli import main

    sys.argv, sys.stdin = ["dreamve", *shlex.split(line)], io.TextIOWrapper(io.BytesIO(b"a passphrase for timing\n"))
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as complaints:
        try:
            main()
        except SystemExit as exit:
            if exit.code:
                raise SystemExit(f"dreamve {line}: {complaints.getvalue()}") from None


def run_command(name: str, root: Path, workspace: str) -> list[Reading]:
    command, meter = EVERY_COMMAND.get(name, Command(grows=PHOTO)), Meter()
    for scale in SCALES if command.grows else SCALES[:1]:
        enter(root, scale, workspace)
        with meter.reading(name, command.grows):
            dreamve(f"{name} {command.arguments.format(n=scale)}")
    return meter.readings


def run_tab(name: str, root: Path) -> list[Reading]:
    from benchmarks.commands_tabs import use_tab

    return use_tab(name, root)


def run_studio(root: Path) -> list[Reading]:
    from benchmarks.commands_tabs import serve_first_page

    return serve_first_page(root)


def run_chromium(root: Path) -> list[Reading]:
    from benchmarks.commands_browser import first_paints

    return first_paints(root, TABS)


def _prepare(photos: Path, root: Path) -> None:
    from benchmarks.commands_inputs import prepare

    prepare(photos, root)


def _answer(answers: multiprocessing.SimpleQueue, job: Callable, *arguments: object) -> None:
    answers.put(job(*arguments))


def apart(job: Callable, *arguments: object) -> tuple[list[Reading], float]:
    """What the job returns in a new process, and that process's CPU seconds from its start to its exit."""
    answers, before = multiprocessing.SimpleQueue(), children_seconds()
    process = multiprocessing.Process(target=_answer, args=(answers, job, *arguments))
    process.start()
    process.join()
    if process.exitcode:
        raise subprocess.CalledProcessError(process.exitcode, job.__name__)
    return answers.get(), children_seconds() - before


def report(readings: list[Reading], total: float | None, title: str = "") -> None:
    """Start-up is all of the process's time that was not work."""
    start_up = f"{total - sum(reading.work + reading.overhead for reading in readings):.1f}" if total else ""
    for name in dict.fromkeys(reading.name for reading in readings):
        sizes = [reading for reading in readings if reading.name == name]
        work = " → ".join(f"{reading.work:.2f}" for reading in sizes)
        peaks = " → ".join(f"{reading.megabytes:,.0f}" for reading in sizes)
        print(f"| {f'{title}: {name}' if title else f'`{name}`'} | {sizes[0].grows} | {start_up} | {work} | {peaks} |")
        start_up = ""


def measure(rows: list[str], root: Path) -> int:
    done, failures = set(), 0
    print("| | Input | Start-up, s | Work, s | Peak memory, MB |\n|---|---|--:|--:|--:|")
    for name in rows:
        try:
            if name in TABS:
                report(*apart(run_tab, name, root), title=name)
            elif name == "Chromium":
                report(apart(run_chromium, root)[0], None, title=name)
            elif name == "studio":
                report(*apart(run_studio, root))
            else:
                earlier = EVERY_COMMAND[name].after
                workspace = f"workspace for {earlier or name}" if name in NEWCOMERS else "workspace"
                if earlier and earlier not in done:
                    apart(run_command, earlier, root, workspace)
                report(*apart(run_command, name, root, workspace))
                done |= {earlier, name}
        except subprocess.CalledProcessError:
            print(f"| {name} | failed |")
            failures += 1
    return failures


def _copy(source: str, destination: str) -> None:
    """No command changes a picture, so those are only linked."""
    (os.link if source.endswith((".jpg", ".png")) else shutil.copy2)(source, destination)


def main() -> int:
    every_row = ["studio", *TABS, "Chromium", *EVERY_COMMAND]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"By default all: {', '.join(every_row)}.")
    parser.add_argument("--keep", type=Path, help="A folder for the inputs, to make them only once.")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(every_row):
        parser.error(f"there is no row {unknown.pop()!r}")
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}  # threads that wait also count as CPU time
    multiprocessing.set_start_method("spawn")
    folder = options.keep and options.keep.absolute()
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        inputs = Path(folder or scratch) / "inputs"
        if not inputs.exists():
            apart(_prepare, options.photos.absolute(), Path(scratch) / "new")
            shutil.move(Path(scratch) / "new", inputs)
        root = shutil.copytree(inputs, Path(scratch) / "copy", copy_function=_copy)
        return int(measure([name for name in every_row if name in (options.rows or every_row)], root) > 0)


if __name__ == "__main__":
    sys.exit(main())
