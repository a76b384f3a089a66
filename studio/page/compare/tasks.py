"""Running a comparison from the page, as a background job."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, PositiveInt

from engine.editors.dreamve.prompt import DECLINED
from engine.errors import UserError
from engine.text import counted
from eval.cases import BadRow, Case
from eval.compare.archive import Archive
from eval.compare.comparison import Comparison
from eval.scoring import DEFAULT_METRICS, METRICS
from studio.page import uploads
from studio.page.background import Run, Task
from studio.page.edit.examples import EXAMPLES, Example
from studio.page.jobs import Json
from synth.materials.library import Library
from synth.store import Store

INPUTS = "inputs"  # in the job's folder, until the job is done
RESULTS = "results-{}"  # among the inputs. In a folder named 1, `cat.png` would answer to the case `cat_1`.
EXAMPLE = [
    replace(EXAMPLES["coffee"], instruction="Make the cup blue"),
    replace(EXAMPLES["chelsea"], instruction="Make the cat purple"),
    Example("skimage", "data/motorcycle_left.png", "Make the motorcycle green"),
    replace(EXAMPLES["astronaut"], instruction="Put the woman on a white background"),
    replace(EXAMPLES["cheetah"], instruction="Make the cheetah pink"),
    EXAMPLES["cheetah"],
]
Text = Annotated[str, Field(max_length=2000)]


class Folder(BaseModel):
    name: Text
    upload: str


class Compare(Task):
    tab = "compare"
    inputs = INPUTS
    origin: Literal["picture", "dataset", "files", "earlier", "example"]
    label: Text  # for a picture, the instruction
    cases: Text = ""  # a picture's or an upload's id, a dataset's name, or an earlier comparison's id
    file: Text = ""  # the cases file within an upload, where there is one
    editors: tuple[Text, ...] = ()
    folders: tuple[Folder, ...] = ()
    kept: tuple[Text, ...] = ()  # folders of the earlier comparison, by name
    seed: int = 0
    limit: PositiveInt | None = None
    judge: bool = False
    compact_kinds: bool = False  # of a dataset, leave out what the compact editor declines

    @property
    def title(self) -> str:
        return self.label

    def run(self, run: Run) -> Json:
        from eval.compare.methods import EditorMethod, FolderMethod, KeptMethod, Method  # these import torch
        from eval.compare.running import Plan, run_comparison

        inputs, library = run.folder / INPUTS, Library()
        try:
            methods: list[Method] = [EditorMethod(name, library) for name in self.editors]
            methods += [KeptMethod(Comparison(Archive(), self.cases), name) for name in self.kept]
            methods += [
                FolderMethod(folder.name, inputs / RESULTS.format(at)) for at, folder in enumerate(self.folders)
            ]
            with self._cases(inputs / "cases", run) as cases:
                plan = Plan(self.label, cases, methods, self.seed, list(METRICS if self.judge else DEFAULT_METRICS))
                comparison = run_comparison(plan, run.progress, run.models)
        except UserError as error:
            message = error.cause.replace(f"{inputs / 'cases'}{os.sep}", "")
            raise UserError(message.replace(str(inputs / "cases"), "what you chose"), error.remedy) from error
        summary = f"Compared {', '.join(comparison.names[1:])} on {counted(comparison.count, 'case')}."
        return {"comparison": comparison.id, "summary": summary}

    @contextmanager
    def _cases(self, folder: Path, run: Run) -> Iterator[list[Case | BadRow]]:
        from studio.page.compare.cases import cases_at, cases_of

        match self.origin:
            case "picture":
                yield [Case(path.stem, path, self.label) for path in folder.iterdir()]
            case "dataset":
                yield list(cases_of(Store().dataset(self.cases), self.limit, DECLINED if self.compact_kinds else ()))
            case "earlier":
                yield Comparison(Archive(), self.cases).as_given()
            case "example":
                yield [Case(f"{row.path.stem}-{at}", row.path, row.instruction) for at, row in enumerate(EXAMPLE, 1)]
            case "files":
                path = uploads.inside(folder, self.file) if self.file else folder
                with cases_at(path, self.limit, run.progress, within=folder) as cases:
                    yield list(cases)
