"""Cases from wherever they are: a cases file, a stored dataset, or another tool's layout."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from engine.errors import UserError
from engine.media import evenly_spaced
from engine.progress import Progress
from eval.cases import BadRow, Case, read_cases
from eval.compare.running import check_count
from synth.exchange.describing import describe
from synth.exchange.discovery import READERS, discover
from synth.exchange.importing import ListedRow, import_rows, rows_in
from synth.exchange.rows import inside
from synth.exchange.samples import sample_id
from synth.store import Dataset, Description, Status, Store, StoredPair
from synth.store.verdicts import status_of

T = TypeVar("T")
Cases = Sequence[Case | BadRow]
_ID_COLUMNS = ("id", "key", "idx")  # a manifest's, GEdit-Bench's and Emu Edit's
_LINES = (".jsonl", ".ndjson", ".txt", "")  # how a file that was meant as JSON Lines ends


class _Name(NamedTuple):
    """A benchmark's cases keep their own ids, which other tools name results by."""

    id: str
    mark: object  # tells it from another of the same id: GEdit-Bench has each case in two languages

    @classmethod
    def of(cls, about: Description, number: int, row_name: str = "") -> "_Name":
        columns = about.origin.settings
        own = next((str(columns[name]) for name in _ID_COLUMNS if name in columns), "")
        if "img_id" in columns:  # MagicBrush
            own = f"{columns['img_id']}_{columns.get('turn_index', 1)}"
        return cls(own or row_name or sample_id(number), columns.get("instruction_language", number))

    def among(self, counts: Counter[str]) -> str:
        return f"{self.id}_{self.mark}" if counts[self.id] > 1 else self.id


def sampled(cases: Sequence[T], limit: int | None) -> list[T]:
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
        try:
            imported = _imported(Store(scratch), path, limit, progress)
        except UserError as error:
            raise (fault if fault and path.suffix.lower() in _LINES else error) from None
        yield imported


def _imported(store: Store, path: Path, limit: int | None, progress: Progress) -> Cases:
    """All rows are read for their ids, and only the sample's pictures are unpacked."""
    found = discover(path, progress)
    rows = enumerate(progress.over(rows_in(found, path), "Listing the cases", found.count))
    names = {place: name for place, row in rows if (name := _name_of(row, place))}
    if not names:
        raise UserError(f"{path.name} has no pairs that were not rejected.")
    check_count(min(len(names), limit or len(names)))
    counts, chosen = Counter(name.id for name in names.values()), dict(sampled(list(names.items()), limit))
    wanted = (row for place, row in enumerate(rows_in(found, path)) if place in chosen)
    cases: list[Case | BadRow] = []
    with closing(import_rows(store, "cases", wanted, progress)) as imported:
        stored = progress.over(imported, "Unpacking the cases", len(chosen))
        for (row, entry, _), name in zip(stored, chosen.values(), strict=False):
            if isinstance(entry, str):
                cases.append(BadRow("", row.problem(entry)))
            else:
                dataset = store.dataset("cases")
                cases.append(_case(dataset.get(dataset.id_of(entry.digest) or 0), name.among(counts)))
    return [*cases, *(BadRow("", problem) for problem in found.problems)]


def _name_of(row: ListedRow, place: int) -> _Name | None:
    """None if it was rejected."""
    try:
        notes = describe(row.row.cells, row.columns, row.layout)
    except UserError:  # importing it will say why
        return _Name("", place)
    is_rejected = status_of(notes.verdicts) == Status.REJECTED
    return None if is_rejected else _Name.of(notes.description, place, row.name)


def _confined(case: Case | BadRow, folder: Path) -> Case | BadRow:
    """An uploaded cases file must not reach the server's own files."""
    try:
        for path in case.files if isinstance(case, Case) else []:
            if not os.path.exists(inside(folder, path.absolute())):  # noqa: PTH110 (it never raises)
                return BadRow(case.id, f"{path.name} is not among the files that were chosen.")
    except UserError:
        return BadRow(case.id, "It names a file outside the folder that was chosen.")
    return case


def cases_of(dataset: Dataset, limit: int | None, without: Collection[str] = ()) -> Cases:
    """Rejected pairs are left out, as are the kinds in `without`."""
    groups = [group for group in dataset.groups() if group.status != Status.REJECTED]
    count = sum(group.pairs for group in groups if group.kind not in without)
    if not count:
        lack = "of the kinds asked for" if groups else "that were not rejected"
        raise UserError(f"The dataset {dataset.name} has no pairs {lack}.")
    check_count(min(count, limit or count))
    wanted, counts, chosen = set(evenly_spaced(count, limit or count)), Counter[str](), []
    kept = (pair for pair in dataset.pairs() if pair.status != Status.REJECTED and pair.description.kind not in without)
    for place, pair in enumerate(kept):
        name = _Name.of(pair.description, pair.number)
        counts[name.id] += 1
        if place in wanted:
            chosen.append((pair, name))
    return [_case(pair, name.among(counts)) for pair, name in chosen]


def _case(pair: StoredPair, case_id: str) -> Case:
    about, (source, target, mask) = pair.description, pair.files
    return Case(case_id, source, pair.instruction, about.kind, about.source_caption, about.target_caption, target, mask)
