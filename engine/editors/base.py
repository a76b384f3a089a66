"""An editor is one call: a request in, and a result or a `Refusal` out."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol, runtime_checkable

from engine.errors import UserError
from engine.geometry import Box, Selection
from engine.material import MaterialSource
from engine.media import Frame, Mask, Media, Size, default_suffix, write
from engine.perception.track import Track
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
    source_caption: str = ""  # for editors that work from captions, and otherwise derive them
    target_caption: str = ""
    frame_share: float = 1  # of the user's frame that `media` shows, if it is a crop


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

    @classmethod
    def of(cls, track: Track, size: Size) -> "Chosen":
        return cls(track.label, track.boxes[track.anchor].rescaled(track.size, size), track.anchor)


@dataclass(frozen=True)
class Result:
    media: Media
    region: Media  # a `Mask` for each frame; where it is 0, `media` equals the source
    provenance: Provenance
    understood: tuple[str, ...] = ()  # each step of the instruction, in plain words
    chosen: tuple[Chosen, ...] = ()
    made_transparent: bool = False  # by the edit, so that a format without alpha would undo it

    @property
    def suffix(self) -> str:
        """Of a file that holds the whole result."""
        return ".webm" if self.made_transparent and not self.media.is_still else default_suffix(self.media)

    def save(self, path: str | Path, progress: Progress | None = None) -> Path:
        if self.made_transparent and Path(path).suffix.lower() in (".jpg", ".jpeg", ".mp4"):
            raise UserError(f"{Path(path).suffix} cannot hold a transparent background. Save it as {self.suffix}.")
        return write(self.media, path, progress)


class Editor(Protocol):
    def edit(self, request: Request, progress: Progress) -> Result: ...


@runtime_checkable
class Preparing(Protocol):
    """An editor whose text encoder may not fit beside its transformer, so that many texts are best embedded at once."""

    def prepared(self, request: Request, progress: Progress) -> Editor:
        """An editor for this request alone, which has no need of the text encoder."""


def masks_for(source: Media, masks: Callable[[], Iterator[Mask]]) -> Media:
    """Masks with the size and timing of `source`."""
    return replace(source, profile=None, sound=None).with_frames(masks, has_alpha=False)


def lazily(
    source: Media, draw: Callable[[], Iterator[tuple[Frame, Mask]]], has_alpha: bool | None = None
) -> tuple[Media, Media]:
    """The media and region of a result whose frames `draw` makes. A still is drawn now, a clip as it is read."""
    if source.is_still:
        frame, mask = next(draw())
        return source.with_frames(lambda: iter([frame]), has_alpha), masks_for(source, lambda: iter([mask]))
    regions = Spool()

    def frames() -> Iterator[Frame]:
        for index, (frame, mask) in enumerate(draw()):
            if index not in regions:
                regions[index] = mask
            yield frame

    def region() -> Iterator[Mask]:
        return iter(regions) if len(regions) == len(source) else (mask for _, mask in draw())

    return source.with_frames(frames, has_alpha), masks_for(source, region)
