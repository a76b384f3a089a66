"""What goes into the library, and what comes out of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from engine.geometry import Box
from engine.media import Frame, Mask, Size

# Where a photo's masks come from: a COCO file, its own transparency, the models, or nowhere, as it has no objects.
ANNOTATED, CUTOUT, FOUND, BACKGROUND = "annotated", "cutout", "found", "background"

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class NewObject:
    name: str
    masks: Sequence[Mask]  # one for each frame, the size of its photo
    whole: bool
    caption: str = ""
    family: str = ""
    crowd: bool = False


@dataclass(frozen=True, eq=False)
class NewPhoto:
    frames: Sequence[Frame]  # opaque sRGB
    origin: str
    objects: Sequence[NewObject] = ()
    others: Sequence[str] = ()  # a name for each thing that was seen in it and is not among `objects`
    caption: str = ""
    licence: str = ""
    rate: float = 0
    backdrop: bool = False


@dataclass(frozen=True)
class StoredPhoto:
    """A still or a clip."""

    id: int
    digest: str  # SHA-256 of the file
    file_name: str
    caption: str
    licence: str  # "" where unknown
    origin: str
    size: Size
    frames: int  # 1 for a still
    rate: float  # frames a second; 0 for a still
    present: tuple[str, ...]  # a name for each thing seen in it, kept or not: two dogs give "dog" twice
    backdrop: bool  # a place, with no subject that dominates it


@dataclass(frozen=True)
class StoredObject:
    id: int
    photo: int
    name: str  # the brief caption: "dog"
    family: str  # COCO's supercategory; "" where unknown
    crowd: bool
    whole: bool  # in one piece and clear of the edge in every frame, so that it can be pasted elsewhere
    area: int  # in the first frame, as is the box
    box: Box
    # The detailed caption, without an article: "brown dog lying down". It may be true of a namesake too.
    caption: str = ""
    frames: int = 1  # as many as its photo has; it is visible in all of them


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    total: int  # on all pages
