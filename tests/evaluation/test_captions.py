import pytest

from engine.language import captions
from engine.language.understand import understand

RIDER = "a photo of a man riding a brown horse on a beach"


@pytest.mark.parametrize(
    ("caption", "instruction", "expected"),
    [
        (RIDER, "remove the man", "a photo of a brown horse on a beach"),
        (RIDER, "remove the horse", "a photo of a man on a beach"),
        (RIDER, "make the horse white", "a photo of a man riding a white horse on a beach"),
        (RIDER, "replace the horse with an elephant", "a photo of a man riding an elephant on a beach"),
        (RIDER, "add a dog", f"{RIDER}, with a dog"),
        (RIDER, "add two glasses of milk", f"{RIDER}, with glasses of milk"),
        (RIDER, "add two bowls of soup", f"{RIDER}, with bowls of soup"),
        (RIDER, "blur the background", f"{RIDER}, with a blurred background"),
        (RIDER, "make the kite red", f"{RIDER}, with a red kite"),
        (RIDER, "remove the text", f"{RIDER}, with no text"),
        ("a photo of two dogs in a field", "remove the dog on the left", "a photo of fewer dogs in a field"),
        ("a photo of a cup", "remove the cup", "a photo of a scene"),
        (
            "A cat is lying on a bed, near a lamp.",
            "swap the bed for a sofa and delete the lamp",
            "A cat is lying on a sofa",
        ),
    ],
)
def test_known_edits_are_written_by_rule(caption, instruction, expected):
    steps = understand(instruction)
    assert captions.after_edit(captions.mentioning(caption, steps), steps) == expected


def test_other_edits_go_to_the_language_model():
    written = captions.after_edit("a photo of a man riding a horse", understand("turn it into an oil painting"))
    assert ("oil painting" in written, "horse" in written, "turn it" in written) == (True, True, False)


def test_a_language_model_that_repeats_the_caption_does_not_lose_the_edit(monkeypatch):
    monkeypatch.setattr(captions, "write", lambda *_: f"{RIDER}.")
    assert captions.after_edit(RIDER, understand("make it snow")) == f"{RIDER}: make it snow"
