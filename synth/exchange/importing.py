"""Bringing pairs into the store. A pair is known by its content, so an import run again adds only what is missing."""

import shutil
import uuid
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from engine.errors import UserError
from engine.media import Media, read
from engine.media.exact import plain_suffix
from engine.progress import Progress
from synth.batches import Tally, cores, in_order, storing
from synth.exchange import masks
from synth.exchange.columns import TC_BENCH, Columns
from synth.exchange.describing import describe, first_filled
from synth.exchange.discovery import Found, discover
from synth.exchange.manifests import load_json
from synth.exchange.rows import Row, Table, inside
from synth.store import Dataset, Entry, Files, Store
from synth.store.packing import CannotWrite, entry_of, write_side, writing


@dataclass
class Imported(Tally):
    layouts: set[str] = field(default_factory=set)
    without_target: int = 0  # of those added
    passed_over: list[str] = field(default_factory=list)  # files that may be a split with a mistyped header


@dataclass(frozen=True)
class ListedRow:
    row: Row
    label: str
    layout: str
    columns: Columns
    bases: tuple[Path, ...]  # the folders that its paths may start from

    @property
    def name(self) -> str:
        """What another tool would name this row's result after. May be empty."""
        cells, source = self.row.cells, first_filled(self.row.cells, self.columns.source)
        if "img_id" in cells:  # MagicBrush
            return f"{cells['img_id']}_{cells.get('turn_index', 1)}"
        return self.row.name or (PureWindowsPath(source).stem if isinstance(source, str) else "")

    def problem(self, cause: str) -> str:
        return f"{self.label}, {self.row.place}: {cause.rstrip('.')}."

    def layout_of(self, frames: int) -> str:
        return "videofolder" if self.layout == "imagefolder" and frames > 1 else self.layout


def import_pairs(store: Store, name: str, path: Path, progress: Progress | None = None) -> Imported:
    """A row that cannot be used is reported by its number, and the rest go on."""
    progress = progress or Progress()
    found = discover(path, progress)
    tally = Imported(passed_over=[f"Passed over a file: {why}" for why in found.passed_over])
    for problem in found.problems:
        tally.fail(problem)
    with closing(import_rows(store, name, rows_in(found, path), progress)) as imported:
        for listed, entry, is_new in progress.over(imported, "Importing", found.count):
            if isinstance(entry, str):
                tally.fail(listed.problem(entry))
                continue
            tally.layouts.add(listed.layout_of(entry.frames))
            tally.added += is_new
            tally.known += not is_new
            tally.without_target += is_new and entry.files.target is None
    return tally


def rows_in(found: Found, path: Path) -> Iterator[ListedRow]:
    """No picture is decoded."""
    return (listed for table, columns in found.tables for listed in _rows_of(table, columns, path))


def import_rows(
    store: Store, name: str, rows: Iterable[ListedRow], progress: Progress
) -> Generator[tuple[ListedRow, Entry | str, bool], None, None]:
    """Each row, its entry or why it has none, and whether it was new."""
    dataset = store.find(name)
    with store.scratch() as scratch, ThreadPoolExecutor(cores()) as threads:
        packed = in_order(
            lambda listed: threads.submit(_attempt, listed, scratch, dataset), rows, 4 * cores(), progress
        )
        with closing(packed):
            yield from storing(store, name, packed)


def _rows_of(table: Table, columns: Columns, root: Path) -> Iterator[ListedRow]:
    layout, folder = table.layout or columns.layout, table.path.parent
    label = str(table.path.relative_to(root)) if root.is_dir() else table.path.name
    bases: tuple[Path, ...] = (folder,)
    if layout == "ditto" and root.is_dir() and not (root / "videos").is_symlink():
        bases = (folder, root, root / "videos")  # Ditto-1M keeps its lists and its clips in two folders
    assertions = _assertions(folder) if layout == TC_BENCH else {}
    row = Row("row 1")
    try:
        for row in table.rows():
            video = PureWindowsPath(str(row.cells.get("video"))).stem if assertions else ""
            own = assertions.get(str(row.cells.get("id"))) or assertions.get(video)
            cells = {**row.cells, "assertions": own} if own else row.cells
            yield ListedRow(replace(row, cells=cells), label, layout, columns, bases)
    except UserError as error:
        yield ListedRow(Row(f"after {row.place}", fault=str(error)), label, layout, columns, bases)


