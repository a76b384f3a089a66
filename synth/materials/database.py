"""The library's SQLite file."""

import sqlite3
from contextlib import AbstractContextManager, closing
from pathlib import Path

from engine.database import Database

FORMAT = 1
# Ids are never used twice, so that what a cache holds for one stays true. With auto_vacuum, deleting frees the disk.
_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
VACUUM;
BEGIN IMMEDIATE;
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT, digest TEXT NOT NULL UNIQUE, file_name TEXT NOT NULL, caption TEXT NOT NULL,
    licence TEXT NOT NULL, origin TEXT NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
    frames INTEGER NOT NULL, rate REAL NOT NULL, others TEXT NOT NULL, backdrop INTEGER NOT NULL,
    fingerprint BLOB NOT NULL
);
CREATE TABLE frames (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE, frame INTEGER NOT NULL, jpeg BLOB NOT NULL,
    PRIMARY KEY (photo, frame)
);
CREATE TABLE objects (
    id INTEGER PRIMARY KEY AUTOINCREMENT, photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    name TEXT NOT NULL, caption TEXT NOT NULL, family TEXT NOT NULL, crowd INTEGER NOT NULL, whole INTEGER NOT NULL,
    area INTEGER NOT NULL, x0 INTEGER NOT NULL, y0 INTEGER NOT NULL, x1 INTEGER NOT NULL, y1 INTEGER NOT NULL
);
CREATE TABLE masks (
    object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE, frame INTEGER NOT NULL,
    x0 INTEGER NOT NULL, y0 INTEGER NOT NULL, png BLOB NOT NULL, PRIMARY KEY (object, frame)
);
CREATE TABLE searched (photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE);
CREATE INDEX objects_by_name ON objects (name);
CREATE INDEX objects_by_photo ON objects (photo);
CREATE INDEX photos_by_look ON photos (substr(fingerprint, 1, 2));
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class LibraryDatabase(Database):
    def __init__(self, file: Path) -> None:
        super().__init__(file, "the material library", _SCHEMA, FORMAT, durable=False)

    def _connection(self) -> AbstractContextManager[sqlite3.Connection]:
        """A new one for each use. So forked workers share none, and what is deleted does not linger in the log."""
        connection = self._connect()
        connection.execute("PRAGMA secure_delete = ON")
        return closing(connection)
