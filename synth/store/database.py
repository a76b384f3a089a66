"""The store's tables, and one connection to them for each thread."""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from engine.errors import UserError

FORMAT = 1
# `status`, `reason` and `correction` follow from a pair's verdicts, and change in the same transaction.
# Every index ends in the row's id, so a filtered page is read in order from the middle of one.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE datasets (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    next_number INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE pairs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, dataset INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
    number INTEGER NOT NULL, digest TEXT NOT NULL, series TEXT, place INTEGER,
    kind TEXT NOT NULL, is_clip INTEGER NOT NULL, has_target INTEGER NOT NULL,
    status TEXT NOT NULL DEFAULT 'pending', reason TEXT NOT NULL DEFAULT '', correction TEXT NOT NULL DEFAULT '',
    width INTEGER NOT NULL, height INTEGER NOT NULL, frames INTEGER NOT NULL, bytes INTEGER NOT NULL,
    files TEXT NOT NULL, description TEXT NOT NULL
);
CREATE UNIQUE INDEX pairs_by_digest ON pairs (dataset, digest);
CREATE INDEX pairs_by_slot ON pairs (dataset, series, place);
CREATE INDEX pairs_by_dataset ON pairs (dataset);
CREATE INDEX pairs_by_status ON pairs (dataset, status);
CREATE INDEX pairs_by_kind ON pairs (dataset, kind);
CREATE INDEX pairs_by_reason ON pairs (dataset, reason);
CREATE INDEX pairs_by_clip ON pairs (dataset, is_clip);
CREATE TABLE scores (
    pair INTEGER NOT NULL REFERENCES pairs ON DELETE CASCADE, metric TEXT NOT NULL, model TEXT NOT NULL,
    value REAL NOT NULL, PRIMARY KEY (pair, metric, model)
) WITHOUT ROWID;
CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY, pair INTEGER NOT NULL REFERENCES pairs ON DELETE CASCADE,
    annotator TEXT NOT NULL, decision TEXT NOT NULL, reason TEXT NOT NULL, instruction TEXT NOT NULL,
    automatic INTEGER NOT NULL, at REAL NOT NULL, seconds REAL NOT NULL, token TEXT NOT NULL, UNIQUE (pair, token)
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        """Reading a store that does not exist yet finds it empty, and creates nothing."""
        if not self.path.exists():
            return []
        with self._connected() as connection:
            return connection.execute(query, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One writer at a time. When the block ends, its changes are on the disk."""
        with self._connected() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            if not hasattr(self._local, "connection"):
                self._local.connection = self._connect()
            yield self._local.connection
        except sqlite3.DatabaseError as error:
            is_full = shutil.disk_usage(self.path.parent).free < 1 << 20  # SQLite may only say "disk I/O error"
            cause = "the disk is full. Free some space, then try again" if is_full else error
            raise UserError(f"Cannot use the pair store {self.path}: {cause}.") from None

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self.path, timeout=120, isolation_level=None)
        connection.row_factory = sqlite3.Row
        with FileLock(self.path.with_suffix(".lock")):  # SQLite does not wait its turn to switch to WAL
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise UserError(f"{self.path} was written by a newer release. Upgrade DreamVE Studio.")
            if version == 0:
                connection.execute("PRAGMA journal_mode = WAL")
                connection.executescript(_SCHEMA)
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")
        return connection
