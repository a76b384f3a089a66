from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import UserError
from engine.language.colours import BASIC
from engine.language.describe import describe
from engine.language.steps import Kind
from engine.language.understand import MAX_CHARACTERS, understand


def described(instruction):
    return [describe(step) for step in understand(instruction)]


def kinds(instruction):
    return [step.kind for step in understand(instruction)]


@pytest.mark.parametrize(
    ("instruction", "reading"),
    [
        ("Get rid of the sofa", "Remove the sofa"),
        ("recolor the person in green", "Recolour the person to green"),
        ("make the sky blue", "Recolour the sky to blue"),
        ("change the sky to purple", "Recolour the sky to purple"),
        ("Could you take the okapi out of this photo, please?", "Remove the okapi"),
        ("remvoe the dog on the left", "Remove the dog on the left"),
        ("erase the fridge from the scene", "Remove the fridge"),
        ("remove one of the wine glasses", "Remove a wine glass"),
        ("remove the man in the red shirt", "Remove the man with the red shirt"),
        ("remove the box", "Remove the box"),
        ("remove the paint", "Remove the paint"),
        ("remove this", "Remove the selection"),
        ("let the train be blue", "Recolour the train to blue"),
        ("MAKE THE BIGGEST CAKE PALE YELLOW", "Recolour the largest cake to pale yellow"),
        ("make her shirt yellow", "Recolour the shirt of the person to yellow"),
        ("make the orange green", "Recolour the orange to green"),
        ("make the mask #ff8800", "Recolour the mask to #ff8800"),
        ("Change the clock to yellow", "Recolour the clock to yellow"),
        ("change the red car to a blue car", "Recolour the red car to blue"),
        ("change the clock to a mirror", "Replace the clock with a mirror"),
        ("turn the apple into an orange", "Replace the apple with an orange"),
        ("change the potatoes into oranges", "Replace the potatoes with oranges"),
        ("remove the cat and put a dog in its place", "Replace the cat with a dog"),
        ("replace the cup with the picture I gave", "Replace the cup with the object in the reference picture"),
        ("make the dog twice as big", "Enlarge the dog to 200%"),
        ("shrink the lamp", "Shrink the lamp to 80%"),
        ("move the dog a bit to the left", "Move the dog slightly left"),
        ("move the vase to the top right corner", "Move the vase to the top right"),
        ("add another giraffe", "Add 1 more giraffe"),
        ("leave only one cup", "Show exactly 1 cup"),
        ("add two dogs", "Add 2 dogs"),
        ("put a hat on the table", "Add a hat on the table"),
        ("add this next to the bed", "Add the object in the reference picture beside the bed"),
        ("put the camel on a white background", "Replace the background behind the camel with white"),
        ("keep the goat and make everything else black", "Replace the background behind the goat with black"),
        ("cut out the cow and put it on a blue background", "Replace the background behind the cow with blue"),
        ("cut out the dog", "Make the background behind the dog transparent"),
        ("blur the background", "Blur the background"),
        ("change the background to a beach", "Replace the background with a beach"),
        ("use the reference as the background", "Replace the background with the reference picture"),
        ("highlight the bus in red", "Mask the bus in red"),
        ("draw a box around the man in green", "Draw a box around the man in green"),
        ("make the woman in red blue", "Recolour the woman in red to blue"),
        ("make the street light green", "Recolour the street light to green"),
        ("change the shoe from pink to black", "Recolour the pink shoe to black"),
        ("make the dog red, not blue", "Recolour the dog to red"),
        ("segment the person", "Mask the person"),
        ("draw a green box around the birds", "Draw a box around the birds in green"),
        ("write Happy Birthday on the cake", 'Write "Happy Birthday" on the cake'),
        ("remove the text from the sign", "Remove the text on the sign"),
        ("replace “SALE” with “Sold!”", 'Replace "SALE" with "Sold!"'),
    ],
)
def test_one_request_is_read_in_full(instruction, reading):
    assert described(instruction) == [reading]


@pytest.mark.parametrize(
    ("instruction", "readings"),
    [
        ("remove the cat and make the bowl red", ["Remove the cat", "Recolour the bowl to red"]),
        ("make the cat and the dog blue", ["Recolour the cat to blue", "Recolour the dog to blue"]),
        ("make the cat blue and the dog red", ["Recolour the cat to blue", "Recolour the dog to red"]),
        ("remove the cat, the dog and the bowl", ["Remove the cat", "Remove the dog", "Remove the bowl"]),
        ("remove the black and white cat", ["Remove the black and white cat"]),
        ("make the cup bigger and paint it red", ["Enlarge the cup to 125%", "Recolour the cup to red"]),
        ("make the dog blue and furry", ["Recolour the dog to blue", "Free-form edit: furry"]),
        (
            "remove the vase from the shelf and put a clock on it",
            ["Remove the vase from the shelf", "Add a clock on the shelf"],
        ),
        ("don't remove the cat, remove the dog", ["Remove the dog"]),
        ("make the dog blue without changing anything else", ["Recolour the dog to blue"]),
    ],
)
def test_each_thing_asked_is_one_step(instruction, readings):
    assert described(instruction) == readings


