"""A comparison of 1,000 cases beside one of 100: opening it in the tab and as a report, and running it again.

    python benchmarks/comparing.py FOLDER

The first call fills FOLDER with both comparisons, of three folders of results each. Later calls only measure.
"""

import os
import shutil
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from statistics import median

import cv2
import skimage.data
from playwright.sync_api import Browser, sync_playwright

from engine.progress import Progress
from eval.cases import Case
from eval.compare.archive import Archive
from eval.compare.comparison import Comparison, recent
from eval.compare.methods import FolderMethod
from eval.compare.running import Plan, run_comparison
from studio.page.compare import showing
from studio.page.compare.report import write_report
from studio.page.server import running

COUNTS, SIDE, REPEATS = (100, 1000), 256, 5
METHODS = {"faint": 10, "middling": 40, "strong": 90}
SHOWN = """() => {
    const first = [...document.querySelectorAll(".cases li:first-child img")];
    return first.length && first.every((picture) => picture.complete) && performance.now();
}"""


def draw_cases(folder: Path, count: int) -> None:
    photo = skimage.data.astronaut()[..., ::-1]
    for name, amount in {"source": 0, **METHODS}.items():
        (folder / name).mkdir(parents=True)
        for number in range(count):
            picture = photo[number // 40 * 8 :, number % 40 * 6 :][:SIDE, :SIDE].copy()
            picture[:, : 20 + number % 200] = cv2.add(picture[:, : 20 + number % 200], (amount, 0, 0, 0))
            cv2.imwrite(str(folder / name / f"{number}.jpg"), picture)


def run(folder: Path, count: int) -> Comparison:
    cases = [
        Case(str(n), folder / f"source/{n}.jpg", "tint it", f"kind {n % 5}", target=folder / f"middling/{n}.jpg")
        for n in range(count)
    ]
    methods = [FolderMethod(name, folder / name) for name in METHODS]
    return run_comparison(Plan(str(count), cases, methods, metrics=["target_distance"]), Progress())


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def opening(browser: Browser, address: str, click: str = "") -> tuple[float, float]:
    """Milliseconds until the first row's pictures are there, from a load or a click, and megabytes of script heap."""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(address, wait_until="commit")
        cover = f'.cover:has(b:text-is("{click}"))'
        start = page.locator(cover).evaluate("(cover) => (cover.click(), performance.now())") if click else 0
        elapsed = page.wait_for_function(SHOWN).json_value() - start
        session = context.new_cdp_session(page)
        session.send("HeapProfiler.collectGarbage")
        return elapsed, session.send("Runtime.getHeapUsage")["usedSize"] / 1e6


def server_megabytes(comparison_id: str) -> float:
    tracemalloc.start()
    comparison = Comparison(Archive(), comparison_id)
    showing.overview(comparison)
    [showing.row_of(comparison, case) for case in comparison.page("spread", 0, 10)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main(root: Path) -> None:
    os.environ["DREAMVE_HOME"] = str(root / "workspace")
    if missing := [count for count in COUNTS if not (root / f"{count}.html").exists()]:
        for count in missing:
            draw_cases(root / str(count), count)
            write_report(run(root / str(count), count), root / f"{count}.html", Progress())
        print("Made the comparisons. Run this again to measure them.")
        return

    ids = {int(comparison.title): comparison.id for comparison in recent(Archive(), len(COUNTS))}
    samples: dict[str, dict[int, list[float]]] = {}

    def note(name: str, count: int, value: float) -> None:
        samples.setdefault(name, {}).setdefault(count, []).append(value)

    with running("127.0.0.1", None) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for count in COUNTS * REPEATS:
            for name, address, click in [
                ("tab", f"{url}?tab=compare", str(count)),
                ("report", (root / f"{count}.html").as_uri(), ""),
            ]:
                milliseconds, heap = opening(browser, address, click)
                note(f"Open the {name}, ms", count, milliseconds)
                note(f"Script heap of the {name}, MB", count, heap)
    for count in COUNTS:
        note("Server's allocations to open it, MB", count, server_megabytes(ids[count]))
        note("Size of the report, MB", count, (root / f"{count}.html").stat().st_size / 1e6)
        note("Run again from the cache, s", count, seconds(lambda count=count: run(root / str(count), count)))
    print(f"{'':38}{COUNTS[0]:>8}{COUNTS[1]:>8}   ratio")
    for name, by_count in samples.items():
        small, large = (median(by_count[count]) for count in COUNTS)
        print(f"{name:38}{small:8.2f}{large:8.2f}{large / small:8.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
