"""Runs as the page sees them: the workspace's, wherever they were started, and those that so far are only a job."""

import threading
from contextlib import suppress
from itertools import accumulate, count
from pathlib import Path

from engine.errors import Remedy, UserError
from studio.page.background import BACKGROUND
from studio.page.jobs import Json
from studio.page.train.curves import curves
from studio.page.train.tasks import Train, TrainExample
from train.choices import Choices, load_recipe
from train.recipe import Trains
from train.run import Run, State, runs

_changing = threading.RLock()


class Missing(UserError):
    def __init__(self, name: str) -> None:
        super().__init__(f"There is no run named {name!r}.")


def _jobs() -> dict[str, Json]:
    """By run, the newest first. A run keeps only its latest job."""
    return {job["title"]: job for job in BACKGROUND.of_tab(Train.tab)}


def is_busy() -> bool:
    return any(job["progress"] for job in _jobs().values())


def listing() -> list[Json]:
    jobs, stored = _jobs(), [run.name for run in runs()]
    unbegun = [name for name, job in jobs.items() if name not in stored and job["state"] != "done"]
    return [_summary(Run(name), jobs.get(name)) for name in [*unbegun, *stored]]


def _summary(run: Run, job: Json | None) -> Json:
    """Besides a run's own states, there are waiting, starting and damaged."""
    summary = {"name": run.name, "recipe": "", "step": 0, "steps": 0, "editor": None, "activity": None}
    try:
        status = run.status() if run.record() else None
    except UserError as error:
        return summary | {"state": "damaged", "failure": str(error)}
    if status:
        summary |= {key: getattr(status, key) for key in ("state", "step", "steps", "editor")}
        recipe, failure = status.record.choices.recipe, status.record.failure
    elif job:
        recipe, failure = job["arguments"]["choices"]["recipe"], job["message"] * (job["state"] == "failed")
        summary["state"] = State.FAILED if failure else State.STOPPED
    else:
        raise Missing(run.name)
    if job and (progress := job["progress"]):
        is_stepping = progress["stage"] == f"Training {run.name}"
        if progress["stage"] == "Stopping":
            summary["state"] = State.STOPPING
        elif summary["state"] not in (State.TRAINING, State.STOPPING):
            summary["state"] = "waiting" if job["state"] == "waiting" else State.TRAINING if is_stepping else "starting"
        summary["activity"], summary["secondsLeft"] = None if is_stepping else progress, progress["secondsLeft"]
    failure = failure if summary["state"] == State.FAILED else ""
    return summary | {"recipe": Path(recipe).stem, "failure": failure}


def detail(run: Run) -> Json:
    job = _jobs().get(run.name)
    summary = _summary(run, job) | {"job": job and job["id"]}
    if summary["state"] == "damaged" or not (record := run.record()):
        return summary | {"setup": None, "curves": None, "validated": []}
    recipe, stages = record.recipe, record.recipe.stages
    datasets = recipe.all_datasets
    setup = {
        "base": Path(recipe.base).name,
        "isCompact": recipe.trains == Trains.EDITOR,
        "isGenerator": recipe.trains == Trains.GENERATOR,
        "datasets": datasets,
        "notes": [note.page if isinstance(note, Remedy) else note for note in record.notes],
        "savedStep": record.saved_step,
        "microBatch": recipe.micro_batch,
        "validateEvery": recipe.validate_every if recipe.validation_examples else None,
        "validatesOnOwnPairs": bool(datasets) and not recipe.validation_data,
        "stages": [
            stage.model_dump(include={"name", "steps", "batch", "rate"})
            | {"end": end, "data": [Path(name).name for name in [*recipe.datasets_of(stage), *recipe.live_of(stage)]]}
            for stage, end in zip(stages, accumulate(stage.steps for stage in stages), strict=True)
        ],
    }
    return summary | {"setup": setup, "curves": curves(run), "validated": run.validated_steps()}


def free_name(stem: str) -> str:
    jobs = _jobs()
    return next(name for number in count(1) if not _is_taken(Run(name := f"{stem}-{number}"), jobs))


def _is_taken(run: Run, jobs: dict[str, Json]) -> bool:
    return run.folder.exists() or (run.name in jobs and jobs[run.name]["state"] != "done")


def start(task: Train) -> None:
    with _changing:
        if _is_taken(Run(task.name), _jobs()):
            raise UserError(f"There is a run named {task.name} already. Choose another name.")
        _queue(task)


def _queue(task: Train) -> None:
    _forget_job(task.name)
    BACKGROUND.start(task)


def resume(run: Run, steps: int | None, settings: dict[str, str], refresh: bool) -> None:
    with _changing:
        job, record = _idle_job(run), run.record()
        if not (record or job):
            raise Missing(run.name)
        earlier = record.choices if record else Choices(**(job or {})["arguments"]["choices"])
        choices = Choices(recipe=earlier.recipe, steps=steps, settings=settings).after(earlier)
        if record and record.saved_step and load_recipe(choices).steps <= record.saved_step:
            raise UserError(f"It has trained for {record.saved_step:,} steps. Give it more than that.")
        lacks_pairs = job and job["task"] == TrainExample.__name__ and not record
        _queue((TrainExample if lacks_pairs else Train)(name=run.name, choices=choices, refresh=refresh))


def stop(run: Run) -> None:
    run.request_stop()
    if job := _jobs().get(run.name):
        with suppress(UserError):  # it is another studio's, and has been asked
            BACKGROUND.cancel(job["id"])


def delete(run: Run) -> None:
    with _changing:
        _idle_job(run)
        run.delete()
        _forget_job(run.name)


def _idle_job(run: Run) -> Json | None:
    job = _jobs().get(run.name)
    if run.is_held() or (job and job["progress"]):
        raise UserError(f"{run.name} has not stopped yet.")
    return job


def _forget_job(name: str) -> None:
    if job := _jobs().get(name):
        BACKGROUND.remove(job["id"])
