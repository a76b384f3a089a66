"""Running cases through an editor, into a folder."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from engine.editors.base import Result
from engine.errors import Cancelled, Refusal, UserError, in_words
from engine.files import atomic
from engine.progress import Progress
from eval.cases import BadRow, Case, read_cases
from eval.journal import Journal

RESULTS = "results.jsonl"
Status = Literal["edited", "refused", "failed"]


@dataclass(frozen=True)
class Outcome:
    id: str
    status: Status
    message: str
    file: str | None = None
    editor: str | None = None


def run_cases(
    cases_file: Path,
    folder: Path,
    edit: Callable[[Case], Result],
    setting: object,
    progress: Progress,
    other_inputs: Sequence[Path] = (),
) -> Iterator[Outcome]:
    """Write each result, and a row for each case in results.jsonl. One bad case does not stop the rest.

    A run that was stopped goes on where it was, if `setting`, which stands for all that `edit` depends on, is the same.
    """
    rows = read_cases(cases_file)
    files = (path for row in rows if isinstance(row, Case) for path in row.files)
    inputs = {os.path.realpath(path) for path in files if "\0" not in str(path)}
    inputs.update(map(os.path.realpath, [cases_file, *other_inputs]))

    def free(path: Path) -> Path:
        if os.path.realpath(path) in inputs:
            raise UserError(f"Writing {path} would overwrite an input. Choose another folder.")
        return path

    log = free(folder / RESULTS)
    folder.mkdir(parents=True, exist_ok=True)
    outcomes, journal = [], Journal(folder, setting)
    try:
        for row in progress.over(rows, "Editing", len(rows)):
            if isinstance(row, BadRow):
                outcomes.append(Outcome(row.id, "failed", row.message))
            elif done := journal.recall(key := journal.key(row)):
                outcomes.append(Outcome(**done))
            else:
                outcomes.append(outcome := _run(row, edit, lambda name: free(folder / name)))
                if outcome.status != "failed":  # which may be the machine's fault
                    journal.note(key, asdict(outcome))
            yield outcomes[-1]
    finally:
        with atomic(log) as scratch:
            scratch.write_text("".join(json.dumps(asdict(outcome)) + "\n" for outcome in outcomes))
    journal.finish()


def _run(case: Case, edit: Callable[[Case], Result], destination: Callable[[str], Path]) -> Outcome:
    try:
        result = edit(case)
        path = result.save(destination(case.id + result.suffix))
        return Outcome(case.id, "edited", "; ".join(result.understood), path.name, result.provenance.editor)
    except Cancelled:
        raise
    except Exception as error:  # whatever one case does, the rest must run
        return Outcome(case.id, *setback(error))


def setback(error: Exception) -> tuple[Status, str]:
    """The status and message of a case that ended in `error`."""
    return "refused" if isinstance(error, Refusal) else "failed", in_words(error)
