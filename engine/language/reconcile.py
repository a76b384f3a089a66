"""What the steps of one instruction mean for each other."""

from dataclasses import replace

from engine.language import lexicon
from engine.language.steps import Kind, Step, Subject
from engine.language.words import split_words


def reconcile(steps: list[Step]) -> list[Step]:
    """Joins the steps that are one edit, and holds each edit to what the instruction says to leave alone."""
    if all(step.kind is Kind.NOTHING for step in steps):
        return steps
    kept = [step.subject for step in steps if step.kind is Kind.NOTHING and _keeps(step) and step.subject]
    edits: list[Step] = []
    for step, after in zip(steps, [*steps[1:], None], strict=True):
        if step.kind is Kind.NOTHING:
            # Beside a request, words that neither forbid nor introduce the next "it" may be one more request.
            if not (_keeps(step) or _is_courtesy(step) or (after and after.follows)):
                edits.append(Step(Kind.OTHER, step.clause))
        elif edits and (joined := _joined(edits[-1], step)):
            edits[-1] = joined
        else:
            edits.append(_clear_of_the_removed(step, edits))
    return [_sparing(edit, kept) for edit in edits]


def _words(step: Step) -> set[str]:
    return {word.text for word in split_words(step.clause) if word.text[0].isalnum()}


def _keeps(step: Step) -> bool:
    return bool(_words(step) & lexicon.KEEPING)


def _is_courtesy(step: Step) -> bool:
    return _words(step) <= lexicon.NEUTRAL | lexicon.GREETINGS


def _joined(first: Step, second: Step) -> Step | None:
    """The one edit that two steps spell out, if the first only makes way for the second."""
    clause = f"{first.clause}, {second.clause}"
    if first.kind is Kind.REMOVE and second.kind in (Kind.REPLACE, Kind.MOVE) and second.follows:
        # "Take the cat away and put a dog in its place", or "and put it on the bed".
        return replace(second, clause=clause, follows=first.follows) if first.subject == second.subject else None
    if first.kind is Kind.BACKGROUND and second.kind is Kind.BACKGROUND:
        # Each would wipe out what the other keeps, unless the first only clears: "cut out the dog and put it on white".
        if first.backdrop != "transparent" or second.subject not in (None, first.subject):
            return Step(Kind.OTHER, clause)
        return replace(second, clause=clause, subject=first.subject, follows=first.follows)
    return None


def _clear_of_the_removed(step: Step, earlier: list[Step]) -> Step:
    """In "take the food off the plate and put sushi on it", "it" is the plate: the food is gone."""
    anchor = step.place and step.place.anchor
    if not (step.place and anchor and any(edit.kind is Kind.REMOVE and edit.subject is anchor for edit in earlier)):
        return step
    left = anchor.part_of or anchor.anchor
    return replace(step, place=replace(step.place, anchor=left)) if left else Step(Kind.OTHER, step.clause)


def _sparing(edit: Step, kept: list[Subject]) -> Step:
    """`edit`, unless it might take in a thing that is to be kept: "remove the animals but keep the dog"."""
    others = [subject for subject in kept if subject != edit.subject]
    if not others:
        return edit
    if edit.kind is Kind.BACKGROUND:
        alone = edit.subject is None and len(others) == 1
        return replace(edit, subject=others[0]) if alone else Step(Kind.OTHER, edit.clause)
    several = edit.subject and edit.subject.plural and not edit.follows
    has_a_kept_part = edit.subject and any(subject.part_of for subject in others)
    return Step(Kind.OTHER, edit.clause) if several or has_a_kept_part else edit
