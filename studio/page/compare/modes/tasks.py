"""Comparing the modes from the page, as a background job."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, PositiveInt

from engine.animation.goal import load_goal
from engine.errors import UserError
from engine.text import counted
from studio import animation
from studio.animation import AUTO, Sampling
from studio.page.animate.choices import EditorName, GeneratorName
from studio.page.background import Run, Task
from studio.page.compare.modes import shelf
from studio.page.compare.tasks import INPUTS, Text
from studio.page.jobs import Json

if TYPE_CHECKING:
    from studio.mode_studies import Prompts

GOAL = "goal.npz"  # among the inputs, or else the three folders of an upload
PROMPTS, ASSERTIONS, FRAMES = "prompts", "assertions", "frames"
STUDY = "study"  # in the job's folder, until it is finished


class CompareModes(Task):
    tab = "modes"
    inputs = INPUTS
    origin: Literal["goal", "drawn", "files"]
    label: Text
    source: Text = ""  # a goal's or an upload's id
    modes: Annotated[tuple[Text, ...], Field(max_length=20)]
    seed: int = 0  # of a goal's noise; each of many prompts has its own
    seeds: PositiveInt = 1
    limit: PositiveInt | None = None
    generator: GeneratorName = AUTO
    editor: EditorName = AUTO
    sampling: Sampling = Sampling()

    @property
    def title(self) -> str:
        return self.label

    def run(self, run: Run) -> Json:
        from studio.mode_studies import study_modes  # this imports torch

        inputs, finished = run.folder / INPUTS, shelf.folder_of(run.folder.name)
        if not finished.exists():
            try:
                prompts, folder = self._prompts(inputs), run.folder / STUDY
                study_modes(prompts, folder, self.modes, self.seeds, None, self.sampling, run.progress, run.models)
            except UserError as error:
                message = error.cause.replace(f"{inputs / FRAMES} ", "That folder ").replace(f"{inputs}{os.sep}", "")
                raise UserError(message, error.remedy) from error
            finished.parent.mkdir(exist_ok=True)
            folder.rename(finished)
        overview = shelf.Study(finished).overview
        count, left_out = overview["count"], len(overview["leftOut"])
        summary = f"Compared {', '.join(self.modes)} on {counted(count, 'prompt')}."
        return {"comparison": finished.name, "summary": summary + f" {left_out:,} left out." * bool(left_out)}

    def _prompts(self, inputs: Path) -> "Prompts":
        from studio.mode_studies import Prompts, drawn_prompts, file_prompts

        match self.origin:
            case "drawn":
                return drawn_prompts(self.limit or 1)
            case "files":
                prompts, assertions = (next((inputs / name).glob("*"), None) for name in (PROMPTS, ASSERTIONS))
                if prompts is None:
                    raise UserError("Choose the prompts file.")
                return file_prompts(prompts, inputs / FRAMES, assertions, self.generator, self.editor, self.limit)
        from eval.animation.study import Case, Take

        if (goal := load_goal(inputs / GOAL)) is None:
            raise UserError("This job’s picture is gone. Start again from the Animate tab.")
        base = animation.choose_generator(goal.picture, goal.prompt, self.generator)
        take = Take(goal, animation.caption_for(goal, base), animation.examiner_for(goal))
        return Prompts(goal.prompt, [Case("picture", goal.prompt, "", lambda _: take, self.seed)], base)
