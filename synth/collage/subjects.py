"""What in a picture an instruction can name without doubt."""

from collections import defaultdict
from dataclasses import dataclass, replace

from engine.language.wording import UNNAMED
from synth.collage.placing import overlap
from synth.collage.props import Prop, Sort
from synth.collage.setting import Native, Setting
from synth.collage.staging import Staging
from synth.collage.vocabulary import senses

SMALLEST_SHARE = 0.008  # of the frame, for an object to be asked about
SMALLEST_SINGLE_SHARE = 0.015  # the same, for a dataset
SMALLEST_UNNAMED_SHARE = 0.03
APART = 0.1  # of the picture's width, between namesakes that are told apart by side


@dataclass(frozen=True, eq=False)
class Subject:
    props: tuple[Prop, ...]  # several only if they are all that bear the name
    which: str = ""  # what tells it from its namesakes: a key of [which] in collages.toml

    @property
    def first(self) -> Prop:
        return self.props[0]


def placed(staging: Staging) -> list[Subject]:
    """The props. Staging never gives one a name that anything else in the picture has, other than its copies."""
    named: dict[str, list[Prop]] = defaultdict(list)
    for prop in staging.props:
        named[prop.name].append(prop)
    return [Subject(tuple(props)) for props in named.values()]


def single_natives(staging: Staging) -> list[Subject]:
    """The photo's own objects that are in plain view throughout, and alone of their name or easily told apart.

    If the view was framed around one, only that is offered.
    """
    setting, spots = staging.setting, [prop.spot for prop in staging.props]
    pixels = setting.size[0] * setting.size[1]
    subjects = []
    for native in setting.natives:
        if (
            SMALLEST_SINGLE_SHARE * pixels <= native.area <= 0.6 * pixels
            and native.seen >= 0.75
            and native.stored.id in setting.catalogue.everything.nameable
            and overlap(native.boxes[0], spots) < 0.3
            and (setting.focus is None or native.stored is setting.focus)
        ):
            meanings = senses(native.stored.name)
            rivals = [n for n in setting.natives if n is not native and not meanings.isdisjoint(senses(n.stored.name))]
            which = _which(native, rivals, setting.size[0]) if rivals else ""
            if which is not None and _mostly_its_own(native, setting):
                subjects.append(Subject((setting.prop(native),), which))
    return subjects


def native_groups(staging: Staging) -> list[Subject]:
    """For each name that can be seen well enough, all the photo's own objects that bear it."""
    setting, spots = staging.setting, [prop.spot for prop in staging.props if prop.sort == Sort.GUEST]
    named: dict[str, list[Native]] = defaultdict(list)
    for native in setting.natives:
        named[native.stored.name].append(native)

    def shown(native: Native) -> float:
        box = native.boxes[0].within(setting.size)
        return native.area * max(1 - sum(box.meet(spot).area for spot in spots) / max(box.area, 1), 0)

    subjects = []
    for group in named.values():
        masked = any(native.stored.id in setting.catalogue.everything.nameable for native in group)
        if masked and sum(map(shown, group)) >= SMALLEST_SHARE * setting.size[0] * setting.size[1]:
            # A box may reach into the view though its object does not.
            props = [prop for prop in map(setting.prop, group) if any(layer.alpha.any() for layer in prop.layers)]
            subjects += [Subject(tuple(props))] if props else []
    return subjects


def unnamed(staging: Staging) -> list[Subject]:
    """The object that the view is centred on, whatever it is called, and without its namesakes."""
    setting = staging.setting
    least = SMALLEST_UNNAMED_SHARE * setting.size[0] * setting.size[1]
    return [
        Subject((replace(setting.prop(native), name=UNNAMED),))
        for native in (setting.natives if setting.framing.centred else [])
        if native.stored is setting.focus and native.seen >= 0.7 and native.area >= least
        if _mostly_its_own(native, setting)
    ]


def _mostly_its_own(native: Native, setting: Setting) -> bool:
    """Little is left of an object that was outlined under two names, or that others cover."""
    own = native.stored
    smaller = (other for other in setting.catalogue.own[own.photo] if other.area < own.area)
    return sum(other.area * own.box.meet(other.box).area / other.box.area for other in smaller) < 0.4 * own.area


def _which(native: Native, rivals: list[Native], width: int) -> str | None:
    if any(rival.stored.crowd or rival.stored.name != native.stored.name for rival in rivals):
        return None
    moments = [(box, [rival.boxes[frame] for rival in rivals]) for frame, box in enumerate(native.boxes)]
    gap = APART * width
    alone = len(rivals) == 1
    if all(box.centre[0] + gap < other.centre[0] and box.left < other.left for box, rest in moments for other in rest):
        return "left" if alone else "leftmost"
    if all(
        box.centre[0] - gap > other.centre[0] and box.right > other.right for box, rest in moments for other in rest
    ):
        return "right" if alone else "rightmost"
    larger = all(native.stored.area > 2 * rival.stored.area for rival in rivals)
    if larger and all(native.seen * box.area > 2 * other.area for box, rest in moments for other in rest):
        return "larger" if alone else "largest"
    return None
