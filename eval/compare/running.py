"""Running a comparison. Each result and score is cached as it comes, so a run that stops loses one at most."""

import json
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass

from engine.editors.registry import LONGEST_INSTRUCTION
from engine.errors import UserError
from engine.language.steps import Kind
from engine.language.understand import understand
from engine.progress import Progress, Turn, Update
from engine.seeds import check_seed
from engine.text import well_formed
from eval.cases import BadRow, Case
from eval.compare.archive import Archive, key_of
from eval.compare.comparison import BASELINE, Cell, Comparison
from eval.compare.measuring import Measurer
from eval.compare.methods import Baseline, Editing, FolderMethod, Maker, Method
from eval.compare.summary import summarise
from eval.metrics.table import chosen

MOST_CASES = 20_000
MOST_METHODS = 12  # besides the baseline
LONGEST_TEXT = 2000
LONGEST_KIND = 60
PREPARED_AT_ONCE = 32  # cases; at most 400 MB of Wan's text states


@dataclass(frozen=True)
class Plan:
    title: str
    cases: Sequence[Case | BadRow]
    methods: Sequence[Method]
    seed: int = 0
    metrics: Collection[str] | None = None  # None means the default ones


def run_comparison(plan: Plan, progress: Progress, turn: Turn = nullcontext) -> Comparison:
    """The baseline is always the first method. `turn` is held around each piece of model work."""
    archive, metrics = Archive(), chosen(plan.metrics)
    methods: list[Method] = [Baseline(), *(m for m in plan.methods if not (m.is_editor and m.name == BASELINE))]
    _check(plan, methods)
    with archive.in_use(), ExitStack() as editing:
        working = (editing.enter_context(method.working(archive, plan.seed)) for method in methods)
        fingerprints, makers = zip(*working, strict=True)
        described = [
            {"name": method.name, "isEditor": method.is_editor, "fingerprint": fingerprint}
            for method, fingerprint in zip(methods, fingerprints, strict=True)
        ]
        cases = progress.over(plan.cases, "Reading the cases", len(plan.cases))
        rows = [_row(archive, case, turn) for case in cases]
        comparison_id = key_of(plan.seed, described, metrics, rows)
        with _draft_of(archive, comparison_id) as draft:
            comparison = _begin(archive, draft, plan, described, rows)
            # One method after another, because only one large model fits in memory.
            for index, (method, make) in enumerate(zip(methods, makers, strict=True)):
                stage = "Editing with" if method.is_editor else "Reading the results of"
                _make_all(comparison, index, make, f"{stage} {method.name}", progress, turn)
            editing.close()
            measurer = Measurer(archive, metrics)
            _score_all(comparison, measurer, progress, turn)
            progress.report("Working out the intervals")
            summary = json.dumps(summarise(comparison, metrics, measurer.reasons))
            archive.write("UPDATE comparisons SET summary = ? WHERE id = ?", summary, draft)
        return Comparison(archive, comparison_id)


def check_count(cases: int) -> None:
    if cases > MOST_CASES:
        raise UserError(f"A comparison holds at most {MOST_CASES:,} cases. Set a limit, which takes an even sample.")


def _check(plan: Plan, methods: list[Method]) -> None:
    check_count(len(plan.cases))
    if len(methods) > MOST_METHODS + 1:
        raise UserError(f"A comparison holds at most {MOST_METHODS} methods.")
    check_seed(plan.seed)
    names = [method.name.casefold() for method in methods]
    for method in methods:
        if names.count(method.name.casefold()) > 1:
            raise UserError(f"Two methods are named {method.name}. Leave one out, or give its folder another name.")
        if isinstance(method, FolderMethod):
            method.check_covers([case.id for case in plan.cases if isinstance(case, Case)])


def _row(archive: Archive, case: Case | BadRow, turn: Turn) -> tuple[str | None, ...]:
    """A row of the `cases` table, from `id` to `fault`."""
    if isinstance(case, Case) and len(case.instruction) > LONGEST_INSTRUCTION:
        case = BadRow(case.id, f"The instruction is longer than {LONGEST_INSTRUCTION:,} characters.")
    if isinstance(case, BadRow):
        return _text(case.id), None, "", "", "", "", None, None, None, _text(case.message)
    instruction, captions = well_formed(case.instruction), (_text(case.source_caption), _text(case.target_caption))
    kind = _text(case.kind)[:LONGEST_KIND] or _kind_of(instruction, turn)
    try:
        files = [archive.keep(path) if path else None for path in (case.source, case.target, case.mask)]
    except UserError as error:
        return _text(case.id), None, _text(instruction), kind, *captions, None, None, None, _text(str(error))
    return _text(case.id), key_of(files[0], instruction), instruction, kind, *captions, *files, ""


