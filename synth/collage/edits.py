"""For each kind, an edit of a staged picture: what changes, and the facts that an instruction may state."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

import cv2

from engine.geometry import Box
from engine.language.colours import BASIC
from engine.language.steps import Kind
from engine.layers.backdrops import plain
from engine.layers.operations import DrawBox, DrawMask, Operation, Recolour, SetBackground
from synth.collage import graphics, guests
from synth.collage.placing import clearest, is_free
from synth.collage.props import Prop, Sort
from synth.collage.setting import Setting
from synth.collage.staging import Staging
from synth.collage.subjects import Subject

FACTORS = (0.8, 1.2, 0.8, 1.2, 0.6, 1.5)  # the paper's ±20%, and bolder ones
MOST_COPIES = 5
_DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


@dataclass(frozen=True, eq=False)
class Edit:
    form: str  # a key of [forms] in collages.toml
    after: Staging
    subject: Subject | None = None  # as it is in the source
    new: Prop | None = None
    facts: dict[str, str | int] = field(default_factory=dict)
    operation: Operation | None = None  # applied to the subject in `after`


def _remove(rng: Random, staging: Staging, subject: Subject) -> Edit:
    return Edit(
        "remove text" if subject.first.sort == Sort.TEXT else "remove", staging.without(*subject.props), subject
    )


def _add(rng: Random, staging: Staging) -> Edit | None:
    new = guests.invite(rng, staging.setting, staging.props)
    return (
        Edit("add", staging.adding(new), new=new, facts=_whereabouts(rng, new.spot, staging.setting)) if new else None
    )


def _replace(rng: Random, staging: Staging, subject: Subject) -> Edit | None:
    rest = staging.without(subject.first)
    new = guests.successor(rng, staging.setting, subject.first, rest.props)
    return Edit("replace", rest.adding(new), subject, new) if new else None


def _count(rng: Random, staging: Staging, subject: Subject) -> Edit | None:
    now = len(subject.props)
    total = rng.choice([n for n in range(max(1, now - 3), min(now + 2, MOST_COPIES) + 1) if n != now])
    facts: dict[str, str | int] = {"total": total, "change": abs(total - now)}
    if total < now:
        return Edit("fewer", staging.without(*rng.sample(subject.props, now - total)), subject, facts=facts)
    more = guests.copies(rng, staging.setting, subject.first, staging.props, total - now)
    return Edit("more", staging.adding(*more), subject, facts=facts) if more else None


def _resize(rng: Random, staging: Staging, subject: Subject) -> Edit | None:
    old, rest, factor = subject.first, staging.without(subject.first), rng.choice(FACTORS)
    foot = old.spot.bottom if old.stands else old.spot.centre[1] + factor * old.spot.height / 2
    spot = Box.standing_at(old.spot.centre[0], foot, factor * old.spot.width, factor * old.spot.height)
    if not is_free(spot, staging.setting, rest.props):
        return None
    percent = round(100 * abs(factor - 1))
    degree = rng.choice(("", "a bit", "slightly") if percent <= 20 else ("", "much", "a lot"))
    facts: dict[str, str | int] = {"percent": percent, "degree": degree}
    return Edit("larger" if factor > 1 else "smaller", rest.adding(old.at(spot)), subject, facts=facts)


def _move(rng: Random, staging: Staging, subject: Subject) -> Edit | None:
    old, rest, setting = subject.first, staging.without(subject.first), staging.setting
    for direction in rng.choices(list(_DIRECTIONS), (3, 3, 1, 1), k=3):
        (right, down), (width, height) = _DIRECTIONS[direction], setting.size
        shares = [rng.uniform(0.12, 0.25 if down else 0.45) for _ in range(4)]
        spots = [old.spot.moved(right * share * width, down * share * height) for share in shares]
        grounded = [
            spot for spot in spots if not old.stands or down >= 0 or spot.bottom > setting.ground - 0.1 * height
        ]
        if spot := clearest(grounded, setting, rest.props):
            return Edit("move", rest.adding(old.at(spot)), subject, facts={"direction": direction})
    return None


def _painting(form: str, operation: Callable[[tuple[int, int, int]], Operation]) -> "Planner":
    def plan(rng: Random, staging: Staging, subject: Subject) -> Edit:
        layer = subject.first.layers[staging.setting.frames // 2]
        # Paint has to differ from the object, and a box or a backdrop from what is around it.
        own = form in ("recolour", "mask")
        present = cv2.mean(layer.pixels, layer.alpha) if own else cv2.mean(staging.setting.backgrounds[0][::32])
        taken = [*subject.first.caption.split(), *(prop.colour for prop in staging.props)]
        colour = graphics.unlike(rng, present, taken)
        return Edit(form, staging, subject, facts={"colour": colour}, operation=operation(BASIC[colour]))

    return plan


_plain_background = _painting("plain background", lambda colour: SetBackground(plain(colour)))


def _background(rng: Random, staging: Staging, subject: Subject) -> Edit | None:
    if staging.home is None:
        return _plain_background(rng, staging, subject)
    place = staging.home.setting.place
    return Edit("background", staging.home, subject, facts={"there": place, "scenery": place.partition(" ")[2]})


def _add_text(rng: Random, staging: Staging) -> Edit | None:
    new = graphics.Writing(rng, staging.setting).anywhere(rng, staging.props)
    if new is None:
        return None
    facts = {"colour": new.colour, **_whereabouts(rng, new.spot, staging.setting)}
    return Edit("add text", staging.adding(new), new=new, facts=facts)


def _replace_text(rng: Random, staging: Staging, subject: Subject) -> Edit | None:
    rest = staging.without(subject.first)
    new = staging.writing.instead(rng, subject.first) if staging.writing else None
    if new is None or not is_free(new.spot, staging.setting, rest.props):
        return None
    return Edit("replace text", rest.adding(new), subject, new)


def _whereabouts(rng: Random, spot: Box, setting: Setting) -> dict[str, str | int]:
    """Where a spot plainly is, from first frame to last."""
    found = []
    for box in (spot, setting.camera.carry(spot, setting.frames - 1)):
        x, y = box.centre[0] / setting.size[0], box.centre[1] / setting.size[1]
        side = "left" if x < 0.36 else "right" if x > 0.64 else ""
        level = "top" if y < 0.3 else "bottom" if y > 0.72 else ""
        middle = "middle" if abs(x - 0.5) < 0.1 and abs(y - 0.5) < 0.2 else ""
        found.append({side, level, middle, f"{level} {side}" if side and level else ""} - {""})
    both = sorted(found[0] & found[1])
    return {"where": rng.choice(both) if both and rng.random() < 0.7 else ""}


Planner = Callable[[Random, Staging, Subject], Edit | None]
_OBJECTS = (Sort.NATIVE, Sort.GUEST)
# What each kind does, and to which sorts of thing.
_EDITS: dict[Kind, tuple[Planner, tuple[Sort, ...]]] = {
    Kind.REMOVE: (_remove, (Sort.GUEST,)),
    Kind.REPLACE: (_replace, (Sort.GUEST,)),
    Kind.COUNT: (_count, (Sort.GUEST,)),
    Kind.RECOLOUR: (_painting("recolour", Recolour), (*_OBJECTS, Sort.SHAPE)),
    Kind.RESIZE: (_resize, (Sort.GUEST,)),
    Kind.MOVE: (_move, (Sort.GUEST,)),
    Kind.MASK: (_painting("mask", DrawMask), _OBJECTS),
    Kind.BOX: (_painting("box", DrawBox), _OBJECTS),
    Kind.BACKGROUND: (_background, _OBJECTS),
    Kind.REMOVE_TEXT: (_remove, (Sort.TEXT,)),
    Kind.REPLACE_TEXT: (_replace_text, (Sort.TEXT,)),
}
_ADDITIONS = {Kind.ADD: _add, Kind.ADD_TEXT: _add_text}
KINDS = tuple(kind for kind in Kind if kind in _EDITS or kind in _ADDITIONS)


def acts_on(kind: Kind, sort: Sort) -> bool:
    return kind in _EDITS and sort in _EDITS[kind][1]


def suits(kind: Kind, subject: Subject | None) -> bool:
    """An addition suits anything, as it acts on nothing."""
    if kind in _ADDITIONS or subject is None:
        return kind in _ADDITIONS
    one_at_a_time = kind in (Kind.REPLACE, Kind.RESIZE, Kind.MOVE)
    return acts_on(kind, subject.first.sort) and not (one_at_a_time and len(subject.props) > 1)


def plan(rng: Random, kind: Kind, staging: Staging, subject: Subject | None) -> Edit | None:
    """None if there is no room for it, or no material."""
    if kind in _ADDITIONS:
        return _ADDITIONS[kind](rng, staging)
    return _EDITS[kind][0](rng, staging, subject) if subject else None
