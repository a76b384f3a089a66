"""The folders of musubi-tuner and ai-toolkit: `control/ID.png`, `target/ID.png` and `target/ID.txt`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from engine.errors import UserError
from engine.files import read_text
from synth.exchange.manifests import load_json
from synth.exchange.notes import cells_of
from synth.exchange.rows import Row, Table, inside, named
from synth.exchange.samples import copy_files, sample_id
from synth.store import StoredPair

_ROLES = {"control": "source", "target": "target", "mask": "mask", "notes": "notes"}
_LITTER = (".db", ".ini", ".safetensors", ".npz")  # of Windows, and the trainers' caches


def write_folders(pairs: Iterable[StoredPair], folder: Path) -> None:
    (folder / "notes").mkdir()
    for pair in pairs:
        copy_files(pair, pair.number, folder, source_folder="control")
        name = sample_id(pair.number)
        (folder / "target" / f"{name}.txt").write_bytes(pair.instruction.encode())
        (folder / "notes" / f"{name}.json").write_text(json.dumps(cells_of(pair)))


def read_folders(folder: Path) -> Table | None:
    parts = {_ROLES[path.name.lower()]: path for path in folder.iterdir() if path.name.lower() in _ROLES}
    parts = {role: path for role, path in parts.items() if path.is_dir()}
    if not {"source", "target"} <= parts.keys():
        return None
    files: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for role, part in parts.items():
        for path in part.iterdir():
            suffix = path.suffix.lower()
            is_litter = path.name.startswith(".") or suffix in _LITTER or (suffix == ".txt" and role != "target")
            if not is_litter and not path.is_dir():
                files[path.stem].append(("instruction" if suffix == ".txt" else role, f"{part.name}/{path.name}"))

    def rows() -> Iterator[Row]:
        for name in sorted(files):
            try:
                yield Row(f"pair {name}", _cells(folder, files[name]))
            except UserError as error:
                yield Row(f"pair {name}", fault=str(error))

    # The table's files are found from its parent, as a manifest's are.
    return Table(parts["target"], frozenset(("source", "target", "instruction", "mask")), len(files), rows, "musubi")


def _cells(folder: Path, files: list[tuple[str, str]]) -> dict[str, Any]:
    cells: dict[str, Any] = dict(files)
    if len(cells) < len(files):
        raise UserError(f"two files have its name: {', '.join(sorted(name for _, name in files))}")
    if "instruction" in cells:
        cells["instruction"] = read_text(inside(folder, cells["instruction"]))
    notes = load_json(inside(folder, cells.pop("notes"))) if "notes" in cells else {}
    return named(notes) | cells if isinstance(notes, dict) else cells
