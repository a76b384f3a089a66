"""Where comparisons live: one SQLite file, and every picture and clip under the digest of its bytes."""

import hashlib
import json
import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import ReadWriteLock, Timeout

from engine import workspace
from engine.database import Database
from engine.errors import UserError
from engine.files import atomic, file_digest
from engine.media import read
from engine.media.faults import MAX_FILE_BYTES, reading

FORMAT = 1
# `subject` is the key of a case's source and instruction. What is cached for it goes with its last comparison.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE comparisons (
    id TEXT PRIMARY KEY, title TEXT NOT NULL, seed INTEGER NOT NULL, at REAL NOT NULL, cases INTEGER NOT NULL,
    methods TEXT NOT NULL, summary TEXT
);
CREATE TABLE cases (
    comparison TEXT NOT NULL REFERENCES comparisons ON DELETE CASCADE, number INTEGER NOT NULL,
    id TEXT NOT NULL, subject TEXT, instruction TEXT NOT NULL, kind TEXT NOT NULL, source_caption TEXT NOT NULL,
    target_caption TEXT NOT NULL, source TEXT, target TEXT, mask TEXT, fault TEXT NOT NULL,
    derived_caption TEXT NOT NULL DEFAULT '', spread REAL NOT NULL DEFAULT 0, setbacks INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (comparison, number)
);
CREATE INDEX cases_by_spread ON cases (comparison, spread DESC, number);
CREATE INDEX cases_by_setbacks ON cases (comparison, setbacks DESC, number);
CREATE INDEX cases_by_subject ON cases (subject);
CREATE TABLE cells (
    comparison TEXT NOT NULL REFERENCES comparisons ON DELETE CASCADE, number INTEGER NOT NULL, method INTEGER NOT NULL,
    status TEXT NOT NULL, message TEXT NOT NULL, file TEXT, seconds REAL, scores TEXT NOT NULL DEFAULT '{{}}',
    PRIMARY KEY (comparison, number, method)
);
CREATE TABLE files (digest TEXT PRIMARY KEY, width INTEGER NOT NULL, height INTEGER NOT NULL, frames INTEGER NOT NULL);
CREATE TABLE cache (subject TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (subject, key));
CREATE TABLE votes (
    subject TEXT NOT NULL, first TEXT NOT NULL, second TEXT NOT NULL, voter TEXT NOT NULL, share REAL NOT NULL,
    PRIMARY KEY (subject, first, second, voter)
);
CREATE TABLE ballots (
    token TEXT PRIMARY KEY, comparison TEXT NOT NULL REFERENCES comparisons ON DELETE CASCADE, number INTEGER NOT NULL,
    voter TEXT NOT NULL, left_file TEXT NOT NULL, right_file TEXT NOT NULL
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_UNUSED_SUBJECTS = "SELECT subject FROM {} EXCEPT SELECT subject FROM cases"
_UNUSED_FILES = """
SELECT digest FROM files EXCEPT SELECT source FROM cases EXCEPT SELECT target FROM cases
EXCEPT SELECT mask FROM cases EXCEPT SELECT file FROM cells
"""


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


class Archive(Database):
    """Any number of threads and processes can use it at once."""

    def __init__(self) -> None:
        self.folder = workspace.comparisons_folder().absolute()
        super().__init__(self.folder / "archive.sqlite", "the comparisons in", _SCHEMA, FORMAT, durable=False)

    def write(self, query: str, *values: object) -> None:
        with self._connected() as connection:
            connection.execute(query, values)

    def recall(self, subject: str, key: str) -> Any:
        rows = self.rows("SELECT value FROM cache WHERE subject = ? AND key = ?", subject, key)
        return json.loads(rows[0]["value"]) if rows else None

    def remember(self, subject: str, key: str, value: object) -> None:
        self.write("INSERT OR REPLACE INTO cache VALUES (?, ?, ?)", subject, key, json.dumps(value))

    def path(self, digest: str) -> Path:
        return self.folder / "files" / digest[:2] / digest / "original"

    def keep(self, path: Path) -> str:
        """Copy a picture or clip in, if it is new and can be read to its end. Returns its digest."""
        if "\0" in str(path):
            raise UserError("A file's name holds a null character.")
        with reading(path):
            if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
                read(path)  # which says what is wrong
            digest = file_digest(path).hex()[:32]
        if not (self.path(digest).exists() and self.rows("SELECT 1 FROM files WHERE digest = ?", digest)):
            media = read(path)
            deque(media.frames((16, 16)), maxlen=0)  # damage to a clip shows only on decoding
            with atomic(self.path(digest)) as scratch:
                shutil.copyfile(path, scratch)
            self.write("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", digest, *media.size, len(media))
        return digest

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """For a run, whose newest files belong to no comparison yet."""
        with closing(self._lock()) as lock, lock.read_lock():
            yield

    def delete(self, comparison_id: str) -> None:
        """With it go the files, previews, cached results and votes that no other comparison uses."""
        try:
            with closing(self._lock()) as lock, lock.write_lock(timeout=0):
                with self.transaction() as database:
                    database.execute("DELETE FROM comparisons WHERE id = ?", [comparison_id])
                    for table in ("cache", "votes"):
                        database.execute(f"DELETE FROM {table} WHERE subject IN ({_UNUSED_SUBJECTS.format(table)})")
                for (digest,) in self.rows(_UNUSED_FILES):
                    shutil.rmtree(self.path(digest).parent, ignore_errors=True)
                    self.write("DELETE FROM files WHERE digest = ?", digest)
        except Timeout:
            raise UserError("A comparison is running, and may need the same files. Let it end, or cancel it.") from None

    def _lock(self) -> ReadWriteLock:
        self.folder.mkdir(parents=True, exist_ok=True)
        return ReadWriteLock(self.folder / "use.lock", is_singleton=False)