def _assertions(folder: Path) -> dict[str, list]:
    """TC-Bench's `{id: [{frames, assertion, type}]}`, from any JSON file beside the manifest."""
    found: dict[str, list] = {}
    for path in sorted(folder.glob("*.json")):
        with suppress(UserError):  # `discover` has reported it
            if isinstance(content := load_json(inside(folder, path.name)), dict):
                found |= {key: checks for key, checks in content.items() if _are_assertions(checks)}
    return found


def _are_assertions(checks: object) -> bool:
    return isinstance(checks, list) and all(isinstance(check, dict) and "assertion" in check for check in checks)


def _attempt(listed: ListedRow, scratch: Path, dataset: Dataset | None) -> Entry | str:
    if listed.row.fault:
        return listed.row.fault
    folder = scratch / uuid.uuid4().hex
    try:
        with writing(scratch):
            folder.mkdir()
            return _pack(listed, folder, dataset)
    except CannotWrite:
        raise
    except UserError as error:
        shutil.rmtree(folder)
        return str(error)


def _pack(listed: ListedRow, folder: Path, dataset: Dataset | None) -> Entry:
    cells, columns = listed.row.cells, listed.columns
    source = _read(listed, "source", folder)
    if source is None:
        raise UserError("it has no source")
    notes = describe(cells, columns, listed.layout_of(len(source)))
    if listed.layout == TC_BENCH:
        source = replace(Media.of([source.first()]), profile=source.profile)
    target = _read(listed, "target", folder)
    if target is None and columns.target:
        raise UserError("it has no target")
    if target is not None and len(target) != len(source):
        raise UserError(f"its source has {len(source)} frames and its target {len(target)}")
    files = Files(_keep(source, folder, "source"), _keep(target, folder, "target") if target else None)
    entry = replace(entry_of(files, notes.description, source), scores=notes.scores, verdicts=notes.verdicts)
    if not (dataset and dataset.id_of(entry.digest)) and (mask := _mask(listed, folder, source, target)):
        entry = replace(entry, files=files._replace(mask=_keep(mask, folder, "mask")))
    for role in Files._fields:
        (folder / role).unlink(missing_ok=True)
    return entry


def _mask(listed: ListedRow, folder: Path, source: Media, target: Media | None) -> Media | None:
    mask = _read(listed, "mask", folder)
    if mask is None or (target is None and masks.is_drawing(mask)):
        return masks.derived(source, target) if target else None
    for clip in (side for side in (source, target, mask) if side and not side.is_still):
        deque(clip.frames((16, 16)), maxlen=0)  # damage shows only on decoding
    return mask if masks.is_ready(mask, source) else masks.conformed(mask, source, target)


def _read(listed: ListedRow, role: str, folder: Path) -> Media | None:
    cell = _single(first_filled(listed.row.cells, getattr(listed.columns, role)), role)
    if cell is None:
        return None
    if isinstance(cell, bytes):
        (folder / role).write_bytes(cell)
        return read(folder / role)
    if not isinstance(cell, str):
        raise UserError(f"its {role} is neither a file's name nor a picture")
    paths = [inside(base, cell.replace("\\", "/")) for base in listed.bases]
    with suppress(OSError):
        return read(next((path for path in paths if path.exists()), paths[0]))
    raise UserError(f"its {role} is not a file's name")


def _single(cell: Any, role: str) -> Any:
    if isinstance(cell, list):
        if len(cell) > 1:
            raise UserError(f"it has {len(cell)} files as its {role}, and a pair has one")
        cell = cell[0]
    return cell.get("bytes") or cell.get("path") if isinstance(cell, Mapping) else cell


def _keep(media: Media, folder: Path, role: str) -> Path:
    """The file's own bytes if every library decodes them alike, or else what a viewer shows, without loss."""
    if media.origin and (suffix := plain_suffix(media)):
        return shutil.copyfile(media.origin, folder / (role + suffix))
    return write_side(media, folder, role)
