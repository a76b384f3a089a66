"""A versioned SQLite file that many threads and processes use at once, each thread on its own connection."""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock

from engine.errors import UserError


class DatabaseFault(UserError):
    """The file itself cannot be read or written, so other work on it would fail too."""


class Database:
    def __init__(self, file: Path, name: str, schema: str, version: int, durable: bool = True) -> None:
        """`schema` makes the tables and sets `user_version`. Unless `durable`, a power cut may undo commits."""
        self.file = file
        self._name, self._schema, self._version, self._durable = name, schema, version, durable
        self._local = threading.local()

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        """Reading a database that does not exist yet finds it empty, and creates nothing."""
        if not self.file.exists():
            return []
        with self._connected() as connection:
            return connection.execute(query, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One writer at a time."""
        with self._connected() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._connection() as connection:
                yield connection
        except sqlite3.DatabaseError as error:
            is_full = shutil.disk_usage(self.file.parent).free < 1 << 20  # SQLite may only say "disk I/O error"
            cause = "the disk is full. Free some space, then try again" if is_full else error
            raise DatabaseFault(f"Cannot use {self._name} {self.file}: {cause}.") from None

    def _connection(self) -> AbstractContextManager[sqlite3.Connection]:
        """This thread's, which stays open."""
        if not hasattr(self._local, "connection"):
            self._local.connection = self._connect()
        return nullcontext(self._local.connection)

    def _connect(self) -> sqlite3.Connection:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self.file, timeout=120, isolation_level=None)
        connection.row_factory = sqlite3.Row
        if (version := _version_of(connection)) > self._version:
            raise DatabaseFault(f"{self.file} was written by a newer release. Upgrade DreamVE Studio.")
        if version == 0:
            with FileLock(self.file.with_suffix(".lock")):  # SQLite does not wait its turn to switch to WAL
                if _version_of(connection) == 0:
                    connection.execute("PRAGMA journal_mode = WAL")
                    connection.executescript(self._schema)
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
        return connection


def _version_of(connection: sqlite3.Connection) -> int:
    return connection.execute("PRAGMA user_version").fetchone()[0]
