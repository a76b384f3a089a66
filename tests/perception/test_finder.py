"""Choosing among objects, with the models' answers given."""

import numpy as np
import pytest

from engine.geometry import Box
from engine.language.understand import understand
from engine.perception.finder import NotFound, find
from engine.perception.look import Look, Sighting

SCENE = {
    "brown dog": Box(20, 200, 120, 300),
    "white dog": Box(400, 150, 600, 320),
    "black dog": Box(250, 40, 330, 120),
    "grey cat": Box(130, 220, 200, 300),
    "red bench": Box(230, 100, 360, 190),
}


class Given(Look):
    def __init__(self):
        super().__init__(np.zeros((360, 640, 3), np.uint8))

    def everything(self, least=0):
        return [Sighting(box, name.split()[1], 1.0) for name, box in SCENE.items()]

    def detected(self, noun, least):
        return self.sightings(noun) if noun in ("dog", "cat", "bench", "car") else None

    def sightings(self, noun, several=False):
        return [sighting for sighting in self.everything() if sighting.label == noun]

    def likeness(self, box, phrases):
        return np.array([0 if " " not in phrase else 3 if SCENE.get(phrase) == box else -4 for phrase in phrases])


def chosen(words):
    (step,) = understand(f"remove {words}")
    return {next(name for name, box in SCENE.items() if box == s.box).split()[0] for s in find(Given(), step.subject)}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("the dog", {"white"}),
        ("the dogs", {"brown", "white", "black"}),
        ("the dog on the left", {"brown"}),
        ("the smallest dog", {"black"}),
        ("the black dog", {"black"}),
        ("the dog next to the cat", {"brown"}),
        ("the dog on the bench", {"black"}),
        ("the cat on the grass", {"grey"}),
    ],
)
def test_words_choose_the_object(words, expected):
    assert chosen(words) == expected


@pytest.mark.parametrize(
    "words", ["the car", "the spotted dog", "both cats", "the cat on the bench", "the dog in the car"]
)
def test_another_object_never_stands_in(words):
    with pytest.raises(NotFound):
        chosen(words)


def test_a_refusal_says_what_is_there():
    with pytest.raises(NotFound, match="There is a dog, a cat and a bench"):
        chosen("the car")


def test_a_shirt_is_expected_on_a_person_and_may_be_a_t_shirt(monkeypatch):
    def sightings(look, noun, several=False, prior=0):
        if noun == "man":
            return [Sighting(Box(100, 50, 200, 300), noun, 1.0)]
        return [Sighting(Box(20, 80, 90, 160), noun, 0.5)] if noun in ("t-shirt", "scarf") and prior > 0 else []

    monkeypatch.setattr(Look, "sightings", sightings)
    monkeypatch.setattr(Given, "sightings", sightings)
    shirt, scarf = (understand(f"make the man's {part} red")[0].subject for part in ("shirt", "scarf"))
    assert [sighting.label for sighting in find(Given(), shirt)] == ["shirt"]
    with pytest.raises(NotFound, match="no scarf on the man"):
        find(Given(), scarf)
