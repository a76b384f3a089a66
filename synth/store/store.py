"""The store and its datasets. Any number of threads and processes can use them at once."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine import workspace
from engine.errors import UserError
from synth.store.database import open_database
from synth.store.dataset import Dataset, Gone
from synth.store.packing import writing
from synth.store.scratch import scratch_folder

LONGEST_NAME = 100


class Store:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = (folder or workspace.pairs_folder()).absolute()
        self.media = self.folder / "media"  # holds only pictures and clips, so it can be served
        self.database = open_database(self.folder / "store.sqlite")

    def datasets(self) -> list[Dataset]:
        return [Dataset(self, *row) for row in self.database.rows("SELECT id, name FROM datasets ORDER BY name")]

    def by_id(self, key: int) -> Dataset:
        for dataset in self.datasets():
            if dataset.id == key:
                return dataset
        raise Gone("That dataset has been deleted.")

    def find(self, name: str) -> Dataset | None:
        rows = self.database.rows("SELECT id, name FROM datasets WHERE name = ?", checked_name(name))
        return Dataset(self, *rows[0]) if rows else None

    def dataset(self, name: str) -> Dataset:
        if found := self.find(name):
            return found
        names = ", ".join(dataset.name for dataset in self.datasets()[:20])
        remedy = f"There are: {names}." if names else "Make one with `dreamve synth collage`."
        raise UserError(f"There is no dataset named {name!r}. {remedy}")

    def create(self, name: str) -> Dataset:
        """The dataset with this name, made if there is none."""
        name = checked_name(name)
        with self.database.transaction() as database:
            database.execute("INSERT OR IGNORE INTO datasets (name) VALUES (?)", (name,))
        return self.dataset(name)

    def delete(self, name: str) -> None:
        """The rows go first. Files that a kill leaves behind then go with the next deletion."""
        dataset = self.dataset(name)
        with self.database.transaction() as database:
            database.execute("DELETE FROM datasets WHERE id = ?", (dataset.id,))
            kept = {str(key) for (key,) in database.execute("SELECT id FROM datasets")}
            unowned = [folder for folder in self.media.glob("*") if folder.name not in kept]
        for folder in unowned:
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder to `pack` pairs in, on the store's own disk."""
        with writing(self.folder), scratch_folder(self.folder / "incoming") as folder:
            yield folder


def checked_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise UserError(f"A dataset's name is one line of 1 to {LONGEST_NAME} characters.")
    return name
