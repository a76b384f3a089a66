"""A training example."""

from dataclasses import dataclass

from engine.language.steps import Kind
from engine.media import Media


@dataclass(frozen=True)
class Pair:
    source: Media
    target: Media
    mask: Media  # where it is 0, source and target are identical; all 0 if the instruction names an absent object
    instruction: str
    kind: Kind
    name: str  # the object that the instruction names
