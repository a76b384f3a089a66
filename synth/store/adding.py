"""Taking packed pairs into a dataset, within one transaction."""

import shutil
import sqlite3
from itertools import count as count_from
from itertools import takewhile
from pathlib import Path

from synth.store.ledger import annotate
from synth.store.records import Entry, Slot


def pair_folder(media: Path, number: int) -> Path:
    """`media` is the dataset's own folder."""
    return media / str(number // 1000) / str(number)


def clear_from(media: Path, number: int) -> None:
    """Remove the folders of a transaction that never committed. Their numbers stayed free."""
    folders = (pair_folder(media, later) for later in count_from(number))
    for left_over in reversed(list(takewhile(Path.exists, folders))):
        shutil.rmtree(left_over)


def take(database: sqlite3.Connection, dataset: int, media: Path, entry: Entry, slot: Slot | None) -> int | None:
    """The new pair's id, or None if it was there. Either way, its packed folder is used up."""
    packed = entry.files.source.parent
    if (known := _known(database, dataset, entry, slot)) is not None:
        if slot:  # it may have been imported, without one
            database.execute("UPDATE pairs SET series = ?, place = ? WHERE id = ?", (*slot, known))
        annotate(database, known, entry.scores, entry.verdicts)
        shutil.rmtree(packed)
        return None
    pair_id, number = _insert(database, dataset, entry, slot)
    annotate(database, pair_id, entry.scores, entry.verdicts)
    folder = pair_folder(media, number)
    folder.parent.mkdir(parents=True, exist_ok=True)
    packed.rename(folder)
    return pair_id


def _known(database: sqlite3.Connection, dataset: int, entry: Entry, slot: Slot | None) -> int | None:
    row = database.execute(
        "SELECT id FROM pairs WHERE dataset = ?1 AND digest = ?2"
        " UNION ALL SELECT id FROM pairs WHERE dataset = ?1 AND series = ?3 AND place = ?4",
        (dataset, entry.digest, *(slot or (None, None))),
    ).fetchone()
    return row and row["id"]


def _insert(database: sqlite3.Connection, dataset: int, entry: Entry, slot: Slot | None) -> sqlite3.Row:
    database.execute("UPDATE datasets SET next_number = next_number + 1 WHERE id = ?", (dataset,))
    files = [path for path in entry.files if path]
    row = {
        "dataset": dataset,
        "digest": entry.digest,
        "series": slot and slot[0],
        "place": slot and slot[1],
        "kind": entry.description.kind,
        "is_clip": entry.frames > 1,
        "has_target": entry.files.target is not None,
        "width": entry.size[0],
        "height": entry.size[1],
        "frames": entry.frames,
        "bytes": sum(path.stat().st_size for path in files),
        "files": " ".join(path.name for path in files),
        "description": entry.description.model_dump_json(),
    }
    return database.execute(
        f"INSERT INTO pairs (number, lacking, {', '.join(row)})"
        f" SELECT next_number - 1, votes * :has_target, :{', :'.join(row)}"
        " FROM datasets WHERE id = :dataset RETURNING id, number",
        row,
    ).fetchall()[0]
