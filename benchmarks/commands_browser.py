"""The CPU time that Chromium takes to load each tab and paint it. The server's share is in the tabs' own rows."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.commands import WORKSPACE
from benchmarks.commands_meter import SCALES, Reading, enter
from benchmarks.reviewing import QUIET
from studio.page.server import running

SETTLING_MILLISECONDS = 3000  # for a tab's pictures to arrive, before the next is timed
CLICK = "(tab) => document.querySelector(`[aria-controls=${tab}-panel]`).click()"
# Once the tab has its markup, and the frame that shows it has been painted. Polling would add to the time.
PAINTED = """(tab) => new Promise((resolve) => {
    const look = () => document.querySelector(`#${tab}-panel > *`) && requestAnimationFrame(() => setTimeout(resolve));
    new MutationObserver(look).observe(document, { childList: true, subtree: true });
    look();
})"""


def _processes() -> list[psutil.Process]:
    return [process for process in psutil.Process().children(recursive=True) if "chrom" in process.name().lower()]


def _seconds() -> float:
    return sum(sum(process.cpu_times()[:4]) for process in _processes())  # with those of children that have ended


def first_paints(root: Path, tabs: Sequence[str]) -> list[Reading]:
    readings = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for scale in SCALES:
            enter(root, scale)
            with running("127.0.0.1", None) as url, browser.new_context(reduced_motion="reduce") as context:
                page = context.new_page()
                page.set_default_timeout(0)
                for tab in tabs:
                    before = _seconds()
                    if tab == tabs[0]:
                        page.goto(url, wait_until="commit")
                    else:
                        page.evaluate(CLICK, tab.lower())
                    page.evaluate(PAINTED, tab.lower())
                    largest = max(process.memory_info().rss for process in _processes()) / 1e6
                    name = f"the page with {tab}" if tab == tabs[0] else f"a click on {tab}"
                    readings.append(Reading(name, WORKSPACE, _seconds() - before, 0, largest))
                    page.wait_for_timeout(SETTLING_MILLISECONDS)
    return readings