@pytest.mark.parametrize(
    "instruction",
    [
        "make the man older",
        "make the table wooden",
        "the door should be made of glass",
        "put dots on the cup",
        "paint the bus red and white",
        "let the dog sit down",
        "make the woman smile",
        "open the window",
        "put a hat on the dog",
        "change his shirt to a jacket",
        "add a blue dog wearing a hat",
        "turn the photo into a watercolor",
        "make it night",
        "make the picture blue",
        "swap the cat and the dog",
        "remove everything except the dog",
        "remove the animals but keep the dog",
        "remove the second dog from the left",
        "remove the cat or the dog",
        "put the cat in a box",
        "make the cake chocolate",
        "make the child blonde",
        "make the dog blurple",
        "recolour the dog",
        "make the tower taller",
        "let the field be waterlogged",
        "change the plate to a glass plate",
    ],
)
def test_what_no_operation_can_do_is_other(instruction):
    assert kinds(instruction) == [Kind.OTHER]


@pytest.mark.parametrize(
    "instruction",
    [
        "don't change the car to red",
        "do not make the cat blue and the dog red",
        "leave the dog as it is",
        "Never remove the horse.",
        "the cup should not be moved",
        "what colour is the bus?",
        "asdf qwer zxcv",
        '"remove the dog"',
        "?!",
    ],
)
def test_prohibitions_and_non_requests_ask_for_nothing(instruction):
    assert set(kinds(instruction)) == {Kind.NOTHING}


def test_a_thing_on_a_thing_keeps_its_structure():
    (step,) = understand("remove the dirt from the train")
    assert (step.subject.noun, step.subject.part_of.noun) == ("dirt", "train")


def test_a_subject_is_taken_apart():
    (step,) = understand("remove both small brown dogs on the left")
    subject = step.subject
    assert (subject.noun, subject.phrase, subject.colour.name) == ("dog", "small brown dog", "brown")
    assert (subject.which, subject.plural, subject.count) == ("left", True, 2)


def test_steps_carry_their_own_words_and_say_when_they_follow():
    steps = understand("Make the cup bigger, then paint it red.")
    assert [(step.clause, step.follows) for step in steps] == [("Make the cup bigger", False), ("paint it red", True)]


@pytest.mark.parametrize("instruction", ["", " \n", "x" * (MAX_CHARACTERS + 1)])
def test_empty_and_overlong_instructions_are_one_line_errors(instruction):
    with pytest.raises(UserError, match=r"^The instruction [^\n]*$"):
        understand(instruction)


@pytest.mark.parametrize("instruction", ["," * 499 + "a", "狗" * 500, "remove the \udcff dog", "a \u200b \x00 b"])
def test_odd_input_is_never_an_edit(instruction):
    assert set(kinds(instruction)) <= {Kind.NOTHING, Kind.OTHER}


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_precision_does_not_change_the_reading(precision, workspace):
    instruction = "move the red cup next to the plate and blur the background"
    before = understand(instruction)
    workspace.mkdir(exist_ok=True)
    (workspace / "settings.toml").write_text(f'precision = "{precision}"')
    assert understand(instruction) == before


NOUNS = st.sampled_from(["dog", "camel", "orange", "teapot", "wine glass", "tuba", "lemur", "traffic light", "gondola"])
REQUESTS = st.builds(
    str.format,
    st.sampled_from(["remove the {}", "make the {} {}", "mask the {} in {}", "put the {} on a {} background"]),
    NOUNS,
    st.sampled_from(list(BASIC)),
)
COMMAND_WORDS = (
    "remove make add the a and it of to on 's , . blue dog cup bigger two % left background not \" text with"
)


@given(REQUESTS, st.sampled_from(["don't", "Do not", "never", "please don't"]))
def test_a_forbidden_edit_is_never_made(request, prohibition):
    assert kinds(f"{prohibition} {request}") == [Kind.NOTHING]


@given(REQUESTS, st.sampled_from(["{}.", "please {}", "Could you {}?", "  {} in this photo"]), st.booleans())
def test_politeness_and_letter_case_change_nothing(request, frame, shout):
    (plain,), dressed = understand(request), frame.format(request)
    (step,) = understand(dressed.upper() if shout else dressed)
    assert plain.kind not in (Kind.OTHER, Kind.NOTHING)
    assert replace(step, clause=request) == plain


@given(REQUESTS | st.text("abcXYZ 0129,.!'é", min_size=1).filter(str.strip))
def test_quoted_words_are_written_and_never_obeyed(words):
    (step,) = understand(f'write "{words}" at the top')
    assert (step.kind, step.text) == (Kind.ADD_TEXT, words.strip())


@given(
    st.text(min_size=1).filter(str.strip) | st.lists(st.sampled_from(COMMAND_WORDS.split()), min_size=1).map(" ".join)
)
def test_any_text_gives_steps_that_can_be_described(instruction):
    steps = understand(instruction[:MAX_CHARACTERS])
    assert steps
    assert all(describe(step) for step in steps)
