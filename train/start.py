"""Everything that is checked and fixed before a run loads a model."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from engine.errors import Remedy, UserError
from engine.progress import Progress
from train.choices import Choices, load_recipe
from train.data.mixture import Mixture
from train.learners import adapter, editor, generator
from train.learners.base import Learner
from train.memory import LESS_MEMORY, check_ram, memory_for
from train.needs import check_present
from train.optimiser import read_state
from train.recipe import Recipe, Trains
from train.run import Note, Record, Run

_NEW_RUN = Remedy("Choose a new name with --run.", "Start a new run.")


def learner_for(recipe: Recipe, run: Run) -> Learner:
    kinds: dict[Trains, Callable[[Recipe, Path], Learner]] = {
        Trains.EDITOR: editor.EditorLearner,
        Trains.GENERATOR: generator.GeneratorLearner,
        Trains.ADAPTER: adapter.AdapterLearner,
    }
    return kinds[recipe.trains](recipe, run.checkpoint(recipe.trains))


def begin(run: Run, choices: Choices, refresh: bool, shards: int, progress: Progress) -> Record:
    """Begin or resume a run that this process holds. One that is refused keeps all that it had."""
    before = run.record() if run.has_begun else None
    if before is None and (run.has_begun or any(run.checkpoint(kind).exists() for kind in Trains)):
        raise UserError(f"{run.folder} holds weights that cannot be resumed.", _NEW_RUN)
    choices = run.continued(choices)
    recipe = load_recipe(choices)
    step = read_state(run.state_file)["step"] if before and (before.saved_step or run.state_file.exists()) else 0
    if before and _identity(before.recipe, run) != _identity(recipe, run):
        if step:
            raise UserError(f"The run {run.name} has another model, base or optimiser than this recipe.", _NEW_RUN)
        before = None  # it saved nothing, so it may begin again as another
    notes = _pin(run, recipe, before is None or refresh, shards, progress)
    if before and before.recipe != recipe:
        notes.append(f"The recipe has changed since {run.name} last ran. The new one applies from step {step + 1:,}.")
    if refresh or not before or before.recipe.mix != recipe.mix:  # all else is in an encoded example's key
        shutil.rmtree(run.encoded, ignore_errors=True)
    run.write(record := Record(choices=choices, recipe=recipe, saved_step=step, notes=notes))
    run.rewind(step)
    return record


def _identity(recipe: Recipe, run: Run) -> object:
    return recipe.trains, recipe.optimiser, learner_for(recipe, run).identity


def _pin(run: Run, recipe: Recipe, anew: bool, shards: int, progress: Progress) -> list[Note]:
    """New pins replace the old ones only once they have passed."""
    learner, folder = learner_for(recipe, run), run.pins.with_suffix(".new") if anew else run.pins
    if anew:
        shutil.rmtree(folder, ignore_errors=True)
    check_present(recipe)
    learner.check()
    check_ram(recipe, int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    notes = _memory_notes(recipe, shards)
    notes += Mixture(recipe, learner.shapes, folder).pin(learner.family, progress)
    if anew:
        shutil.rmtree(run.pins, ignore_errors=True)
        folder.mkdir(exist_ok=True)
        folder.rename(run.pins)
    return notes


def _memory_notes(recipe: Recipe, shards: int) -> list[Note]:
    memory = memory_for(recipe, shards)
    needed, free = (f"{size / 1e9:.1f} GB" for size in (memory.needed, memory.free))
    need = f"This recipe needs about {needed}, and the {memory.device} has {free} free"
    if memory.least > memory.free:
        raise UserError(f"{need}. Choose a smaller base or rank, or shard the base over several GPUs with FSDP.")
    return [] if memory.fits else [f"{need}, so it may run out.", LESS_MEMORY]
