"""From a tagged clause to its steps. Whatever a step cannot hold in full is Unreadable."""

from collections.abc import Callable, Set
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal, TypeVar

from engine.language import amounts, lexicon
from engine.language.colours import Colour, colour_named
from engine.language.phrases import Span, is_pronoun, read_new, read_place, read_subject, spellings
from engine.language.steps import Kind, Place, Step, Subject
from engine.language.tags import Clause, Role, Unreadable

T = TypeVar("T")


@dataclass
class Reading:
    """A clause being read. Each role must be taken up by the step, or the clause is Unreadable."""

    clause: Clause
    instruction: str
    earlier: list[Subject | None] | None  # what "it" stands for; None in the first clause

    def __post_init__(self) -> None:
        self.untaken = {tagged.role for tagged in self.clause.words} - {Role.FRAME, Role.JOIN}
        self.follows = False

    def says(self, words: Set[str]) -> bool:
        return any(tagged.spelling in words for tagged in self.clause.words)

    def typed(self, span: Span) -> str:
        return self.instruction[span[0].word.start : span[-1].word.end]

    def spans(self, role: Role) -> list[Span]:
        self.untaken.discard(role)
        return [list(run) for found, run in groupby(self.clause.words, lambda tagged: tagged.role) if found is role]

    def pass_over(self, role: Role) -> None:
        self.untaken.discard(role)

    def span(self, role: Role) -> Span | None:
        spans = self.spans(role)
        if len(spans) > 1:
            raise Unreadable
        return spans[0] if spans else None

    def amount(self) -> list[str]:
        return [word for span in self.spans(Role.AMOUNT) for word in spellings(span)]

    def colour(self) -> Colour | None:
        words = [word for span in self.spans(Role.COLOUR) for word in spellings(span)]  # "a deep shade of red"
        return _needed(colour_named(" ".join(words))) if words else None

    def place(self, it: Subject | None = None) -> Place | None:
        span = self.span(Role.PLACE)
        return read_place(span, it or (self.earlier[-1] if self.earlier else None)) if span else None

    def text(self, role: Role) -> str | None:
        span = self.span(role)
        if span is None:
            return None
        quoted = span[0].word.quoted
        return _needed((self.typed(span) if quoted is None or len(span) > 1 else quoted).strip() or None)

    def subjects(self, implied: bool = True) -> list[Subject | None]:
        """The things acted on. If `implied`, naming none means those of the clause before: "bigger and red"."""
        spans = self.spans(Role.SUBJECT)
        if self.earlier is not None and ((implied and not spans) or (len(spans) == 1 and is_pronoun(spans[0]))):
            self.follows = True
            several = not spans or spans[0][0].spelling in ("them", "they")
            return _needed((self.earlier if several else self.earlier[-1:]) or None)
        if len(spans) > 1 + len(self.spans(Role.JOIN)):
            raise Unreadable
        return _sharing_owners([read_subject(span) for span in spans], spans) or [None]

    def things(self) -> list[Subject | None]:
        """The subjects, which must be things in the picture rather than all of it."""
        subjects = self.subjects()
        if not self.follows and not self.spans(Role.SUBJECT):
            raise Unreadable
        for subject in filter(None, subjects):
            placed = subject.anchor or subject.part_of or subject.which
            if subject.noun in lexicon.BACKDROP or (subject.noun in lexicon.PICTURE - {"frame"} and not placed):
                raise Unreadable
        return subjects

    def news(self) -> list[Subject | None]:
        """The things brought in. None is the reference picture."""
        spans = self.spans(Role.NEW)
        if len(spans) > 1 + len(self.spans(Role.JOIN)):
            raise Unreadable
        if not spans and self.span(Role.REFERENCE):
            return [None]
        return [read_new(self._at_rest(span)) for span in _needed(spans or None)]

    def _at_rest(self, span: Span) -> Span:
        """The "stand" of "let a dog stand here" is a verb, unlike that of "let there be a bike stand"."""
        resting = lexicon.RESTING_VERBS.get(span[-1].spelling)
        if resting and len(span) > 2 and self.says({"let", "have", "make"}) and not self.says({"there", "'s"}):
            return [*span[:-1], replace(span[-1], spelling=resting)]
        return span

    def step(self) -> Step:
        """A step with only its kind and words filled in."""
        words = self.clause.words
        while len(words) > 1 and words[-1].spelling in lexicon.CONNECTIVES:
            words = words[:-1]
        return Step(self.clause.kind, self.typed(words), follows=self.follows)


