"""Finding objects in a still or a clip and following them: through cuts, exits and late entrances."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

from engine.geometry import Box, Selection, mask_iou
from engine.media import Mask, evenly_spaced
from engine.perception.finder import NotFound
from engine.perception.footage import Footage
from engine.perception.look import MOST_OBJECTS
from engine.perception.outline import outline_selection, outline_sightings
from engine.perception.track import Track
from engine.perception.tracker import propagate
from engine.progress import Progress

SECONDS_BETWEEN_SEARCHES = 1.5
SAME_OBJECT = 0.82  # the least cosine between the recogniser's views of a selected object, in two shots

Found = list[tuple[str, Mask]]  # each with its label


@dataclass(frozen=True)
class Search:
    find: Callable[[int], Found]  # in a frame; raises `NotFound`
    several: bool = False  # whether others that come into view later are meant too
    first: int | None = None  # the frame to begin with


def search_for_selection(footage: Footage, selection: Selection, noun: str | None) -> Search:
    """`selection` is in the footage's pixels. In other shots, the object is recognised by its looks."""
    look, label = footage.look(selection.frame), noun or "selection"
    selected = outline_selection(look, selection, noun)

    def find(index: int) -> Found:
        if index == selection.frame:
            return [(label, selected)]
        if index not in footage.shot_of(selection.frame):
            known, other = look.embedding(Box.around(selected)), footage.look(index)
            alike = {s: (other.embedding(s.box) @ known.T).item() for s in other.everything(least=0.5)[:5]}
            if max(alike.values(), default=0) >= SAME_OBJECT:
                return [(label, outline_sightings(other, [max(alike, key=alike.__getitem__)])[0])]
        raise NotFound("The selected object is not in this frame.")

    return Search(find, first=selection.frame)


def follow(
    footage: Footage,
    search: Search,
    progress: Progress,
    on_first: Callable[[list[Track]], None] = lambda tracks: None,
    seconds_after: float = 0,
) -> list[Track]:
    """A track for each object in each shot. `on_first` gets the first ones found, before the long work starts."""
    tracks: list[Track] = []
    misses: list[NotFound] = []

    def frames_done() -> Iterator[None]:
        for shot, index in _search_order(footage, search.first):
            present = [track for track in tracks if index in track]
            if (present and not search.several) or len(present) >= MOST_OBJECTS:
                continue
            if not tracks:
                progress.report("Looking for the object")
            try:
                found = search.find(index)
            except NotFound as miss:
                misses.append(miss)
                progress.give_way()
                continue
            fresh = [Track(label, index, mask) for label, mask in found if _is_new(mask, present, index)]
            if fresh and not tracks:
                on_first(fresh)
            span = shot if search.several else _gap_around(index, shot, tracks)
            tracks.extend(fresh)
            for path in (range(index, span.stop), range(index, span.start - 1, -1)) if fresh else ():
                for reached, masks in propagate(footage, [track[index] for track in fresh], path):
                    for track, mask in zip(fresh, masks, strict=True):
                        track[reached] = mask
                    yield

    for _ in progress.over(frames_done(), "Following the object", len(footage), seconds_after):
        pass
    if not tracks:
        raise misses[0] if misses else NotFound("Could not outline the object. Click it, or draw a box around it.")
    return tracks


def _search_order(footage: Footage, first: int | None) -> Iterator[tuple[range, int]]:
    """Frames to look in. A shot's middle comes first: objects are seldom half out of view there."""
    if first is not None:
        yield footage.shot_of(first), first
    for shot in footage.shots:
        count = 2 + int(len(shot) / footage.rate / SECONDS_BETWEEN_SEARCHES)
        for position in dict.fromkeys(chain([len(shot) // 2], evenly_spaced(len(shot), count))):
            if shot[position] != first:
                yield shot, shot[position]


def _is_new(mask: Mask, present: list[Track], index: int) -> bool:
    return mask.max() > 127 and all(mask_iou(mask, track[index]) < 0.25 for track in present)


def _gap_around(index: int, shot: range, tracks: list[Track]) -> range:
    """The frames about `index` that no track covers, so that one object never becomes two."""
    covered = [frame for track in tracks for frame in track.boxes if frame in shot]
    start = max((frame + 1 for frame in covered if frame < index), default=shot.start)
    return range(start, min((frame for frame in covered if frame > index), default=shot.stop))
