"""What a run reports as it goes: its log, TensorBoard's events, and pictures of what the model makes."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from torch.utils.tensorboard import SummaryWriter

from engine.media import Media, default_suffix, frames_at, write
from synth.pair import Pair
from train.run import Record, Row, Run, Shown

GAP = 4  # pixels between the pictures of a strip
RATE = 8  # frames a second


class Journal:
    """Of a team's journals, only the first process's `writes`."""

    def __init__(self, run: Run, record: Record, tell: Callable[[str], None], writes: bool) -> None:
        self._run, self._steps, self._tell = run, record.recipe.steps, tell
        self._losses: list[float] = []
        self._board = None
        if writes:
            self._board = SummaryWriter(run.folder / "tensorboard", purge_step=record.saved_step + 1, flush_secs=10)
            for note in record.notes:
                tell(str(note))

    def log(self, row: Row) -> None:
        if self._board:
            self._run.append(row)
            self._losses.append(sum(row.losses.values()))
            scalars = row.model_dump(exclude={"step", "stage", "losses"})
            for name, value in (scalars | {f"loss/{name}": loss for name, loss in row.losses.items()}).items():
                self._board.add_scalar(name, value, row.step)

    def saved(self, step: int) -> None:
        self._run.amend(saved_step=step)
        self._tell(
            f"Saved step {step:,} of {self._steps:,}. Mean loss since the last save: {np.mean(self._losses):.4f}"
        )
        self._losses = []

    def show(self, step: int, strips: list[tuple[str, Media]]) -> None:
        """From each validation example's instruction and strip."""
        if self._board and strips:
            folder, shown = self._run.validation_folder(step), []
            folder.mkdir(parents=True, exist_ok=True)
            for number, (instruction, strip) in enumerate(strips, 1):
                shown.append(Shown(file=Path(f"{number}{default_suffix(strip)}"), instruction=instruction))
                write(strip, folder / shown[-1].file)
                (middle,) = frames_at(strip, [len(strip) // 2])
                self._board.add_image(f"validation/{number}", middle, step, dataformats="HWC")
            self._run.list_validation(step, shown)

    def close(self) -> None:
        if self._board:
            self._board.close()


def side_by_side(pair: Pair, result: Media) -> Media:
    """Source, result and target. A generator's example is one clip in all three parts, and has no source to show."""
    sides = [result, pair.target] if pair.mask is pair.target else [pair.source, result, pair.target]
    gap = np.full((pair.target.size[1], GAP, 3), 255, np.uint8)
    moments = zip(*(side.frames(pair.target.size) for side in sides), strict=True)
    return Media.of([np.hstack([part for frame in frames for part in (gap, frame)][1:]) for frames in moments], RATE)
