"""The material library: stills, clips and their objects' masks, in one SQLite file."""

import hashlib
import json
import re
import sqlite3
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from cachetools import LRUCache, cached

from engine import workspace
from engine.errors import UserError
from engine.geometry import Box
from engine.material import Material
from engine.media import Frame, Mask, Size
from synth.materials import fingerprints
from synth.materials.database import LibraryDatabase
from synth.materials.records import (
    ANNOTATED,
    BACKGROUND,
    CUTOUT,
    FOUND,
    NewObject,
    NewPhoto,
    Page,
    StoredObject,
    StoredPhoto,
)
from synth.materials.titles import tidy, title_of

__all__ = ["ANNOTATED", "BACKGROUND", "CUTOUT", "FOUND", "Library", "StoredObject", "StoredPhoto"]

_PHOTOS = """
SELECT id, digest, file_name, caption, licence, origin, width, height, frames, rate, others, backdrop,
    (SELECT json_group_array(name) FROM objects WHERE photo = photos.id)
FROM photos
"""
_OBJECTS = """
SELECT objects.id, photo, name, family, crowd, whole, area, x0, y0, x1, y1, objects.caption, frames
FROM objects JOIN photos ON photos.id = photo
"""
_ADD_OTHER = "UPDATE photos SET others = json_insert(others, '$[#]', ?) WHERE id = ?"
CACHE_BYTES = 512 << 20
_ENTRY_BYTES = 512  # what a cache entry costs besides its pixels
LONGEST_NAME, LONGEST_CAPTION = 60, 400


