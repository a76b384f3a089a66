"""The tab's background jobs. Runs take turns, as each wants all of the device."""

from engine.diffusion.bases import BASES
from engine.errors import UserError
from engine.models import pipelines
from studio.page import background
from studio.page.background import Task
from studio.page.jobs import Json
from studio.page.train.process import make_room, train_apart
from synth.store import Store
from train.choices import Choices
from train.run import Run

EXAMPLE = Choices(
    recipe="finetune", steps=30, datasets=["example"], settings={"unreviewed": "true", "validate_every": "10"}
)
EXAMPLE_PAIRS, EXAMPLE_KINDS = 48, "recolour, mask"


class Train(Task):
    tab = "train"
    name: str
    choices: Choices
    refresh: bool = False

    @property
    def title(self) -> str:
        return self.name

    def run(self, run: background.Run) -> Json:
        make_room()
        try:
            train_apart(self.name, self.choices, self.refresh, run)
        except UserError as error:
            if not (trained := Run(self.name)).is_held():
                trained.amend(failure=str(error))  # the trainer cannot note a crash, and does not note a refusal
            raise
        return {"summary": "Finished."}


class TrainExample(Train):
    """Makes its own pairs first."""

    def run(self, run: background.Run) -> Json:
        from synth.making.datasets import make_dataset
        from synth.making.recipes import CollageRecipe, library_or_starter, mix_of

        recipe = CollageRecipe.of(library_or_starter(run.progress), mix_of(EXAMPLE_KINDS), 0, False)
        make_dataset(Store(), self.choices.datasets[0], recipe, EXAMPLE_PAIRS, progress=run.progress)
        return super().run(run)


class DownloadBase(Task):
    tab = "bases"
    name: str

    @property
    def title(self) -> str:
        return f"Download {self.name}"

    def run(self, run: background.Run) -> Json:
        pipelines.download(BASES[self.name], run.progress)
        return {"summary": f"{self.name} is ready to train on."}
