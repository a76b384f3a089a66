"""Every mode on many prompts and seeds. Each clip is kept as it is made, so a stopped study goes on where it was."""

import hashlib
import json
import zlib
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from engine.animation.animator import Animator
from engine.animation.goal import Goal
from engine.animation.modes import Mode
from engine.animation.sampling import Sampling
from engine.diffusion.bases import Base
from engine.diffusion.generators.base import Generator, open_generator
from engine.diffusion.generators.compact import SHIPPED
from engine.errors import UserError
from engine.files import atomic
from engine.media import Media, write
from engine.models import loader, pipelines
from engine.progress import Progress, Turn
from engine.text import well_formed
from eval.animation import scoring
from eval.animation.scoring import Scored, Subject
from eval.compare.archive import key_of
from eval.metrics.score import Score
from eval.metrics.transition import Examiner

FORMAT = 1
CASES = "cases"  # the subfolder with a folder for each
PICTURE, ENDPOINT, SUPPORT, OUTLINED = "first.png", "endpoint.png", "support.png", "outlined.png"
_COMPACT_BATCH = 8


class Take(NamedTuple):
    goal: Goal
    caption: str  # the prompt, as the generator should read it
    examiner: Examiner | None


@dataclass(frozen=True)
class Case:
    id: str  # names its folder
    prompt: str
    kind: str
    prepare: Callable[[Path], Take]  # called twice, with a folder in which to keep what is dear to make
    seed: int | None = None  # of its first clips' noise; by default one that follows from the id


@dataclass(frozen=True)
class Plan:
    title: str
    cases: Sequence[Case]
    base: Base
    modes: Sequence[Mode]
    seeds: int
    embedded_seeds: int  # the first so many get the scores that need CLIP
    sampling: Sampling


@dataclass
class Outcome:
    case: Case
    problem: str = ""  # why it has no clips
    warning: str = ""  # about its support
    clips: dict[str, Scored] = field(default_factory=dict)  # by `clip_name`


def clip_name(mode: Mode, seed: int) -> str:
    return f"{mode.name.replace(':', '-')}-{seed}.mp4"


def noise_seed(case: Case, seed: int) -> int:
    """Each prompt has noise of its own. Noise decides much, so with shared noise prompts would not be independent."""
    return zlib.crc32(well_formed(f"{case.id} {seed}").encode()) if case.seed is None else (case.seed + seed) % 2**32


def run_study(plan: Plan, folder: Path, progress: Progress, turn: Turn = nullcontext) -> list[Outcome]:
    """`turn` is held while models work on one endpoint or one batch of clips, so that other work can come between."""
    generator, outcomes = open_generator(plan.base.name), [Outcome(case) for case in plan.cases]
    # All endpoints first, so that an editor and a generator do not keep unloading each other.
    for outcome in progress.over(outcomes, "Making endpoints", len(outcomes)):
        try:
            with turn():
                outcome.warning = outcome.case.prepare(folder / CASES / outcome.case.id).goal.support.warning
        except UserError as error:
            outcome.problem = str(error)
    ready = [outcome for outcome in outcomes if not outcome.problem]
    if not ready:
        raise UserError(f"No prompt could be animated. {outcomes[0].case.id}: {outcomes[0].problem}")

    setting = key_of(FORMAT, _identity(generator), astuple(plan.sampling), scoring.identity())
    size = _COMPACT_BATCH if plan.base.family == "compact" else 1
    batches = [ready[start : start + size] for start in range(0, len(ready), size)]
    within_batch = progress if len(batches) == 1 else progress.muted()
    for batch in progress.over(batches, "Animating", len(batches)):
        with turn():
            sheets = [_Sheet(outcome, folder / CASES / outcome.case.id, setting) for outcome in batch]
        _fill(sheets, plan, generator, within_batch, turn)
    return outcomes


def _fill(sheets: list["_Sheet"], plan: Plan, generator: Generator, progress: Progress, turn: Turn) -> None:
    @cache
    def animator() -> Animator:
        goals, captions, _ = zip(*(sheet.take for sheet in sheets), strict=True)
        return Animator(generator, goals, captions, plan.sampling, progress)

    for seed in range(plan.seeds):
        embed = seed < plan.embedded_seeds
        for mode in plan.modes:
            name = clip_name(mode, seed)
            if all(sheet.has(name, embed) for sheet in sheets):
                continue
            with turn():
                animations = animator().animate(mode, [noise_seed(sheet.outcome.case, seed) for sheet in sheets])
                made = [pair for pair in zip(sheets, animations, strict=True) if not pair[0].has(name, embed)]
                subjects = [Subject.of(animation, sheet.take.examiner) for sheet, animation in made]
                scores = scoring.score_clips(subjects, progress, embed)
            for (sheet, animation), scored in zip(made, scores, strict=True):
                sheet.add(name, animation.media, scored)


class _Sheet:
    """A case's clips and scores on disk. Those made from another goal, generator or metric are not read."""

    def __init__(self, outcome: Outcome, folder: Path, setting: str) -> None:
        self.outcome, self._folder, self._file = outcome, folder, folder / "scores.json"
        self.take = outcome.case.prepare(folder)
        goal, caption, examiner = self.take
        pixels = [
            hashlib.sha256(part.tobytes()).hexdigest() for part in (goal.picture, goal.endpoint, goal.support.mask)
        ]
        self._key = key_of(setting, pixels, caption, examiner and examiner.identity, outcome.case.seed)
        try:
            kept = json.loads(self._file.read_bytes())
            if kept["key"] == self._key:
                outcome.clips = {name: _scored(fields) for name, fields in kept["clips"].items()}
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            pass
        if not outcome.clips:
            self._file.unlink(missing_ok=True)
            pictures = goal.picture, goal.endpoint, goal.support.mask, goal.outlined()
            for name, picture in zip((PICTURE, ENDPOINT, SUPPORT, OUTLINED), pictures, strict=True):
                write(Media.of([picture]), folder / name)

    def has(self, name: str, embedded: bool) -> bool:
        scored = self.outcome.clips.get(name)
        return scored is not None and bool(scored.similarity or not embedded) and (self._folder / name).exists()

    def add(self, name: str, clip: Media, scored: Scored) -> None:
        write(clip, self._folder / name)
        self.outcome.clips[name] = scored
        clips = {name: asdict(scored) for name, scored in self.outcome.clips.items()}
        with atomic(self._file) as scratch:
            scratch.write_text(json.dumps({"format": FORMAT, "key": self._key, "clips": clips}), encoding="utf-8")


def _scored(fields: dict) -> Scored:
    return replace(Scored(**fields), scores={key: Score(**score) for key, score in fields["scores"].items()})


def _identity(generator: Generator) -> list[object]:
    base = generator.base
    if base.family == "compact":
        weights: object = hashlib.sha256(SHIPPED.read_bytes()).hexdigest()
    else:
        files = sorted(path for path in pipelines.require_folder(base).glob("*/*") if path.is_file())
        weights = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return [base.name, weights, base.steps, base.guidance, base.frames, base.area, str(loader.dtype())]