class Library:
    """Reading a library that does not exist yet finds it empty, and creates nothing.

    Pixels and masks are cached up to `cache_bytes` and shared, so they must not be written to.
    """

    def __init__(self, folder: Path | None = None, cache_bytes: int = CACHE_BYTES) -> None:
        self.path = (folder or workspace.materials_folder()) / "library.sqlite"
        self._database = LibraryDatabase(self.path)
        self.cache_bytes = cache_bytes
        pixels: LRUCache = LRUCache(cache_bytes * 3 // 4, lambda frame: frame.nbytes + _ENTRY_BYTES)
        masks: LRUCache = LRUCache(cache_bytes // 4, lambda placed: placed[1].nbytes + _ENTRY_BYTES)
        self._pixels = cached(pixels, lock=threading.Lock())(self._read_pixels)
        self._mask = cached(masks, lock=threading.Lock())(self._read_mask)

    def __reduce__(self) -> tuple:
        return Library, (self.path.parent, self.cache_bytes)

    def _rows(self, query: str, *values: object) -> list[tuple]:
        return list(map(tuple, self._database.rows(query, *values)))

    def _row(self, what: str, query: str, key: int, *values: object) -> tuple:
        if not (0 < key < 1 << 63 and (rows := self._rows(query, key, *values))):  # SQLite's integers have 64 bits
            raise UserError(f"The material library has no {what} {key}.")
        return rows[0]

    def digest(self) -> str:
        """Changes with what the library holds, and with how that is named and captioned."""
        photos, objects = (self._rows(f"{select} ORDER BY 1") for select in (_PHOTOS, _OBJECTS))
        return hashlib.sha256(repr((photos, objects)).encode()).hexdigest()[:16]

    def origin_of(self, digest: str) -> str | None:
        return next((origin for (origin,) in self._rows("SELECT origin FROM photos WHERE digest = ?", digest)), None)

    def has_lookalike(self, fingerprint: bytes, size: Size) -> bool:
        keys = fingerprints.neighbouring_keys(fingerprint)
        query = f"SELECT fingerprint, width, height FROM photos WHERE substr(fingerprint, 1, 2) IN ({_marks(keys)})"
        return any(
            abs(width * size[1] / (height * size[0]) - 1) < 0.02 and fingerprints.match(fingerprint, other)
            for other, width, height in self._rows(query, *keys)
        )

    def add(self, digest: str, file_name: str, photo: NewPhoto, fingerprint: bytes = b"") -> None:
        """Store a photo and its objects, all or nothing, in place of any earlier entry for the same file."""
        height, width = photo.frames[0].shape[:2]
        quality = [cv2.IMWRITE_JPEG_QUALITY, 97 if len(photo.frames) == 1 else 93]
        jpegs = [cv2.imencode(".jpg", cv2.cvtColor(frame, cv2.COLOR_RGB2BGR), quality)[1] for frame in photo.frames]
        described = digest, file_name, photo.caption, photo.licence, photo.origin, width, height, len(jpegs), photo.rate
        with self._database.transaction() as database:
            database.execute("DELETE FROM photos WHERE digest = ?", (digest,))
            key = database.execute(
                "INSERT INTO photos VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*described, json.dumps(list(photo.others)), photo.backdrop, fingerprint),
            ).lastrowid
            database.executemany("INSERT INTO frames VALUES (?, ?, ?)", ((key, i, j.data) for i, j in enumerate(jpegs)))
            for new in photo.objects:
                _insert_object(database, key, new)

    def unsearched(self) -> list[StoredPhoto]:
        """The annotated photos that `add_discovered` has not been called for."""
        query = f"{_PHOTOS} WHERE origin = ? AND id NOT IN (SELECT photo FROM searched) ORDER BY id"
        return [_photo(*row) for row in self._rows(query, ANNOTATED)]

    def add_discovered(self, photo_id: int, objects: Sequence[NewObject], others: Sequence[str]) -> None:
        """What the models found in an annotated photo, all or nothing, and once only."""
        with self._database.transaction() as database:
            if database.execute("INSERT OR IGNORE INTO searched VALUES (?)", (photo_id,)).rowcount:
                for new in objects:
                    _insert_object(database, photo_id, new)
                database.executemany(_ADD_OTHER, ((name, photo_id) for name in others))

    def photos(self) -> list[StoredPhoto]:
        return [_photo(*row) for row in self._rows(f"{_PHOTOS} ORDER BY id")]

    def objects(self, name: str | None = None) -> list[StoredObject]:
        if name is None:
            return [_object(*row) for row in self._rows(f"{_OBJECTS} ORDER BY objects.id")]
        return [_object(*row) for row in self._rows(f"{_OBJECTS} WHERE name = ? ORDER BY objects.id", name)]

    def photo(self, photo_id: int) -> StoredPhoto:
        return _photo(*self._row("photo", f"{_PHOTOS} WHERE id = ?", photo_id))

    def stored_object(self, object_id: int) -> StoredObject:
        return _object(*self._row("object", f"{_OBJECTS} WHERE objects.id = ?", object_id))

    def browse_photos(self, words: str = "", offset: int = 0, limit: int = 50) -> Page[StoredPhoto]:
        """The newest first, of those with all `words` in their caption or file name. A cut-out is only an object."""
        text = "caption || ' ' || file_name"
        rows, total = self._page(_PHOTOS, f"origin != '{CUTOUT}'", text, words, offset, limit)
        return Page([_photo(*row) for row in rows], total)

    def browse_objects(
        self, words: str = "", offset: int = 0, limit: int = 50, only_whole: bool = True
    ) -> Page[StoredObject]:
        """The newest first, of those with all of `words` in their name, caption or file name."""
        text = "name || ' ' || objects.caption || ' ' || file_name"
        rows, total = self._page(_OBJECTS, "whole" if only_whole else "1", text, words, offset, limit)
        return Page([_object(*row) for row in rows], total)

    def _page(self, select: str, condition: str, text: str, words: str, offset: int, limit: int) -> tuple[list, int]:
        patterns = ["%" + re.sub(r"[%_!]", r"!\g<0>", word) + "%" for word in _checked(words, LONGEST_CAPTION).split()]
        query = f"{select} WHERE {condition}" + f" AND {text} LIKE ? ESCAPE '!'" * len(patterns)
        total = sum(count for (count,) in self._rows(f"SELECT count(*) FROM ({query})", *patterns))
        window = min(max(limit, 0), total), min(max(offset, 0), total)
        return self._rows(f"{query} ORDER BY 1 DESC LIMIT ? OFFSET ?", *patterns, *window), total

    def caption_photo(self, photo_id: int, caption: str) -> None:
        self.photo(photo_id)
        self._rows("UPDATE photos SET caption = ? WHERE id = ?", _checked(caption, LONGEST_CAPTION), photo_id)

    def caption_object(self, object_id: int, name: str | None = None, caption: str | None = None) -> None:
        """A new name also takes the old one's place in a detailed caption that is not given anew."""
        stored = self.stored_object(object_id)
        new_name = stored.name if name is None else _checked(name, LONGEST_NAME, "name").lower()
        if not new_name:
            raise UserError("An object needs a name, such as dog.")
        if caption is None:
            caption, mentions = re.subn(rf"\b{re.escape(stored.name)}\b", lambda _: new_name, stored.caption, count=1)
            caption = caption if mentions or new_name == stored.name else ""
        family = stored.family if new_name == stored.name else ""
        values = new_name, _checked(caption, LONGEST_CAPTION), family, object_id
        self._rows("UPDATE objects SET name = ?, caption = ?, family = ? WHERE id = ?", *values)

    def delete_photos(self, photo_ids: Sequence[int]) -> None:
        """With their objects. An unknown id deletes none."""
        keys = [(self.photo(key).id,) for key in photo_ids]
        with self._database.transaction() as database:
            database.executemany("DELETE FROM photos WHERE id = ?", keys)

    def delete_objects(self, object_ids: Sequence[int]) -> None:
        """A photo stays, and still counts the object as present. A cut-out's picture goes with it."""
        doomed = {self.stored_object(key) for key in object_ids}
        with self._database.transaction() as database:
            for stored in doomed:
                database.execute("DELETE FROM objects WHERE id = ?", (stored.id,))
                database.execute("DELETE FROM photos WHERE id = ? AND origin = ?", (stored.photo, CUTOUT))
                database.execute(_ADD_OTHER, (stored.name, stored.photo))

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
        (jpeg,) = self._row("photo", "SELECT jpeg FROM frames WHERE photo = ? AND frame = ?", photo_id, frame)
        return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)

    def _read_mask(self, object_id: int, frame: int) -> tuple[Box, Mask]:
        left, top, png = self._row(
            "object", "SELECT x0, y0, png FROM masks WHERE object = ? AND frame = ?", object_id, frame
        )
        alpha = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
        return Box(left, top, left + alpha.shape[1], top + alpha.shape[0]), alpha

    def names(self) -> list[str]:
        return [name for (name,) in self._rows("SELECT DISTINCT name FROM objects WHERE whole ORDER BY name")]

    def cutouts(self, name: str) -> list[Material]:
        # A cut-out that the user made comes before any traced from a photo.
        best = f"{_OBJECTS} WHERE name = ? AND whole ORDER BY origin = ? DESC, area DESC LIMIT 5"
        return [self.material(_object(*row)) for row in self._rows(best, name, CUTOUT)]

    def backdrops(self) -> dict[str, int]:
        """Each goes by its caption and by its file's name. Of two with the same words, a still and the newer win."""
        rows = self._rows("SELECT id, caption, file_name FROM photos WHERE backdrop ORDER BY frames > 1 DESC, id")
        return {words: key for key, caption, file in rows for words in (caption.lower(), title_of(file)) if words}


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def _checked(text: str, longest: int, what: str = "text") -> str:
    if len(text := tidy(text)) > longest:
        raise UserError(f"That {what} has {len(text)} characters; the limit is {longest}.")
    return text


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
    key, photo, name, family, crowd, whole, area, *box, caption, frames = row
    return StoredObject(key, photo, name, family, bool(crowd), bool(whole), area, Box(*box), caption, frames)
