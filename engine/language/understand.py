"""What an instruction asks for. When in doubt the answer is Kind.OTHER: a refusal is better than another edit."""

from dataclasses import replace

from engine.errors import UserError
from engine.language.reading import Reading, read_steps
from engine.language.steps import Kind, Step, Subject
from engine.language.tagger import Tagger, shipped_tagger
from engine.language.tags import Clause, Role, Unreadable
from engine.language.words import split_words

MAX_CHARACTERS = 500


def understand(instruction: str) -> list[Step]:
    """One step for each thing asked, in order. Never empty."""
    # Lone surrogates come from undecodable command-line bytes, and the tokenizer rejects them.
    instruction = instruction.encode(errors="replace").decode().strip()
    if not instruction:
        raise UserError('The instruction is empty. Say what to change, such as "make the car red".')
    if len(instruction) > MAX_CHARACTERS:
        raise UserError(f"The instruction has {len(instruction)} characters. Shorten it to {MAX_CHARACTERS} or fewer.")
    words = split_words(instruction)
    if not any(character.isalpha() for word in words for character in word.text):
        return [Step(Kind.NOTHING, instruction)]

    tagger = shipped_tagger()
    steps: list[Step] = []
    earlier: list[Subject | None] | None = None
    for clause in tagger.clauses(words):
        reading = Reading(clause, instruction, earlier)
        found = _steps(reading, tagger)
        earlier = _talked_about(reading, found)
        steps += found
    return _honouring_exceptions(steps)


def _steps(reading: Reading, tagger: Tagger) -> list[Step]:
    clause = reading.clause
    if clause.kind is Kind.NOTHING:
        return [replace(reading.step(), subject=next(iter(_named(reading)), None))]
    try:
        if clause.kind is not Kind.OTHER and clause.sure and _accounted_for(clause, tagger):
            return read_steps(reading)
    except Unreadable:
        pass
    return [Step(Kind.OTHER, reading.step().clause)]


def _accounted_for(clause: Clause, tagger: Tagger) -> bool:
    """Whether every untagged word is known to add nothing to this kind of edit. Any other may be a requirement."""
    untagged = [tagged.spelling for tagged in clause.words if tagged.role is Role.FRAME]
    return all(word in tagger.frames[clause.kind] or not any(map(str.isalnum, word)) for word in untagged)


def _named(reading: Reading) -> list[Subject | None]:
    try:
        return reading.things()
    except Unreadable:
        return []


def _talked_about(reading: Reading, steps: list[Step]) -> list[Subject | None]:
    """What "it" or "them" would mean in the next clause. Empty if that is nothing that a step can act on."""
    if steps[0].kind in (Kind.ADD, Kind.REPLACE):
        return [replace(step.new, count=None) for step in steps if step.new]
    if steps[0].kind in (Kind.OTHER, Kind.NOTHING):
        return _named(reading)
    if steps[0].kind in (Kind.ADD_TEXT, Kind.REMOVE_TEXT, Kind.REPLACE_TEXT, Kind.MASK, Kind.BOX, Kind.COUNT):
        return []  # "it" may as well be the text, the mark or the copy
    if steps[0].kind is Kind.BACKGROUND:
        return []  # or the background
    return [step.subject for step in steps]


def _honouring_exceptions(steps: list[Step]) -> list[Step]:
    """In "remove the animals but keep the dog", the first step alone would take the dog too."""
    if not any(step.kind is Kind.NOTHING and step.subject for step in steps):
        return steps
    return [
        Step(Kind.OTHER, step.clause)
        if step.kind is not Kind.NOTHING and step.subject and step.subject.plural and not step.follows
        else step
        for step in steps
    ]
