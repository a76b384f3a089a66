"""What an instruction asks for, as data."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from engine.language.colours import Colour


class Kind(StrEnum):
    REMOVE = "remove"
    RECOLOUR = "recolour"
    RESIZE = "resize"
    MOVE = "move"
    COUNT = "count"
    ADD = "add"
    REPLACE = "replace"
    BACKGROUND = "background"
    MASK = "mask"
    BOX = "box"
    ADD_TEXT = "add text"
    REMOVE_TEXT = "remove text"
    REPLACE_TEXT = "replace text"
    OTHER = "other"  # an edit, but none of the above: pose, style, material, weather, pattern, clothing
    NOTHING = "nothing"  # a prohibition, or no request at all


Side = Literal["left", "right", "top", "bottom", "middle"]
Level = Literal["top", "bottom"]
Which = Side | Literal["largest", "smallest", "front", "back"]
Relation = Literal["on", "in", "above", "below", "beside", "left of", "right of", "in front of", "behind", "with"]


@dataclass(frozen=True)
class Subject:
    """A thing that the instruction names."""

    noun: str  # lower case and singular, without article or modifiers: "dog", "wine glass"
    phrase: str  # with its descriptive words, without article, position or relation: "small brown dog"
    colour: Colour | None = None  # "the red cup"
    which: Which | None = None  # "the dog on the left", "the biggest cake"
    plural: bool = False  # "the cups", "both cups", "every cup", "everyone"
    count: int | None = None  # "both" is 2, "one of the cups" is 1
    relation: Relation | None = None  # how it stands to `anchor`: "the dirt on the train", "the man with a hat"
    anchor: "Subject | None" = None
    part_of: "Subject | None" = None  # "the dog's collar", "the door of the car", "the dirt from the train"
    level: Level | None = None  # of a corner, whose other half is `which`: "the cup in the top left"


@dataclass(frozen=True)
class Place:
    """Where something is to go: a side of the picture (a direction, for a move), or a relation to a thing."""

    side: Side | None = None
    relation: Relation | None = None
    anchor: Subject | None = None
    level: Level | None = None  # of a corner, whose other half is `side`: "in the top left"
    depth: Literal["front", "back"] | None = None  # "in the foreground", "in the distance"
    reach: Literal["slight", "far"] | None = None  # of a move: "a bit to the left", "all the way up"


@dataclass(frozen=True)
class Step:
    kind: Kind
    clause: str  # the words of the instruction that ask for this step
    subject: Subject | None = None  # what is acted on, or kept for a background; None for "it", "this" or unsaid
    colour: Colour | None = None  # of the recolouring, mask, box, text or background
    new: Subject | None = None  # what is added, what replaces the subject, or the new backdrop ("beach")
    place: Place | None = None
    scale: float | None = None  # RESIZE: the factor on each side
    total: int | None = None  # COUNT: how many there should be in the end
    change: int | None = None  # COUNT: how many more, or fewer if negative
    backdrop: Literal["blur", "transparent", "picture"] | None = None  # BACKGROUND without a colour
    text: str | None = None  # the words to write, as typed
    old_text: str | None = None  # the words to remove or replace, if the instruction gives them
    follows: bool = False  # `subject` comes from an earlier step, as for the "it" of "enlarge the cup and paint it red"
