"""One number, or why there is none."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Score:
    value: float | None
    reason: str = ""  # why there is no value
    model: str = ""  # empty where no model takes part


class Undefined(Exception):
    """The metric has no value for these inputs. The message says why."""