def _text(text: str) -> str:
    return well_formed(text[:LONGEST_TEXT])


def _kind_of(instruction: str, turn: Turn) -> str:
    try:
        with turn():
            kinds = {step.kind for step in understand(instruction)}
    except UserError:
        return Kind.OTHER.value
    return kinds.pop().value if len(kinds) == 1 else "several"


@contextmanager
def _draft_of(archive: Archive, comparison_id: str) -> Iterator[str]:
    """The id to work under. A finished comparison stays as it is until the same one, run again, has finished too."""
    if not archive.rows("SELECT 1 FROM comparisons WHERE id = ? AND summary IS NOT NULL", comparison_id):
        yield comparison_id
        return
    draft = key_of("draft", comparison_id)  # the same each time, so that one left by a kill is taken up
    try:
        yield draft
        with archive.transaction() as database:
            for table in ("cases", "cells"):
                database.execute(
                    f"UPDATE OR REPLACE {table} SET comparison = ? WHERE comparison = ?", (comparison_id, draft)
                )
            database.execute(
                "UPDATE comparisons SET (title, at, summary) ="
                " (SELECT title, at, summary FROM comparisons WHERE id = ?) WHERE id = ?",
                (draft, comparison_id),
            )
    finally:
        archive.write("DELETE FROM comparisons WHERE id = ?", draft)


def _begin(archive: Archive, comparison_id: str, plan: Plan, methods: list[dict], rows: list[tuple]) -> Comparison:
    if all(row[-1] for row in rows):
        raise UserError(f"None of the cases can be used. {rows[0][-1]}" if rows else "There are no cases.")
    with archive.transaction() as database:
        database.execute(
            "INSERT INTO comparisons VALUES (?, ?, ?, ?, ?, ?, NULL)"
            " ON CONFLICT DO UPDATE SET title = excluded.title, at = excluded.at",
            (comparison_id, _text(plan.title), plan.seed, time.time(), len(rows), json.dumps(methods)),
        )
        database.executemany(
            "INSERT OR IGNORE INTO cases (comparison, number, id, subject, instruction, kind, source_caption,"
            " target_caption, source, target, mask, fault) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            ((comparison_id, number, *row) for number, row in enumerate(rows)),
        )
    return Comparison(archive, comparison_id)


class _Within(Progress):
    """For the work on one case, whose stages are passed on only where the wait would be a puzzle without them."""

    def __init__(self, outer: Progress, is_only_case: bool) -> None:
        def pass_on(update: Update) -> None:
            if is_only_case or update.stage.startswith("Downloading"):
                outer.report(update.stage, update.done, update.total, update.seconds_left)

        super().__init__(pass_on)
        self._outer = outer

    def check(self) -> None:
        self._outer.check()


def _make_all(comparison: Comparison, index: int, make: Maker, stage: str, progress: Progress, turn: Turn) -> None:
    within = _Within(progress, comparison.count == 1)
    for case in progress.over(comparison.cases(), stage, comparison.count):
        if isinstance(make, Editing) and case.number % PREPARED_AT_ONCE == 0:
            with turn():
                make.prepare(comparison.cases_from(case.number, PREPARED_AT_ONCE), within)
        with turn():
            cell = Cell("failed", case.fault) if case.fault else make(case, within)
        values = comparison.id, case.number, index, cell.status, _text(cell.message), cell.file, cell.seconds
        comparison.archive.write("INSERT OR REPLACE INTO cells VALUES (?, ?, ?, ?, ?, ?, ?, '{}')", *values)


def _score_all(comparison: Comparison, measurer: Measurer, progress: Progress, turn: Turn) -> None:
    within = _Within(progress, is_only_case=False)
    for case in progress.over(comparison.cases(), "Scoring", comparison.count):
        cells = comparison.cells(case.number)
        files = [cell.shown(case) for cell in cells]
        scores: dict[str, dict[str, float]] = {}
        caption, spread = "", 0.0
        if not case.fault:
            with turn():  # the baseline differs from every edit, so it counts only against a lone method
                scores, caption, spread = measurer.measure(case, files, files[len(files) > 2 :], within)
        setbacks = sum(cell.status != "edited" for cell in cells)
        with comparison.archive.transaction() as database:
            database.execute(
                "UPDATE cases SET derived_caption = ?, spread = ?, setbacks = ? WHERE comparison = ? AND number = ?",
                (_text(caption), spread, setbacks, comparison.id, case.number),
            )
            database.executemany(
                "UPDATE cells SET scores = ? WHERE comparison = ? AND number = ? AND method = ?",
                ((json.dumps(scores.get(file, {})), comparison.id, case.number, at) for at, file in enumerate(files)),
            )
