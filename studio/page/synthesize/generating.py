"""Generating pairs, and moving the thresholds of their filter."""

from dataclasses import asdict

from fastapi import APIRouter

from engine.errors import UserError
from studio.cli.pairs import pairs_in_words
from studio.page import uploads
from studio.page.background import BACKGROUND, Run
from studio.page.jobs import Json
from studio.page.review.finding import dataset_of
from studio.page.synthesize.tasks import UPLOAD, SynthesisTask, finished, hiding_paths, made_earlier
from synth.store import Store
from synth.store.store import checked_name

# What an upload may hold.
CAPTIONS, MEDIA, UPSCALER = "captions.txt", "media", "upscaler"

router = APIRouter()


class GeneratePairs(SynthesisTask):
    dataset: str
    count: int
    choice: Json  # as `Choices`

    @property
    def title(self) -> str:
        return f"Generate {pairs_in_words(self.count)} in {self.dataset}, with {self.choice['generator']}"

    def carry_out(self, run: Run) -> Json:
        from synth.generate.job import generate_dataset
        from synth.generate.plan import Plan

        folder = run.folder / UPLOAD
        subjects = next((path for path in (folder / MEDIA, folder / CAPTIONS) if path.exists()), None)
        plan = Plan.of(subjects, next(folder.glob(f"{UPSCALER}/*"), None), **self.choice)
        count = made_earlier(run, self.dataset, plan.series) + self.count
        done = generate_dataset(Store(), self.dataset, plan, count, progress=run.progress, turn=run.models)
        failed = f"{done.made.failed:,} failed." if done.made.failed else ""
        lines = f"Made {pairs_in_words(self.count - done.made.failed)}.", failed, done.writing.summary
        problems = [*done.writing.problems, *done.made.problems, *done.filtered.judged.problems]
        return finished(run, " ".join(filter(None, (*lines, done.filtered.summary))), problems)


class FilterPairs(SynthesisTask):
    dataset: str
    thresholds: Json

    @property
    def title(self) -> str:
        return f"Filter {self.dataset}"

    def carry_out(self, run: Run) -> Json:
        from synth.generate.job import filter_dataset

        filtered = filter_dataset(Store().dataset(self.dataset), self.thresholds, run.progress, run.models)
        return finished(run, filtered.summary, filtered.judged.problems)


@router.get("/generators")
def list_generators() -> Json:
    from engine.diffusion.bases import COMPACT, is_here
    from engine.settings import load_settings
    from synth import world
    from synth.generate.plan import generators, kinds_of

    writer = load_settings().writer
    rows = [
        {
            "name": base.name,
            "summary": base.summary,
            "gigabytes": base.gigabytes,
            "licence": base.licence,
            "isHere": is_here(base),
            "isDrawn": base.family == COMPACT,
            "layers": base.mixed_layers,
            "kinds": {"stills": kinds_of(base, False), "clips": kinds_of(base, True) if base.frames > 1 else None},
        }
        for base in generators()
    ]
    return {"generators": rows, "limits": world.LIMITS, "examples": world.EXAMPLES, "writer": writer and writer.model}


@router.post("/generated/{upload_id}")
def generate(upload_id: str, task: GeneratePairs) -> Json:
    from engine.models.pipelines import require_folder
    from synth.generate.plan import Choices, checked, generators
    from synth.making.datasets import check_count

    check_count(task.count)
    if task.choice.get("generator") not in [base.name for base in generators()]:  # never a folder of this machine
        raise UserError("Choose one of the generators.")
    base, _ = checked(Choices.of(task.choice))
    if base.hub_id:
        with hiding_paths():
            require_folder(base)
    named = task.model_copy(update={"dataset": checked_name(task.dataset)})
    return BACKGROUND.start(named, lambda folder: uploads.hand_over(upload_id, folder / UPLOAD))


@router.get("/datasets/{key}/funnel")
def funnel(key: int) -> Json:
    from synth.generate.funnel import funnel_of

    return asdict(funnel_of(dataset_of(key)))


@router.post("/filters")
def start_filter(task: FilterPairs) -> Json:
    from synth.generate.filtering import Thresholds

    Thresholds().updated(task.thresholds)
    return BACKGROUND.start(task)
