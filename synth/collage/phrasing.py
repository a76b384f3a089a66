"""An edit in words: the instruction, and captions of the source and the target."""

import re
from collections import Counter
from random import Random

from engine.language.inflection import plural
from engine.perception.things import with_article
from synth.collage.edits import Edit
from synth.collage.props import Prop, Sort
from synth.collage.staging import Staging
from synth.collage.subjects import SMALLEST_SHARE, Subject
from synth.collage.vocabulary import table

_NUMBERS = ("no", "one", "two", "three", "four", "five")
_OF_TWO = ("left", "right", "larger")
_CHOICE = re.compile(r"\(([^()]*)\)")
_LONGEST_CAPTION = 8  # words of an object's caption; a longer one does not fit into a sentence


def instruction(rng: Random, edit: Edit, clip: bool) -> str:
    words = table()
    slots = {key: str(value) for key, value in edit.facts.items()}
    slots["picture"] = rng.choice(words["pictures"]["clip" if clip else "still"])
    for key in ("where", "direction"):
        if slots.get(key):
            slots[f"{key}_words"] = rng.choice(words[key][slots[key]])
    slots.setdefault("where_words", "")
    if edit.subject:
        slots["thing"] = _the(rng, edit.subject)
        if "total" in edit.facts:
            noun = _noun(rng, edit.subject.first.name)
            total, change = int(edit.facts["total"]), int(edit.facts["change"])
            slots |= {"things": plural(noun), "total": _counted(noun, total), "change": _NUMBERS[change]}
            slots["changed"] = noun if change == 1 else plural(noun)
    if edit.new:
        slots["new"] = f'"{edit.new.name}"' if edit.new.sort == Sort.TEXT else with_article(_either(rng, edit.new))
    template = rng.choice(words["forms"][edit.form]["say"])
    if not template.startswith("="):
        template = rng.choice(words["manners"]["requests"]).replace("{}", template)
    template = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), template.lstrip("="))
    sentence = _filled(template, slots).replace(" ?", "?").replace(" ,", ",")
    if rng.random() < 0.5:
        return sentence
    return sentence[0].upper() + sentence[1:] + ("" if sentence.endswith("?") else ".")


def captions(staging: Staging, edit: Edit) -> tuple[str, str]:
    """They list what is in view, as a photo's own caption may name an object that is out of view or was changed."""
    subject, form = edit.subject, table()["forms"][edit.form]
    slots = {key: str(value) for key, value in edit.facts.items()} | {"new": _a(edit.new) if edit.new else ""}
    slots["thing"] = ""
    if subject:
        count, first = len(subject.props), subject.first
        noun = _nouns(first.name)[0]
        slots["thing"] = _a(first) if count == 1 else _counted(noun, count)
        slots["total"] = _counted(noun, int(edit.facts.get("total", count)))
        slots["marked"] = _counted(f"{slots.get('colour') or form.get('adjective')} {noun}", count, article=True)
    names = {prop.name for prop in (subject and subject.first, edit.new) if prop}
    shown = _filled(form["shows"], slots)
    around = _around(staging, names)
    if subject and subject.which:
        around.insert(0, f"another {noun}" if subject.which in _OF_TWO else f"other {plural(noun)}")
    source = _caption(staging, [slots["thing"], *around])
    if form.get("alone"):
        return source, f"{shown[0].upper()}{shown[1:]}."
    unchanged = edit.after.setting is staging.setting
    return source, _caption(edit.after, [shown, *(around if unchanged else _around(edit.after, names))])


def _filled(template: str, slots: dict[str, str]) -> str:
    """Names and texts go in last, so that nothing in them is taken for notation."""
    if slots.get("colour", "-")[0] in "aeiou":
        template = template.replace(" a {colour}", " an {colour}")
    return " ".join(template.format_map(slots).split())


def _around(staging: Staging, names: set[str]) -> list[str]:
    """The props and the photo's three most prominent sorts of object, other than `names`."""
    setting = staging.setting
    least = SMALLEST_SHARE * setting.size[0] * setting.size[1]
    natives = [native for native in setting.natives if native.stored.name not in names and native.seen > 0.3]
    counts = Counter(native.stored.name for native in natives)
    crowds = {native.stored.name for native in natives if native.stored.crowd}
    prominent = list(dict.fromkeys(native.stored.name for native in natives if native.area >= least))[:3]
    own = [_counted(_nouns(name)[0], 99 if name in crowds else counts[name], article=True) for name in prominent]
    return [*(_a(prop) for prop in staging.props if prop.name not in names), *own]


def _caption(staging: Staging, things: list[str]) -> str:
    setting, things = staging.setting, list(filter(None, things))
    listed = " and ".join(filter(None, [", ".join(things[:-1]), *things[-1:]]))
    own = setting.photo.caption.strip().rstrip(".")
    if own and not setting.catalogue.own[setting.photo.id]:
        return f"{own[0].upper()}{own[1:]}{listed and ', with '}{listed}."
    content = f"{listed} {setting.place}".strip() if listed else setting.place.partition(" ")[2]
    return f"A {'video' if setting.frames > 1 else 'photo'}{content and ' of '}{content}."


def _the(rng: Random, subject: Subject) -> str:
    prop = subject.first
    if prop.sort == Sort.TEXT:
        return f'"{prop.name}"'
    if len(subject.props) > 1:
        return f"the {plural(_noun(rng, prop.name))}"
    if subject.which:
        return rng.choice(table()["which"][subject.which]).format(_noun(rng, prop.name))
    # A photo may well hold a circle, but hardly a red one.
    return f"the {prop.caption if prop.sort == Sort.SHAPE else _either(rng, prop)}"


def _a(prop: Prop) -> str:
    if prop.sort == Sort.TEXT:
        return f'the text "{prop.name}"'
    return with_article(_described(prop) or _nouns(prop.name)[0])


def _either(rng: Random, prop: Prop) -> str:
    """The brief caption or the detailed one."""
    return (rng.random() < 0.5 and _described(prop)) or _noun(rng, prop.name)


def _described(prop: Prop) -> str:
    fits = prop.name in prop.caption and len(prop.caption.split()) <= _LONGEST_CAPTION
    return prop.caption if fits else ""


def _nouns(name: str) -> list[str]:
    return table()["called"].get(name, [name])


def _noun(rng: Random, name: str) -> str:
    return rng.choice(_nouns(name))


def _counted(noun: str, count: int, article: bool = False) -> str:
    if count == 1:
        return with_article(noun) if article else f"one {noun}"
    return f"{_NUMBERS[count] if count < len(_NUMBERS) else 'many'} {plural(noun)}"
