"""Cases from wherever they are: a cases file, a stored dataset, or another tool's layout."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from engine.errors import UserError
from engine.media import evenly_spaced
from engine.progress import Progress
from eval.cases import BadRow, Case, read_cases
from eval.compare.running import check_count
from synth.exchange.discovery import READERS
from synth.exchange.importing import import_pairs
from synth.exchange.rows import inside
from synth.exchange.samples import sample_id
from synth.store import Dataset, Query, Status, Store, StoredPair

Cases = Sequence[Case | BadRow]
_ID_COLUMNS = ("id", "key", "idx")  # a manifest's, GEdit-Bench's and Emu Edit's
_LINES = (".jsonl", ".ndjson", ".txt", "")  # how a file that was meant as JSON Lines ends


def sampled(cases: Cases, limit: int | None) -> Cases:
    """Evenly, since benchmarks are often sorted by kind."""
    return [cases[index] for index in evenly_spaced(len(cases), limit or len(cases))]


@contextmanager
def cases_at(path: Path, limit: int | None, progress: Progress, within: Path | None = None) -> Iterator[Cases]:
    """A layout's pictures are unpacked for as long as the block lasts. They never lie outside its own folder."""
    fault = None
    is_layout = path.is_dir() or path.name.lower().endswith(tuple(READERS.keys() - {".jsonl", ".json"}))
    if not is_layout:
        try:
            cases = read_cases(path)
            if path.suffix.lower() == ".json" and isinstance(cases[0], BadRow):
                raise UserError(cases[0].message)  # a JSON list, whose last line alone reads as a case
        except UserError as error:
            fault = error
        else:
            yield [_confined(case, within) if within else case for case in sampled(cases, limit)]
            return
    with Store().scratch() as scratch:
        store, row_names = Store(scratch), dict[str, str]()
        try:
            problems = import_pairs(store, "cases", path, progress, row_names).problems
        except UserError as error:
            raise (fault if fault and path.suffix.lower() in _LINES else error) from None
        dataset = store.find("cases")
        imported = cases_of(dataset, None if problems else limit, row_names) if dataset else []
        yield sampled([*imported, *(BadRow("", problem) for problem in problems)], limit)


def _confined(case: Case | BadRow, folder: Path) -> Case | BadRow:
    """An uploaded cases file must not reach the server's own files."""
    try:
        for path in case.files if isinstance(case, Case) else []:
            if not os.path.exists(inside(folder, path.absolute())):  # noqa: PTH110 (it never raises)
                return BadRow(case.id, f"{path.name} is not among the files that were chosen.")
    except UserError:
        return BadRow(case.id, "It names a file outside the folder that was chosen.")
    return case


def cases_of(dataset: Dataset, limit: int | None, row_names: Mapping[str, str] | None = None) -> Cases:
    """Rejected pairs are left out. A benchmark's cases keep their own ids, which other tools name results by."""
    count = dataset.count() - dataset.count(Query(Status.REJECTED))
    if not count:
        raise UserError(f"The dataset {dataset.name} has no pairs that were not rejected.")
    check_count(min(count, limit or count))
    wanted, own_ids, chosen = set(evenly_spaced(count, limit or count)), Counter[str](), []
    for place, pair in enumerate(pair for pair in dataset.pairs() if pair.status != Status.REJECTED):
        if own_id := _own_id(pair) or (row_names or {}).get(pair.digest, ""):
            own_ids[own_id] += 1
        if place in wanted:
            chosen.append(_case(pair, own_id))
    return [replace(case, id=f"{case.id}_{mark}") if own_ids[case.id] > 1 else case for case, mark in chosen]


def _own_id(pair: StoredPair) -> str:
    columns = pair.description.origin.settings
    if "img_id" in columns:  # MagicBrush
        return f"{columns['img_id']}_{columns.get('turn_index', 1)}"
    return next((str(columns[name]) for name in _ID_COLUMNS if name in columns), "")


def _case(pair: StoredPair, own_id: str) -> tuple[Case, object]:
    """With what tells it from another of the same id: GEdit-Bench has each case in two languages."""
    about, (source, target, mask) = pair.description, pair.files
    texts = pair.instruction, about.kind, about.source_caption, about.target_caption
    case = Case(own_id or sample_id(pair.number), source, *texts, target, mask)
    return case, about.origin.settings.get("instruction_language", pair.number)
