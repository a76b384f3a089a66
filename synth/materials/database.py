"""The library's SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from engine.errors import UserError

FORMAT = 1
# Ids are never used twice, so that what a cache holds for one stays true.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT, digest TEXT NOT NULL UNIQUE, file_name TEXT NOT NULL, caption TEXT NOT NULL,
    licence TEXT NOT NULL, origin TEXT NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
    frames INTEGER NOT NULL, rate REAL NOT NULL, others TEXT NOT NULL, backdrop INTEGER NOT NULL,
    fingerprint BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS frames (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE, frame INTEGER NOT NULL, jpeg BLOB NOT NULL,
    PRIMARY KEY (photo, frame)
);
CREATE TABLE IF NOT EXISTS objects (
    id INTEGER PRIMARY KEY AUTOINCREMENT, photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    name TEXT NOT NULL, caption TEXT NOT NULL, family TEXT NOT NULL, crowd INTEGER NOT NULL, whole INTEGER NOT NULL,
    area INTEGER NOT NULL, x0 INTEGER NOT NULL, y0 INTEGER NOT NULL, x1 INTEGER NOT NULL, y1 INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS masks (
    object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE, frame INTEGER NOT NULL,
    x0 INTEGER NOT NULL, y0 INTEGER NOT NULL, png BLOB NOT NULL, PRIMARY KEY (object, frame)
);
CREATE TABLE IF NOT EXISTS searched (photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE);
CREATE INDEX IF NOT EXISTS objects_by_name ON objects (name);
CREATE INDEX IF NOT EXISTS objects_by_photo ON objects (photo);
CREATE INDEX IF NOT EXISTS photos_by_look ON photos (substr(fingerprint, 1, 2));
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class LibraryFault(UserError):
    """The library itself cannot be read or written."""


@contextmanager
def transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection of its own, so that threads and forked workers share none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=30)) as database, database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise LibraryFault(f"{path} was written by a newer release. Upgrade DreamVE Studio.")
            if version == 0:
                database.execute("PRAGMA auto_vacuum = FULL")  # what is deleted leaves the disk
                database.execute("PRAGMA journal_mode = WAL")
                database.executescript(_SCHEMA)
            database.execute("PRAGMA synchronous = NORMAL")
            database.execute("PRAGMA foreign_keys = ON")
            database.execute("PRAGMA secure_delete = ON")
            yield database
    except sqlite3.DatabaseError as error:
        raise LibraryFault(f"Cannot use the material library {path}: {error}.") from None
