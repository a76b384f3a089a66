"""The training loop, for every kind of model and any number of processes."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor

from engine.errors import Cancelled, Remedy, UserError, for_page
from engine.media import Media
from engine.models import loader
from engine.models.memory import is_exhaustion
from engine.progress import Progress, Update
from train.choices import Choices
from train.data.encoded import Batch
from train.data.feeds import EncodedFeed, LiveFeed, Turn
from train.data.mixture import Mixture
from train.interrupting import interruptible
from train.journal import Journal, side_by_side
from train.memory import LESS_MEMORY
from train.optimiser import Optimiser
from train.pace import Pace
from train.run import Record, Row, Run
from train.start import begin, learner_for
from train.team import Team

SECONDS_BETWEEN_SAVES = 15 * 60  # at most, however slow the steps are
PASSES_TO_LEARN = 3  # a backward pass takes as long as two forward ones


def train(
    choices: Choices,
    run: Run,
    progress: Progress,
    tell: Callable[[str], None] = lambda line: None,
    refresh: bool = False,
) -> None:
    """Train until the recipe ends, from wherever the run last saved. A stop saves it, and raises `Cancelled`."""
    team = Team()

    def listen(update: Update) -> None:
        if run.is_asked_to_stop:
            raise Cancelled
        progress.report(update.stage, update.done, update.total, update.seconds_left)

    with ExitStack() as stack:
        team.from_first(lambda: stack.enter_context(run.held()))
        shards = team.size if team.shards_the_base else 1
        record = team.from_first(lambda: begin(run, choices, refresh, shards, Progress(listen)))
        journal = stack.enter_context(closing(Journal(run, record, tell, team.is_first)))
        try:
            _Trainer(run, record, team, journal, Progress(listen)).train()
        except Cancelled:
            raise
        except Exception as error:
            failure = UserError("Out of memory.", LESS_MEMORY) if is_exhaustion(error) else error
            with suppress(OSError):  # the disk may be full
                run.amend(failure=for_page(failure) or type(failure).__name__)
            if failure is error:
                raise
            raise failure from None


class _Trainer:
    def __init__(self, run: Run, record: Record, team: Team, journal: Journal, progress: Progress) -> None:
        self._run, self._recipe, self._team, self._journal, self._progress = run, record.recipe, team, journal, progress
        self._step = self._saved = record.saved_step
        self._saved_at = time.monotonic()
        self._learner = learner_for(self._recipe, run)
        self._mixture = Mixture(self._recipe, self._learner.shapes, run.pins)
        parts = self._recipe, self._mixture, self._learner, team
        self._feed = EncodedFeed(*parts, run.encoded) if self._learner.encodes_ahead else LiveFeed(*parts)
        self._pace = Pace(self._recipe, self._validation_in_steps())

    def train(self) -> None:
        owes_validation = self._team.from_first(self._owes_validation)
        while self._step < self._recipe.steps or owes_validation:
            steps = self._feed.window(self._step, self._progress)
            self._load()
            try:
                if owes_validation:
                    self._validate()
                owes_validation = False
                self._train(steps)
            finally:
                del self._model, self._optimiser
                loader.free_large()
            self._feed.discard()
        self._feed.discard()  # of a run that was killed after its last save

    def _owes_validation(self) -> bool:
        """Whether the run was stopped or killed while validating."""
        shown = self._run.validation(self._step) if self._step in self._run.validated_steps() else []
        return self._recipe.validates_at(self._step) and len(shown) < len(self._mixture.validation)

    def _validation_in_steps(self) -> float:
        sampled = self._learner.passes_to_sample * sum(one.pixels for one in self._mixture.validation)
        passes = self._mixture.passes(min(self._step, self._recipe.steps - 1))
        return sampled / (PASSES_TO_LEARN * sum(one.pixels for one in passes) / self._team.size)

    def _load(self) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self._recipe.seed)
            self._model: Any = self._learner.build()
        backbone = self._model.backbone
        if self._recipe.checkpointing:
            backbone.transformer.enable_gradient_checkpointing()
        for block in backbone.blocks if self._recipe.compile else []:
            block.compile()
        self._team.place(self._model, backbone)
        self._optimiser = Optimiser(self._model, self._recipe)
        if self._step:
            self._optimiser.load(self._run.state_file)

    def _train(self, steps: range) -> None:
        totals: dict[str, Tensor] = {}
        start, waited = time.perf_counter(), self._feed.waited
        with closing(self._feed.batches(steps)) as batches:
            for turn, batch in batches:
                batch = self._on_device(batch)
                if self._is_stopped(f"Training {self._run.name}", self._step, self._recipe.steps):
                    self._save(turn, batch)
                    raise Cancelled
                stage_index, within = self._recipe.stage_at(turn.step)
                stage = self._recipe.stages[stage_index]
                weight = turn.counts * len(turn.examples.indices) / stage.batch
                with self._learner.fast_kernels():
                    losses = self._losses(turn, batch)
                    (weight * torch.stack(list(losses.values())).sum()).backward()
                totals = {name: totals.get(name, 0) + weight * loss.detach() for name, loss in losses.items()}
                if not turn.is_last:
                    continue

                means = dict(zip(totals, self._team.sum(torch.stack(list(totals.values()))).tolist(), strict=True))
                norm, rate = self._team.sum(self._optimiser.gradient).norm().item(), stage.rate_at(within)
                if not math.isfinite(norm + sum(means.values())):
                    raise self._diverged(self._step + 1)
                self._optimiser.step(rate, norm)
                self._step += 1
                self._pace.stepped()
                times = {"seconds": time.perf_counter() - start, "waited": self._feed.waited - waited}
                self._journal.log(
                    Row(step=self._step, stage=stage.name, rate=rate, losses=means, gradient_norm=norm, **times)
                )
                validate = self._recipe.validates_at(self._step)
                is_late = self._team.any(time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES)
                if validate or is_late or self._step % self._recipe.save_every == 0 or self._step == steps.stop:
                    self._save(turn, batch)
                if validate:
                    self._validate()
                totals, start, waited = {}, time.perf_counter(), self._feed.waited

    def _on_device(self, batch: Batch) -> Batch:
        return {name: tensor.to(self._team.device) for name, tensor in batch.items()}

    def _losses(self, turn: Turn, batch: Batch) -> dict[str, Tensor]:
        seed = np.random.SeedSequence([self._recipe.seed, turn.step, turn.number]).generate_state(1)[0]
        return self._model(batch, torch.Generator().manual_seed(int(seed)))

    def _is_stopped(self, stage: str, done: int, total: int) -> bool:
        """Report, and learn whether any of the team's processes was told to stop."""
        try:
            self._progress.report(stage, done, total, self._pace.seconds_left(self._step))
        except Cancelled:
            return self._team.any(True)
        return self._team.any(False)

    def _diverged(self, step: int) -> UserError:
        kept = f"The save of step {self._saved:,} is kept" if self._saved else "Nothing had been saved"
        slower = Remedy("Resume with a lower --set rate=RATE.", "Lower the rate under “Resume with changes”.")
        return UserError(f"Training diverged at step {step:,}. {kept}.", slower)

    @torch.no_grad()
    @torch.compiler.set_stance("force_eager")  # or compiled blocks would be compiled again, for these few passes
    def _save(self, turn: Turn, batch: Batch) -> None:
        """The last update has not been tried yet, so it is tried first: bad weights must not replace good ones."""
        if self._step == self._saved:
            return
        with self._learner.fast_kernels():
            losses = self._losses(turn, batch)
        if self._team.any(not all(loss.isfinite() for loss in losses.values())):
            raise self._diverged(self._step)

        def write() -> None:
            # The checkpoint first: a run whose state says that it finished then always has its final weights.
            self._learner.save(self._model, self._step, self._mixture.collages)
            self._optimiser.save(self._run.state_file, self._step)
            self._journal.saved(self._step)

        self._team.from_first(write)
        self._saved, self._saved_at = self._step, time.monotonic()

    @torch.no_grad()
    @torch.compiler.set_stance("force_eager")
    def _validate(self) -> None:
        """All processes do the same, since under FSDP none has the whole model. The next step notices a stop."""
        strips: list[tuple[str, Media]] = []
        stage, every = f"Validating step {self._step:,}", self._mixture.validation
        with self._pace.validating(), suppress(Cancelled):
            for examples in every:
                (pair,), batch = examples.load(), self._on_device(self._feed.batch(examples))
                with interruptible(lambda: self._is_stopped(stage, len(strips), len(every))):
                    result = self._learner.result(self._model, pair, batch)
                strips.append((pair.instruction, side_by_side(pair, result)))
        self._journal.show(self._step, strips)
