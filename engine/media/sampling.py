"""Picking a few frames out of many."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Protocol, runtime_checkable

from engine.media.clip import Frame, Media, Size


@runtime_checkable
class Picker(Protocol):
    """A `Media.decode` that can skip the frames that are not wanted."""

    def pick(self, indices: Sequence[int], size: Size) -> Iterator[Frame]:
        """`indices` rise and do not repeat."""


def evenly_spaced(length: int, count: int) -> list[int]:
    """`count` indices from the first to the last, or all of them if there are fewer."""
    count = min(count, length)
    return [round(step * (length - 1) / max(count - 1, 1)) for step in range(count)]


def frames_at(media: Media, indices: Iterable[int], size: Size | None = None) -> list[Frame]:
    """The frames at `indices`, which work as a list's do and may come in any order, in one pass."""
    positions = [range(len(media))[index] for index in indices]
    wanted = sorted(set(positions))
    if not wanted:
        return []
    if isinstance(media.decode, Picker):
        found = dict(zip(wanted, media.decode.pick(wanted, size or media.size), strict=True))
    else:
        keep = set(wanted)
        found = {i: frame for i, frame in enumerate(islice(media.frames(size), wanted[-1] + 1)) if i in keep}
    return [found[position] for position in positions]
