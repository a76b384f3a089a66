"""Detailed captions. The captioner proposes the words, and only those that the recogniser bears out are kept."""

import re

from engine.language.colours import BASIC, COLOUR_WORDS, colour_named
from engine.media import Frame
from engine.perception import captioner, things
from engine.perception.look import Look

# In the recogniser's logits.
COLOUR_SLACK = 1.0  # how far a colour that the captioner names may trail the best one
PLAIN_COLOUR = 2.5  # the lead at which a colour needs no word from the captioner
GAIN = 0.5  # what other words must add to the phrase without them
CLOTHES_SLACK = 1.0  # true clothes add little to a person, while false ones cost a lot
DESCRIBES_SCENE = -5.0

_BREAK = re.compile(r",| (?=(?:with|wearing|holding|and|in|on|at|near|next|under|by|that|which|while)\b)")
_NOUN_PHRASE_END = re.compile(r",| is | are ")
_CUT_SHORT = {"a", "an", "the", "and", "of", "with", "in", "on", "at", "is", "are", "to", "its", "wearing", "holding"}
# What stops being true once a picture is mirrored or pasted elsewhere, and what the captioner tends to misread.
_UNSTEADY = re.compile(
    r"\b(background|left|right|image|photo|color|says?|words?|text|letters?|numbers?|that|which)\b|\d"
)
_NO_DESCRIPTION = {"and", "color", "colored", "colour", "small", "large", "big", "little", "tall", "single", "very"}


def describe_object(cutout: Frame, name: str) -> str:
    """A phrase without an article that holds `name`: "brown horse with a blue harness". At the least, `name`."""
    look = Look(cutout)
    if name == "person":
        clothes = _said(cutout, "Briefly describe their clothes, with colors.", "A person wearing")
        dressed = [f"person wearing {some}" for some in _beginnings(_NOUN_PHRASE_END.split(clothes)[0])]
        least = _fit(look, name) - CLOTHES_SLACK
        return next((version for version in reversed(dressed) if _fit(look, version) >= least), name)
    said = _said(cutout, f"Briefly describe the {name}, with its color.", "It is a")
    before, after = _around(said, name)
    kind = [word for word in before if word not in COLOUR_WORDS and not colour_named(word)]
    phrase = _better(look, name, [" ".join([*kind, name])]) if kind else name
    colours = _true_colours(look, name, [word for word in before if colour_named(word)])
    phrase = f"{' and '.join(colours)} {phrase}".strip()
    return _better(look, phrase, [phrase + ending for ending in _beginnings(_NOUN_PHRASE_END.split(after)[0])])


def describe_scene(look: Look) -> str:
    """As much of the captioner's sentence as fits the picture: "a dog on a beach". Empty if none does."""
    said = _said(look.frame, "Write a short caption for this photo.", "A photo of")
    if not (versions := _beginnings(said)):
        return ""
    caption = _better(look, versions[0], versions[1:])
    return caption if _fit(look, caption) >= DESCRIBES_SCENE else ""


def _said(picture: Frame, question: str, opening: str) -> str:
    answer = captioner.ask([picture], question, opening, most_tokens=18, stop=".\n").lower()
    sentence, *rest = re.split(r'[.";\n]|, (?:he|she|it|they|the|there)\b', answer)
    breaks = [found.start() for found in _BREAK.finditer(sentence)]
    return sentence.strip() if rest or not breaks else sentence[: breaks[-1]]  # the last clause was cut off


def _beginnings(text: str) -> list[str]:
    """The ways to end `text` early at a clause, the shortest first, and the whole of it."""
    versions = [text[: found.start()] for found in _BREAK.finditer(text)] + [text]
    return [
        version.rstrip(" ,")
        for version in versions
        if (words := version.replace(",", " ").split())
        and words[-1] not in _CUT_SHORT
        and (version == text or words[-1] not in COLOUR_WORDS)
        and not _UNSTEADY.search(version)
    ]


def _around(said: str, name: str) -> tuple[list[str], str]:
    """The words before the object's name and the text after it. If it is called something else, only its colours."""
    head = _BREAK.split(re.sub(r",| and\b", "", said))[0]
    words = re.findall(r"[a-z][a-z-]*", head)
    for index, word in enumerate(words):
        if word in (name.split()[-1], "one") or name in things.meanings(word):
            before = [other for other in words[:index] if other not in {*_NO_DESCRIPTION, *name.split()}]
            return before, re.split(rf"\b{word}\b", said, maxsplit=1)[1]
    return [word for word in words if colour_named(word)], "".join(said.partition(" with ")[1:])


def _true_colours(look: Look, name: str, claimed: list[str]) -> list[str]:
    claimed = list(dict.fromkeys(claimed))[:2]
    fits = {colour: _fit(look, f"{colour} {name}") for colour in BASIC}
    runner_up, best = sorted(fits, key=fits.__getitem__)[-2:]
    for colours in (claimed, *([colour] for colour in claimed)):
        if colours and _fit(look, f"{' and '.join(colours)} {name}") >= fits[best] - COLOUR_SLACK:
            return [colour for colour in colours if colour not in name.split()]
    plain = not claimed and fits[best] >= fits[runner_up] + PLAIN_COLOUR
    return [best] if plain and best not in name.split() else []


def _better(look: Look, phrase: str, fuller: list[str]) -> str:
    """Stops at the first addition that does not help, so that a true clause cannot carry a false one."""
    for version in fuller:
        if _fit(look, version) < _fit(look, phrase) + GAIN:
            break
        phrase = version
    return phrase


def _fit(look: Look, phrase: str) -> float:
    return float(look.likeness(look.whole, [re.sub(r"^(an?|the) ", "", phrase)])[0])
