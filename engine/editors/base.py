"""An editor is one call: a request in, and a result or a `Refusal` out."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from engine.geometry import Box, Selection
from engine.material import MaterialSource
from engine.media import Frame, Mask, Media
from engine.progress import Progress
from engine.spool import Spool


@dataclass(frozen=True)
class Request:
    media: Media  # editors always get sRGB
    instruction: str
    seed: int = 0
    selection: Selection | None = None
    reference: Media | None = None
    materials: MaterialSource | None = None


@dataclass(frozen=True)
class Provenance:
    editor: str
    weights: tuple[str, ...] = ()  # hub ids, folders or checkpoint names
    seed: int = 0
    settings: Mapping[str, object] = field(default_factory=dict)
    seconds: float = 0  # until the result was returned; a clip's frames are drawn later, as they are read


@dataclass(frozen=True)
class Chosen:
    """An object that the editor picked, in the source's pixels."""

    label: str
    box: Box
    frame: int = 0


@dataclass(frozen=True)
class Result:
    media: Media
    region: Media  # a `Mask` for each frame; where it is 0, `media` equals the source
    provenance: Provenance
    understood: tuple[str, ...] = ()  # each step of the instruction, in plain words
    chosen: tuple[Chosen, ...] = ()

    def save(self, path: str | Path, progress: Progress | None = None) -> Path:
        from engine.media import write

        return write(self.media, path, progress)


class Editor(Protocol):
    def edit(self, request: Request, progress: Progress) -> Result: ...


def lazily(
    source: Media, draw: Callable[[], Iterator[tuple[Frame, Mask]]], has_alpha: bool | None = None
) -> tuple[Media, Media]:
    """The media and region of a result whose frames `draw` makes. A still is drawn now, a clip as it is read."""
    masks = replace(source, has_alpha=False, profile=None, sound=None)
    if source.is_still:
        frame, mask = next(draw())
        return source.with_frames(lambda: iter([frame]), has_alpha), masks.with_frames(lambda: iter([mask]))
    regions = Spool()

    def frames() -> Iterator[Frame]:
        for index, (frame, mask) in enumerate(draw()):
            if index not in regions:
                regions[index] = mask
            yield frame

    def region() -> Iterator[Mask]:
        return iter(regions) if len(regions) == len(source) else (mask for _, mask in draw())

    return source.with_frames(frames, has_alpha), masks.with_frames(region)