def _needed(value: T | None) -> T:
    if value is None:
        raise Unreadable
    return value


def _sharing_owners(subjects: list[Subject | None], spans: list[Span]) -> list[Subject | None]:
    """In "the mud and the leaves from the car" and in "the man's hat and scarf", both things have the owner."""
    if len(subjects) < 2:
        return subjects
    first, last = subjects[0], subjects[-1]
    if last and last.part_of and {"from", "off", "of"} & set(spellings(spans[-1])):
        return [each and replace(each, part_of=each.part_of or last.part_of) for each in subjects]
    if first and first.part_of:
        bare = [span[0].spelling not in lexicon.ARTICLES for span in spans]
        return [
            replace(each, part_of=each.part_of or first.part_of) if each and shares else each
            for each, shares in zip(subjects, bare, strict=True)
        ]
    return subjects


def _remove(reading: Reading) -> list[Step]:
    return [replace(reading.step(), subject=subject) for subject in reading.things()]


def _coloured(subject: Subject, colour: Colour) -> Subject:
    return subject if subject.colour else replace(subject, colour=colour, phrase=f"{colour.name} {subject.phrase}")


def _recolour(reading: Reading) -> list[Step]:
    colour, was = _needed(reading.colour()), colour_named(reading.text(Role.OLD) or "")
    subjects = reading.things()
    if was and reading.says({"from", "instead"}):  # "red, not blue" says nothing of what it is now
        subjects = [subject and _coloured(subject, was) for subject in subjects]
    if colour.name == "blonde" and any(subject and subject.noun not in lexicon.HAIR for subject in subjects):
        raise Unreadable  # "make the child blonde" is about the hair alone
    if colour.name in lexicon.FLAVOURS and not reading.says(lexicon.COLOURING):
        raise Unreadable  # "make the cake chocolate"
    return [replace(reading.step(), subject=subject, colour=colour) for subject in subjects]


def _resize(reading: Reading) -> list[Step]:
    scale = amounts.scale(reading.amount())
    return [replace(reading.step(), subject=subject, scale=scale) for subject in reading.things()]


def _move(reading: Reading) -> list[Step]:
    place = replace(_needed(reading.place()), reach=amounts.reach(reading.amount()))
    if place.depth:
        raise Unreadable
    reading.pass_over(Role.OLD)
    return [replace(reading.step(), subject=subject, place=place) for subject in reading.things()]


def _count(reading: Reading) -> list[Step]:
    reading.pass_over(Role.OLD)
    steps = []
    for subject in reading.things():
        total, change = amounts.total_and_change(reading.amount(), plural=bool(subject and subject.plural))
        steps.append(replace(reading.step(), subject=subject, place=reading.place(subject), total=total, change=change))
    return steps


def _add(reading: Reading) -> list[Step]:
    return [replace(reading.step(), new=new, place=reading.place()) for new in reading.news()]


def _replace(reading: Reading) -> list[Step]:
    new, *more = reading.news()
    if more or " be of " in " ".join(spellings(reading.clause.words)):  # "the tyre should be of a car"
        raise Unreadable
    reading.pass_over(Role.OLD)
    return [_replacement(replace(reading.step(), subject=subject), new) for subject in reading.things()]


