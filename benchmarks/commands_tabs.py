"""What each tab asks of the server. Its background jobs run the commands' code, and are timed there."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from benchmarks.commands import LIBRARY, PHOTO, ROWS, WORKSPACE
from benchmarks.commands_meter import SCALES, Meter, Reading, enter
from engine.collector import spare_start_and_exit

Steps = Iterator[tuple[str, str]]  # a tab's steps: each gives its name and its input, and then is timed


class Page:
    def __init__(self, client: httpx.Client) -> None:
        self._client = client
        self.visit = f"visits/{self.post('visits')['token']}"

    def get(self, *paths: str) -> Any:
        """The answer to the first."""
        return [self._answer(self._client.get(path)) for path in paths][0]  # noqa: RUF015

    def post(self, path: str, **body: object) -> Any:
        return self._answer(self._client.post(path, json=body))

    def upload(self, name: str) -> str:
        sent = self._client.post(f"{self.visit}/media?name={name}", content=Path(name).read_bytes())
        return self._answer(sent)["id"]

    @staticmethod
    def _answer(response: httpx.Response) -> Any:
        assert response.is_success, f"{response.url}: {response.text}"
        if response.headers["Content-Type"].endswith("ndjson"):
            outcome = json.loads(response.text.splitlines()[-1])
            assert "result" in outcome, f"{response.url}: {outcome}"
            return outcome["result"]
        return response.json() if response.headers["Content-Type"].endswith("json") else None


def edit(page: Page, scale: int) -> Steps:
    yield "first load", WORKSPACE
    page.get("me", "editors", *(f"examples/{example['name']}/thumbnail" for example in page.get("examples")))
    yield "open a photo", PHOTO
    source = page.upload("photo.jpg")
    page.get(f"{page.visit}/media/{source}/frames/0")
    yield "edit it", PHOTO
    result = page.post(f"{page.visit}/edits", source=source, instruction="blur the background")["media"]["id"]
    page.get(f"{page.visit}/media/{result}/frames/0", f"{page.visit}/ms-ssim?source={source}&result={result}")


def animate(page: Page, scale: int) -> Steps:
    yield "first load", WORKSPACE
    examples = (f"animate/examples/{example['name']}/thumbnail" for example in page.get("animate/examples"))
    page.get("animate/choices", "editors", *examples)
    yield "make a goal and a clip", "1 → 10 steps"
    visit = f"animate/{page.visit}"
    picture = page.post(f"{visit}/examples/circle")["id"]
    goal = page.post(f"{visit}/goals", picture=picture, prompt="The red circle turns blue")["id"]
    page.post(f"{visit}/clips", goal=goal, sampling={"steps": scale})


def synthesize(page: Page, scale: int) -> Steps:
    yield "first load", LIBRARY
    page.get(*(f"synthesize/{path}" for path in ("choices", "generators", "datasets", "materials")))
    objects = page.get("synthesize/materials/objects?limit=40")["items"]
    page.get(*(f"synthesize/materials/objects/{one['id']}/picture/160" for one in objects))
    yield "preview six pairs", LIBRARY
    page.post(f"synthesize/{page.visit}/previews")
    yield "open a dataset", ROWS
    page.get(*(f"synthesize/datasets/1{part}" for part in ("", "/pairs", "/funnel")))


def review(page: Page, scale: int) -> Steps:
    yield "first load", ROWS
    large = next(dataset for dataset in page.get("review/datasets") if dataset["name"] == "large")
    path, name = f"review/datasets/{large['id']}", page.get("me")["name"]
    page.get(path)
    ahead = page.post(f"{path}/queue", page="timed", count=10)["ahead"]
    yield "ten verdicts", ROWS
    for pair in ahead:
        page.post(
            f"{path}/verdicts", annotator=name, mark=large["mark"], token=str(pair), decision="accept", pairs=[pair]
        )
        page.post(f"{path}/queue", page="timed", count=10)
    yield "filter the grid", ROWS
    ids = page.get(f"{path}/matches?metric=a&low=2")["ids"][:60]
    page.get(f"{path}/pairs?{httpx.QueryParams(ids=ids)}")
    yield "insights", ROWS
    page.get(*(f"{path}/insights/{part}" for part in ("agreement", "acceptance", "outlook?aim=0.9", "batches")))


def train(page: Page, scale: int) -> Steps:
    yield "first load", "5 → 50 runs"
    page.get("train/runs", "train/choices")
    page.post("train/plans", recipe="finetune", datasets=["large"])
    yield "open a run", "10,000 → 100,000 steps"
    page.get("train/runs/run-0")


def compare(page: Page, scale: int) -> Steps:
    yield "first load", "5 → 50 cases"
    [listed] = page.get("compare/comparisons", "compare/datasets", "editors", "modes/comparisons")
    yield "open a comparison", "5 → 50 cases"
    path = f"compare/comparisons/{listed['id']}"
    page.get(path, f"{path}/cases?order=spread&start=0&count=10")
    yield "export the report", "5 → 50 cases"
    page.post(f"compare/{page.visit}/comparisons/{listed['id']}/exports/report.html")


@contextmanager
def _studio() -> Iterator[httpx.Client]:
    spare_start_and_exit()  # before the imports, as in `dreamve`
    from studio.page.server import running

    with running("127.0.0.1", None) as url, httpx.Client(base_url=f"{url}studio/", timeout=None) as client:
        yield client


def serve_first_page(root: Path) -> list[Reading]:
    enter(root, SCALES[0])
    meter = Meter()
    with _studio() as client, meter.reading("studio", ""):
        client.get(client.base_url.join("/")).raise_for_status()
    return meter.readings


def use_tab(name: str, root: Path) -> list[Reading]:
    tabs, meter = {tab.__name__: tab for tab in (edit, animate, synthesize, review, train, compare)}, Meter()
    for scale in SCALES:
        enter(root, scale)
        with _studio() as client:
            steps = tabs[name.lower()](Page(client), scale)
            step: tuple[str, str] | None = next(steps)
            while step:
                with meter.reading(*step):
                    step = next(steps, None)
    return meter.readings
