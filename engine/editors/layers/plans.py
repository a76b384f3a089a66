"""From a step, and the objects found for it, to the operation for each frame."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import cv2

from engine.editors.base import Request
from engine.editors.layers import placing, supplies
from engine.errors import Beyond, Refusal
from engine.geometry import Box, Selection
from engine.language.colours import BASIC
from engine.language.steps import Kind, Step
from engine.layers import backdrops
from engine.layers import operations as ops
from engine.layers.lettering import ink_colour, lettering
from engine.media import Frame, Size
from engine.perception import motion, things
from engine.perception.footage import Footage
from engine.perception.track import Track
from engine.progress import Progress

MOST_ADDED = 12
SCALES = 0.05, 8.0


@dataclass(frozen=True)
class Plan:
    operation: Callable[[int], ops.Operation | None]  # for a frame; None leaves it, but for what is vacated
    tracks: list[Track] = field(default_factory=list)  # lifted into layers, all of which the operation is given
    vacates: bool = False  # the tracks leave their places, so the background behind them must be filled
    erased: Mapping[int, Box] = field(default_factory=dict)  # a box to fill, by frame
    transparent: bool = False
    keeps_alpha: bool = False  # paint does not change what is see-through
    sketch: Callable[[int], Frame | None] = lambda index: None  # for a frame, as `fill` takes it


@dataclass(frozen=True)
class Planner:
    step: Step
    request: Request
    footage: Footage
    selection: Selection | None  # in the footage's pixels
    size: Size  # of the frames that will be drawn
    progress: Progress

    def plan(self, tracks: list[Track]) -> Plan:
        step = self.step
        colour = step.colour.rgb if step.colour else BASIC["red"]
        match step.kind:
            case Kind.RECOLOUR:
                wheeled = all(things.is_a(track.label.rpartition(" ")[2], "wheeled") for track in tracks)
                return Plan(lambda _: ops.Recolour(colour, spares_trim=wheeled), tracks, keeps_alpha=True)
            case Kind.MASK:
                return _always(ops.DrawMask(colour), tracks)
            case Kind.BOX:
                return _always(ops.DrawBox(colour), tracks)
            case Kind.REMOVE:
                return _always(ops.Remove(), tracks, vacates=True)
            case Kind.REPLACE:
                return _always(ops.Replace(supplies.newcomer(self.request, step.new)), tracks, vacates=True)
            case Kind.RESIZE:
                return self._resize(tracks)
            case Kind.MOVE:
                return self._move(tracks)
            case Kind.COUNT:
                return self._count(tracks)
            case Kind.BACKGROUND:
                return self._background(tracks)
            case Kind.ADD:
                return self._add()
            case Kind.ADD_TEXT:
                return self._add_text()
            case Kind.REMOVE_TEXT | Kind.REPLACE_TEXT:
                return self._rewrite()
        raise AssertionError(step.kind)

    def _enlarged(self, box: Box) -> Box:
        return box.rescaled(self.footage.size, self.size)

    def _offset(self, offset: tuple[float, float]) -> tuple[float, float]:
        return self._enlarged(Box(0, 0, *offset))[2:]

    def _resize(self, tracks: list[Track]) -> Plan:
        factor = self.step.scale or 1
        if not SCALES[0] <= factor <= SCALES[1]:
            raise Beyond(f"Objects can be resized to between {SCALES[0]:.0%} and {SCALES[1]:.0%}.")
        return _always(ops.Resize(factor), tracks, vacates=True)

    def _move(self, tracks: list[Track]) -> Plan:
        if self.step.place is None or not (self.step.place.side or self.step.place.anchor):
            raise Beyond('Say where to move it, such as "to the left" or "next to the cup".')
        anchor = tracks[0].anchor
        box = Box.join(*(track.boxes[anchor] for track in tracks if anchor in track))
        offset = placing.offset_for_move(self.footage.look(anchor), box, self.step.place)
        self._refuse_if_cut(tracks[0], [offset])
        return _always(ops.Move(*self._offset(offset)), tracks, vacates=True)

    def _refuse_if_cut(self, track: Track, offsets: list[tuple[float, float]]) -> None:
        """Moving an object away from an edge that cuts it off would show the cut."""
        mask, box = track[track.anchor] >> 7, track.boxes[track.anchor]
        rims = {"left": mask[:, 1], "right": mask[:, -2], "top": mask[1], "bottom": mask[-2]}
        for side in ops.cut_sides(box, self.footage.size):
            inward = max({"left": x, "right": -x, "top": y, "bottom": -y}[side] for x, y in offsets)
            if inward > 1 and rims[side].sum() > 0.2 * box.area**0.5:
                raise Beyond(f"The picture's {side} edge cuts off the {track.label}, and the missing part would show.")

    def _count(self, tracks: list[Track]) -> Plan:
        step = self.step
        together = [track for track in tracks if tracks[0].anchor in track]
        change = step.total - len(together) if step.total is not None else step.change or 0
        if change == 0 or -change > len(together):
            raise Refusal(f"Found {len(together)} of those already. Click one to remove or copy it.")
        if change < 0:
            keep = len(together) + change
            by_shot = [[t for t in tracks if t.anchor in shot] for shot in self.footage.shots]
            return _always(ops.Remove(), [track for found in by_shot for track in found[keep:]], vacates=True)
        _check_amount(change)
        model = min(together, key=lambda track: len(ops.cut_sides(track.boxes[track.anchor], self.footage.size)))
        offsets = placing.offsets_for_copies(
            self.footage.look(model.anchor), model.boxes[model.anchor], change, step.place
        )
        self._refuse_if_cut(model, offsets)
        later = {
            self.footage.shot_of(t.anchor): t
            for t in reversed(tracks)
            if t.anchor not in self.footage.shot_of(model.anchor)
        }
        return _always(ops.Copy(tuple(map(self._offset, offsets))), [model, *later.values()])

    def _background(self, tracks: list[Track]) -> Plan:
        step = self.step
        if step.backdrop == "transparent":
            operation = ops.SetBackground(backdrops.plain(backdrops.TRANSPARENT))
            return Plan(lambda _: operation, tracks, transparent=True)
        if step.backdrop == "blur":
            backdrop: backdrops.Backdrop = backdrops.blurred
        elif step.colour:
            backdrop = backdrops.plain(step.colour.rgb)
        else:
            backdrop = backdrops.picture(supplies.backdrop(self.request, step.new))
        return _always(ops.SetBackground(backdrop), tracks)

    def _add(self) -> Plan:
        new, place = self.step.new, self.step.place
        count = _check_amount((new.count or 1 + 2 * new.plural) if new else 1)
        layer = supplies.newcomer(self.request, new)
        start = self.selection.frame if self.selection else 0
        boxes = placing.boxes_for_new(
            self.footage.look(start), new.noun if new else None, layer.size, count, place, self.selection
        )
        # It stays where it was put as the camera moves, for as long as that shot lasts.
        paths = [
            motion.follow_box(self.footage, box, start, 0.7, self.progress)
            for box in sorted(boxes, key=lambda b: b.bottom)
        ]

        def operation(index: int) -> ops.Operation | None:
            here = tuple(self._enlarged(path[index]) for path in paths if index in path)
            return ops.Add(layer, here, placing.floats(place)) if here else None

        return Plan(operation)

    def _add_text(self) -> Plan:
        step = self.step
        start = self.selection.frame if self.selection else 0
        box = placing.box_for_text(self.footage.look(start), step.place, self.selection)
        layer = lettering(
            step.text or "", self._enlarged(box), step.colour.rgb if step.colour else BASIC["white"], rim=True
        )
        if self.selection or not (step.place and step.place.anchor):
            return _always(ops.Overlay(layer), [])
        return Plan(self._riding(layer, box, motion.follow_box(self.footage, box, start, 0.1, self.progress)))

    def _rewrite(self) -> Plan:
        if not (self.selection and self.selection.box):
            raise Beyond("Draw a box around the text, and run this again.")
        box, start = self.selection.box.within(self.footage.size), self.selection.frame
        path = motion.follow_box(self.footage, box, start, 0, self.progress)
        if self.step.kind == Kind.REMOVE_TEXT:
            return Plan(lambda _: None, erased=path)
        written = cv2.medianBlur(self.footage[start][box.grown(1).within(self.footage.size).window], 3)
        colour = self.step.colour.rgb if self.step.colour else ink_colour(written)
        return Plan(self._riding(lettering(self.step.text or "", self._enlarged(box), colour), box, path), erased=path)

    def _riding(self, layer: ops.Layer, box: Box, path: Mapping[int, Box]) -> Callable[[int], ops.Operation | None]:
        """A layer that was laid out in `box`, and goes where that does."""

        def operation(index: int) -> ops.Operation | None:
            if index not in path:
                return None
            (x, y), scale = self._enlarged(path[index]).centre, path[index].width / box.width
            width, height = scale * layer.size[0], scale * layer.size[1]
            return ops.Overlay(layer.fitted(Box.standing_at(x, y + height / 2, width, height)))

        return operation


def _always(operation: ops.Operation, tracks: list[Track], vacates: bool = False) -> Plan:
    return Plan(lambda _: operation, tracks, vacates)


def _check_amount(count: int) -> int:
    if count > MOST_ADDED:
        raise Beyond(f"One edit adds at most {MOST_ADDED} objects.")
    return count
