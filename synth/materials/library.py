"""The material library: stills, clips and their objects' masks, in one SQLite file."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from cachetools import LRUCache, cached

from engine import workspace
from engine.errors import UserError
from engine.geometry import Box
from engine.material import Material
from engine.media import Frame, Mask
from synth.materials.records import ANNOTATED, BACKGROUND, CUTOUT, FOUND, NewObject, NewPhoto, StoredObject, StoredPhoto

__all__ = ["ANNOTATED", "BACKGROUND", "CUTOUT", "FOUND", "Library", "StoredObject", "StoredPhoto"]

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
CREATE INDEX IF NOT EXISTS objects_by_name ON objects (name);
CREATE INDEX IF NOT EXISTS objects_by_photo ON objects (photo);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_PHOTOS = """
SELECT id, digest, file_name, caption, licence, origin, width, height, frames, rate, others, backdrop,
    (SELECT json_group_array(name) FROM objects WHERE photo = photos.id)
FROM photos
"""
_OBJECTS = """
SELECT objects.id, photo, name, family, crowd, whole, area, x0, y0, x1, y1, origin, others, objects.caption, frames
FROM objects JOIN photos ON photos.id = photo
"""
CACHE_BYTES = 512 << 20
_ENTRY_BYTES = 512  # what a cache entry costs besides its pixels
_GONE = "That material is no longer in the library."


class Library:
    """Reading a library that does not exist yet finds it empty, and creates nothing.

    Pixels and masks are cached up to `cache_bytes` and shared, so they must not be written to.
    """

    def __init__(self, folder: Path | None = None, cache_bytes: int = CACHE_BYTES) -> None:
        self.path = (folder or workspace.materials_folder()) / "library.sqlite"
        self._cache_bytes = cache_bytes
        pixels: LRUCache = LRUCache(cache_bytes * 3 // 4, lambda frame: frame.nbytes + _ENTRY_BYTES)
        masks: LRUCache = LRUCache(cache_bytes // 4, lambda placed: placed[1].nbytes + _ENTRY_BYTES)
        self._pixels = cached(pixels, lock=threading.Lock())(self._read_pixels)
        self._mask = cached(masks, lock=threading.Lock())(self._read_mask)

    def __reduce__(self) -> tuple:
        return Library, (self.path.parent, self._cache_bytes)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                version = database.execute("PRAGMA user_version").fetchone()[0]
                if version > FORMAT:
                    raise UserError(f"{self.path} was written by a newer release. Upgrade DreamVE Studio.")
                if version == 0:
                    database.execute("PRAGMA journal_mode = WAL")
                    database.executescript(_SCHEMA)
                database.execute("PRAGMA synchronous = NORMAL")
                database.execute("PRAGMA foreign_keys = ON")
                yield database
        except sqlite3.DatabaseError as error:
            raise UserError(f"Cannot use the material library {self.path}: {error}.") from None

    def _rows(self, query: str, *values: object) -> list[tuple]:
        if not self.path.exists():
            return []
        with self._open() as database:
            return database.execute(query, values).fetchall()

    def _row(self, query: str, *values: object) -> tuple:
        if not (rows := self._rows(query, *values)):
            raise UserError(_GONE)
        return rows[0]

    def origin_of(self, digest: str) -> str | None:
        return next((origin for (origin,) in self._rows("SELECT origin FROM photos WHERE digest = ?", digest)), None)

    def add(self, digest: str, file_name: str, photo: NewPhoto, fingerprint: bytes = b"") -> None:
        """Store a photo and its objects, all or nothing, in place of any earlier entry for the same file."""
        height, width = photo.frames[0].shape[:2]
        quality = [cv2.IMWRITE_JPEG_QUALITY, 97 if len(photo.frames) == 1 else 93]
        jpegs = [cv2.imencode(".jpg", cv2.cvtColor(frame, cv2.COLOR_RGB2BGR), quality)[1] for frame in photo.frames]
        described = digest, file_name, photo.caption, photo.licence, photo.origin, width, height, len(jpegs), photo.rate
        with self._open() as database:
            database.execute("DELETE FROM photos WHERE digest = ?", (digest,))
            key = database.execute(
                "INSERT INTO photos VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*described, json.dumps(list(photo.others)), photo.backdrop, fingerprint),
            ).lastrowid
            database.executemany("INSERT INTO frames VALUES (?, ?, ?)", ((key, i, j.data) for i, j in enumerate(jpegs)))
            for new in photo.objects:
                _insert_object(database, key, new)

    def photos(self) -> list[StoredPhoto]:
        return [_photo(*row) for row in self._rows(f"{_PHOTOS} ORDER BY id")]

    def objects(self, name: str | None = None) -> list[StoredObject]:
        if name is None:
            return [_object(*row) for row in self._rows(f"{_OBJECTS} ORDER BY objects.id")]
        return [_object(*row) for row in self._rows(f"{_OBJECTS} WHERE name = ? ORDER BY objects.id", name)]

    def photo_pixels(self, photo_id: int, frame: int = 0) -> Frame:
        return self._pixels(photo_id, frame)

    def alpha(self, object_id: int, frame: int = 0) -> Mask:
        """The object's mask, cropped to its box in that frame."""
        return self._mask(object_id, frame)[1]

    def box_at(self, stored: StoredObject, frame: int) -> Box:
        return self._mask(stored.id, frame)[0]

    def material(self, stored: StoredObject, frame: int = 0) -> Material:
        box, alpha = self._mask(stored.id, frame)
        return Material(stored.name, np.dstack([self.photo_pixels(stored.photo, frame)[box.window], alpha]))

    def _read_pixels(self, photo_id: int, frame: int) -> Frame:
        (jpeg,) = self._row("SELECT jpeg FROM frames WHERE photo = ? AND frame = ?", photo_id, frame)
        return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)

    def _read_mask(self, object_id: int, frame: int) -> tuple[Box, Mask]:
        left, top, png = self._row("SELECT x0, y0, png FROM masks WHERE object = ? AND frame = ?", object_id, frame)
        alpha = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
        return Box(left, top, left + alpha.shape[1], top + alpha.shape[0]), alpha

    def names(self) -> list[str]:
        return [name for (name,) in self._rows("SELECT DISTINCT name FROM objects WHERE whole ORDER BY name")]

    def cutouts(self, name: str) -> list[Material]:
        # A cut-out that the user made comes before any traced from a photo.
        best = f"{_OBJECTS} WHERE name = ? AND whole ORDER BY origin = ? DESC, area DESC LIMIT 5"
        return [self.material(_object(*row)) for row in self._rows(best, name, CUTOUT)]

    def backdrops(self) -> dict[str, int]:
        return dict(self._rows("SELECT caption, id FROM photos WHERE backdrop ORDER BY id"))


