"""The material library: photos and their objects' masks, in one SQLite file."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from engine import workspace
from engine.errors import UserError
from engine.geometry import Box
from engine.material import Material
from engine.media import Frame, Mask

FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS photos (
    id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, file_name TEXT NOT NULL, caption TEXT NOT NULL,
    licence TEXT NOT NULL, origin TEXT NOT NULL, jpeg BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS objects (
    id INTEGER PRIMARY KEY, photo INTEGER NOT NULL REFERENCES photos, name TEXT NOT NULL, family TEXT NOT NULL,
    crowd INTEGER NOT NULL, whole INTEGER NOT NULL, area INTEGER NOT NULL,
    x0 INTEGER NOT NULL, y0 INTEGER NOT NULL, x1 INTEGER NOT NULL, y1 INTEGER NOT NULL, mask_png BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS objects_by_name ON objects (name);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
ANNOTATED, CUTOUT, BACKGROUND = "annotated", "cutout", "background"  # a photo's origin


@dataclass(frozen=True, eq=False)
class Annotation:
    name: str
    mask: Mask  # the size of its photo
    family: str = ""  # COCO's supercategory
    crowd: bool = False


@dataclass(frozen=True)
class StoredObject:
    id: int
    photo: int
    name: str
    family: str
    crowd: bool
    whole: bool  # in one piece and clear of the photo's edge, so that it can be pasted elsewhere
    area: int
    box: Box
    annotated: bool  # its photo has a mask for every object with one of the library's names


class Library:
    """Reading a library that does not exist yet finds it empty, and creates nothing."""

    def __init__(self, folder: Path | None = None) -> None:
        self.path = (folder or workspace.materials_folder()) / "library.sqlite"
        self.photo_pixels = lru_cache(maxsize=1024)(self._photo_pixels)
        self.alpha = lru_cache(maxsize=16384)(self._alpha)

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
                yield database
        except sqlite3.DatabaseError as error:
            raise UserError(f"Cannot use the material library {self.path}: {error}.") from None

    def _rows(self, query: str, *values: object) -> list[tuple]:
        if not self.path.exists():
            return []
        with self._open() as database:
            return database.execute(query, values).fetchall()

    def origin_of(self, digest: str) -> str | None:
        return next((origin for (origin,) in self._rows("SELECT origin FROM photos WHERE digest = ?", digest)), None)

    def add(
        self,
        digest: str,
        file_name: str,
        pixels: Frame,
        origin: str,
        annotations: Sequence[Annotation] = (),
        caption: str = "",
        licence: str = "",
    ) -> None:
        """Store a photo and its objects, all or nothing, in place of any earlier entry for the same file."""
        jpeg = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 97])[1]
        with self._open() as database:
            database.execute("DELETE FROM objects WHERE photo IN (SELECT id FROM photos WHERE digest = ?)", (digest,))
            photo = database.execute(
                "INSERT OR REPLACE INTO photos VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                (digest, file_name, caption, licence, origin, jpeg.tobytes()),
            ).lastrowid
            for found in annotations:
                box = Box.around(found.mask)
                whole = origin == CUTOUT or (not found.crowd and _is_whole(found.mask, box))
                area, png = cv2.countNonZero(found.mask), cv2.imencode(".png", found.mask[box.window])[1]
                database.execute(
                    "INSERT INTO objects VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (photo, found.name, found.family, found.crowd, whole, area, *box, png.tobytes()),
                )

    def objects(self, name: str | None = None) -> list[StoredObject]:
        rows = self._rows(
            "SELECT objects.id, photo, name, family, crowd, whole, area, x0, y0, x1, y1, origin FROM objects"
            " JOIN photos ON photos.id = photo WHERE ?1 IS NULL OR name = ?1 ORDER BY objects.id",
            name,
        )
        return [
            StoredObject(key, photo, label, family, bool(crowd), bool(whole), area, Box(*box), origin == ANNOTATED)
            for key, photo, label, family, crowd, whole, area, *box, origin in rows
        ]

    def _photo_pixels(self, photo_id: int) -> Frame:
        ((jpeg,),) = self._rows("SELECT jpeg FROM photos WHERE id = ?", photo_id)
        return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)

    def _alpha(self, object_id: int) -> Mask:
        ((png,),) = self._rows("SELECT mask_png FROM objects WHERE id = ?", object_id)
        return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)

    def material(self, stored: StoredObject) -> Material:
        pixels = self.photo_pixels(stored.photo)[stored.box.window]
        return Material(stored.name, np.dstack([pixels, self.alpha(stored.id)]))

    def names(self) -> list[str]:
        return [name for (name,) in self._rows("SELECT DISTINCT name FROM objects WHERE whole ORDER BY name")]

    def cutouts(self, name: str) -> list[Material]:
        whole = [stored for stored in self.objects(name) if stored.whole]
        # A cut-out that the user made comes before any traced from a photo.
        return [self.material(stored) for stored in sorted(whole, key=lambda s: (s.annotated, -s.area))[:5]]

    def backdrops(self) -> dict[str, int]:
        return dict(self._rows("SELECT caption, id FROM photos WHERE origin = ? ORDER BY id", BACKGROUND))


def _is_whole(mask: Mask, box: Box) -> bool:
    height, width = mask.shape
    clear_of_edge = box.left > 1 and box.top > 1 and box.right < width - 1 and box.bottom < height - 1
    return clear_of_edge and cv2.connectedComponents(mask[box.window])[0] == 2
