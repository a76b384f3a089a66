"""How long a run has left. Validating a full-size model on clips can take longer than the steps between."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from train.recipe import Recipe

RECENT_STEPS = 100


class Pace:
    """Until a validation has been timed, it is taken to last as long as `guess` steps."""

    def __init__(self, recipe: Recipe, guess: float) -> None:
        self._recipe, self._guess = recipe, guess
        self._ends: deque[float] = deque(maxlen=RECENT_STEPS)  # of steps, by a clock that stands during validation
        self._stood = 0.0
        self._validation: float | None = None
        self._validating_since: float | None = None

    def stepped(self) -> None:
        self._ends.append(time.monotonic() - self._stood)

    @contextmanager
    def validating(self) -> Iterator[None]:
        self._validating_since = start = time.monotonic()
        yield
        self._validating_since, self._validation = None, time.monotonic() - start
        self._stood += self._validation

    def seconds_left(self, step: int) -> float | None:
        """The first step is not timed, as it also loads and compiles."""
        if len(self._ends) < 2:
            return None
        each_step = (self._ends[-1] - self._ends[0]) / (len(self._ends) - 1)
        each_validation = self._guess * each_step if self._validation is None else self._validation
        last, every = self._recipe.steps, self._recipe.validate_every
        validations = 1 + (last - 1) // every - step // every if step < last else 0
        left = (last - step) * each_step + validations * each_validation
        if self._validating_since is not None:
            left += max(0, each_validation - (time.monotonic() - self._validating_since))
        return left