def _replacement(step: Step, new: Subject | None) -> Step:
    """A thing that gives way to its own kind is changed, not replaced: "the red car to a blue one"."""
    if new is None:
        return step
    old = step.subject
    if new.noun != "one" and not (old and (old.noun == new.noun or old.noun.endswith(f" {new.noun}"))):
        if _is_a_restyling(old, new):
            raise Unreadable
        return replace(step, new=new)
    if old and new.plural and not old.plural:  # "the sandwich into tiny sandwiches"
        raise Unreadable
    had = old.phrase.split() if old else []
    gained = [word for word in new.phrase.split() if word not in [*had, *new.noun.split()]]
    if new.colour and colour_named(" ".join(gained)):
        return replace(step, kind=Kind.RECOLOUR, colour=new.colour)
    return replace(step, kind=Kind.RESIZE, scale=amounts.scale(gained))


def _is_a_restyling(old: Subject | None, new: Subject) -> bool:
    """Other clothes, the same thing in another material, or a state that was taken for a thing ("waterlogged")."""
    *modifiers, head = new.noun.split()
    remade = old is not None and old.noun.split()[-1] == head and bool(lexicon.MATERIALS & {*modifiers})
    state = new.count is None and not new.plural and len(head) > 5 and head.endswith(lexicon.ADJECTIVE_ENDINGS)
    return head in lexicon.WORN or remade or state


def _background(reading: Reading) -> list[Step]:
    # Two steps would each wipe out what the other keeps.
    subject, *more = reading.subjects(implied=reading.says(lexicon.ELSE))
    reading.pass_over(Role.OLD)
    step, new = replace(reading.step(), subject=subject), reading.span(Role.NEW)
    backdrops = [replace(step, backdrop=name) for role, name in _BACKDROPS.items() if reading.spans(role)]
    backdrops += [replace(step, colour=colour)] if (colour := reading.colour()) else []
    backdrops += [replace(step, new=read_new(new))] if new else []
    if len(backdrops) > 1:  # "cut out the dog onto white": the clearing only makes way
        backdrops = [backdrop for backdrop in backdrops if backdrop.backdrop != "transparent"]
    if more or len(backdrops) != 1:
        raise Unreadable
    return backdrops


def _mark(reading: Reading) -> list[Step]:
    return [replace(reading.step(), subject=subject, colour=reading.colour()) for subject in reading.things()]


def _add_text(reading: Reading) -> list[Step]:
    text = _needed(reading.text(Role.TEXT))
    return [replace(reading.step(), text=text, colour=reading.colour(), place=reading.place())]


def _remove_text(reading: Reading) -> list[Step]:
    subjects = reading.subjects(implied=False)
    step = replace(reading.step(), place=reading.place(), old_text=reading.text(Role.OLD))
    return [replace(step, subject=subject) for subject in subjects]


def _replace_text(reading: Reading) -> list[Step]:
    text = _needed(reading.text(Role.TEXT))
    return [replace(step, text=text, colour=reading.colour()) for step in _remove_text(reading)]


_BACKDROPS: dict[Role, Literal["blur", "transparent", "picture"]] = {
    Role.BLUR: "blur",
    Role.CLEAR: "transparent",
    Role.REFERENCE: "picture",
}
_READERS: dict[Kind, Callable[[Reading], list[Step]]] = {
    Kind.REMOVE: _remove,
    Kind.RECOLOUR: _recolour,
    Kind.RESIZE: _resize,
    Kind.MOVE: _move,
    Kind.COUNT: _count,
    Kind.ADD: _add,
    Kind.REPLACE: _replace,
    Kind.BACKGROUND: _background,
    Kind.MASK: _mark,
    Kind.BOX: _mark,
    Kind.ADD_TEXT: _add_text,
    Kind.REMOVE_TEXT: _remove_text,
    Kind.REPLACE_TEXT: _replace_text,
}


def read_steps(reading: Reading) -> list[Step]:
    """The steps of a clause whose kind an editor can carry out."""
    steps = _READERS[reading.clause.kind](reading)
    if reading.untaken:
        raise Unreadable
    return steps
