import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.language import amounts
from engine.language.colours import BASIC, EVERYDAY, colour_named
from engine.language.inflection import plural, singular
from engine.language.spelling import respell
from engine.language.tags import Unreadable
from engine.language.words import split_words


@pytest.mark.parametrize(
    ("words", "factor"),
    [
        ("bigger", 1.25),
        ("smaller", 0.8),
        ("much bigger", 1.6),
        ("a little bigger", 1.15),
        ("tiny", 0.5),
        ("twice as big", 2),
        ("twice as small", 0.5),
        ("half as big", 0.5),
        ("50 % smaller", 0.5),
        ("increase by 30 percent", 1.3),
        ("shrink to 30 %", 0.3),
        ("shrink by a third", 0.667),
        ("three times larger", 3),
        ("1.5 x", 1.5),
    ],
)
def test_scale(words, factor):
    assert amounts.scale(words.split()) == factor


@pytest.mark.parametrize(
    "words", ["", "taller", "100 % smaller", "bigger smaller", "by 50 %", "900 times bigger", "0 times bigger"]
)
def test_a_scale_that_makes_no_sense_is_unreadable(words):
    with pytest.raises(Unreadable):
        amounts.scale(words.split())


@pytest.mark.parametrize(
    ("words", "expected"),
    [("another", (None, 1)), ("three more", (None, 3)), ("one fewer", (None, -1)), ("reduce to 2", (2, None))],
)
def test_counts(words, expected):
    assert amounts.total_and_change(words.split(), plural=False) == expected


@given(st.sampled_from([*BASIC, *EVERYDAY]))
def test_light_is_no_darker_and_dark_no_lighter(name):
    light, plain, dark = (sum(colour_named(f"{shade} {name}").rgb) for shade in ("light", "", "dark"))
    assert light >= plain >= dark


def test_colour_names():
    assert colour_named("Navy Blue").rgb == EVERYDAY["navy"]
    assert colour_named("solid green") == colour_named("green")
    assert colour_named("gray").rgb == BASIC["grey"]
    assert colour_named("off-white").rgb == EVERYDAY["off white"]
    assert colour_named("#F80").rgb == (255, 136, 0)


@pytest.mark.parametrize("words", ["", "dark", "red and white", "gold blue", "rusty red", "#12345"])
def test_what_is_not_one_colour_has_no_name(words):
    assert colour_named(words) is None


@pytest.mark.parametrize("noun", ["bus", "box", "puppy", "cookie", "knife", "woman", "person", "wine glass", "horse"])
def test_singular_undoes_plural(noun):
    assert plural(noun) != noun
    assert singular(plural(noun)) == singular(noun) == noun


def test_only_a_clear_slip_is_respelled():
    known = {"remove", "green", "bat", "cat"}
    assert [respell(word, known) for word in ("remvoe", "gren", "hat", "zebra")] == ["remove", "green", "hat", "zebra"]


def test_apostrophes_are_not_quotation_marks():
    words = split_words("Don't write 'It's me' on the dogs' bowl or Ann’s")
    assert [word.quoted for word in words if word.quoted] == ["It's me"]
    assert [word.text for word in words].count("'s") == 2


def test_describing_a_step_does_not_import_torch():
    check = "import sys, engine.language.describe; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
