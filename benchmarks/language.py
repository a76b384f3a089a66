"""How well real instructions are understood: `python -m benchmarks.language magicbrush.txt`.

language_labels.json maps line numbers of that file to their acceptable readings, written as `reading` writes them.
The labels are model-labelled.
"""

import json
import statistics
import time
from pathlib import Path

import typer

from engine.files import read_text
from engine.language.steps import Kind, Place, Step, Subject
from engine.language.understand import understand

LABELS = Path(__file__).with_name("language_labels.json")
BETWEEN_STEPS = " ; "


def _head(subject: Subject) -> str:
    return subject.noun.split(" of ")[0].split()[-1]


def _join(*parts: object) -> str:
    return ":".join(str(part) for part in parts if part)


def _thing(subject: Subject | None, counted_from: int) -> str:
    """Such as "2:left:red:cup*", where the star marks a plural."""
    if subject is None:
        return ""
    count = subject.count if (subject.count or 0) >= counted_from else None
    return _join(count, subject.which, subject.colour and subject.colour.name, _head(subject) + "*" * subject.plural)


def _place(place: Place) -> str:
    return _join(place.level, place.side, place.depth, place.relation, place.anchor and _head(place.anchor))


def reading(step: Step) -> str:
    """What an editor would act on, with each noun cut down to its head word."""
    if step.kind in (Kind.OTHER, Kind.NOTHING):
        return step.kind.value
    subject = step.subject
    fields = {
        "subject": _thing(subject, counted_from=1),
        "near": subject and subject.anchor and _join(subject.relation, _head(subject.anchor)),
        "of": subject and subject.part_of and _head(subject.part_of),
        "colour": step.colour and step.colour.name,
        "new": _thing(step.new, counted_from=2),
        "place": step.place and _place(step.place),
        "scale": step.scale and ("up" if step.scale > 1 else "down"),
        "total": step.total,
        "change": step.change and ("more" if step.change > 0 else "fewer"),
        "backdrop": step.backdrop,
        "text": step.text,
    }
    return " ".join([step.kind.name.lower(), *(f"{name}={value}" for name, value in fields.items() if value)])


def _kinds(steps: list[str]) -> list[str]:
    return [step.split()[0] for step in steps]


def _acts(step: str) -> bool:
    return step not in (Kind.OTHER, Kind.NOTHING)


def main(instructions: Path, split: str = "test", show_errors: bool = False) -> None:
    """Score the understanding on the labelled lines of INSTRUCTIONS. The splits are "test" and "development"."""
    lines = read_text(instructions).splitlines()
    labels = json.loads(LABELS.read_text())[split]
    understand("remove the cat")  # loads the models
    tallies: dict[str, list[bool]] = {"kind": [], "full reading": [], "full reading, if doable": [], "dangerous": []}
    seconds = []
    for number, readings in labels.items():
        line, accepted = lines[int(number) - 1], [text.split(BETWEEN_STEPS) for text in readings]
        start = time.process_time()
        found = [reading(step) for step in understand(line)]
        seconds.append(time.process_time() - start)
        dangerous = any(_acts(step) and all(step not in steps for steps in accepted) for step in found)
        tallies["kind"].append(_kinds(found) in map(_kinds, accepted))
        tallies["full reading"].append(found in accepted)
        tallies["dangerous"].append(dangerous)
        if all(_acts(step) for steps in accepted for step in steps):
            tallies["full reading, if doable"].append(found in accepted)
        if show_errors and found not in accepted:
            print(f"{'DANGEROUS' if dangerous else 'missed'} {number}: {line}\n  read {found}\n  want {readings}")
    for name, tally in tallies.items():
        print(f"{name:<24} {sum(tally):>3} of {len(tally):<4} {statistics.mean(tally):.1%}")
    print(f"{'median processor time':<24} {1000 * statistics.median(seconds):.0f} ms")


if __name__ == "__main__":
    typer.run(main)