def _insert_object(database: sqlite3.Connection, photo: int | None, new: NewObject) -> None:
    first = new.masks[0]
    key = database.execute(
        "INSERT INTO objects VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (photo, new.name, new.caption, new.family, new.crowd, new.whole, cv2.countNonZero(first), *Box.around(first)),
    ).lastrowid
    for frame, mask in enumerate(new.masks):
        box = Box.around(mask)
        png = cv2.imencode(".png", mask[box.window])[1]
        database.execute("INSERT INTO masks VALUES (?, ?, ?, ?, ?)", (key, frame, box.left, box.top, png.data))


def _photo(*row: Any) -> StoredPhoto:
    *identity, width, height, frames, rate, others, backdrop, kept = row
    key, digest, file_name, caption, licence, origin = identity
    present = tuple(sorted(json.loads(kept) + json.loads(others)))
    size = width, height
    return StoredPhoto(key, digest, file_name, caption, licence, origin, size, frames, rate, present, bool(backdrop))


def _object(*row: Any) -> StoredObject:
    key, photo, name, family, crowd, whole, area, *box, origin, others, caption, frames = row
    annotated = origin == ANNOTATED and others == "[]"  # a deleted object leaves its name among the others
    return StoredObject(key, photo, name, family, bool(crowd), bool(whole), area, Box(*box), annotated, caption, frames)
