"""Adding a folder of photos to the library."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import numpy as np

from engine.errors import UserError
from engine.media import fit_within, flatten, read, srgb
from engine.progress import Progress
from synth.materials.coco import CocoPhoto, read_coco
from synth.materials.library import Library
from synth.materials.records import ANNOTATED, BACKGROUND, CUTOUT, NewObject, NewPhoto

LONGEST_SIDE = 2048
_PICTURES = {".jpg", ".jpeg", ".png", ".webp", ".heic", ".heif", ".avif", ".bmp", ".tif", ".tiff"}


@dataclass
class Intake:
    photos: int = 0
    objects: int = 0
    known: int = 0  # already in the library
    problems: list[str] = field(default_factory=list)


def add_folder(library: Library, folder: Path, coco_file: Path | None, progress: Progress) -> Intake:
    """Add the photos that `coco_file` lists, or without one, every cut-out and background picture in `folder`."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")
    files = sorted(p for p in folder.rglob("*") if p.suffix.lower() in _PICTURES and not p.name.startswith("."))
    if not files:
        raise UserError(f"There are no pictures in {folder}.")
    intake = Intake()
    work = _listed(files, folder, coco_file, intake) if coco_file else [(path, None) for path in files]
    for path, entry in progress.over(work, "Adding materials", len(work)):
        try:
            _add(library, path, entry, intake)
        except (UserError, OSError) as error:
            intake.problems.append(str(error) if path.name in str(error) else f"{path.name}: {error}")
    return intake


def _listed(files: list[Path], folder: Path, coco_file: Path, intake: Intake) -> list[tuple[Path, CocoPhoto | None]]:
    """Match entries to files by path, or by a name that only one file has. Nothing outside `folder` is opened."""
    by_path = {path.relative_to(folder).as_posix().lower(): path for path in files}
    by_name: dict[str, Path | None] = {}
    for path in files:
        by_name[path.name.lower()] = None if path.name.lower() in by_name else path
    work: list[tuple[Path, CocoPhoto | None]] = []
    for entry in read_coco(coco_file):
        name = PurePosixPath(entry.file_name.lower())
        if match := by_path.get(str(name)) or by_name.get(name.name):
            work.append((match, entry))
        else:
            intake.problems.append(f"{entry.file_name}: listed, but not in the folder")
    if not work:
        raise UserError(f"None of the photos that {coco_file.name} lists is in {folder}.")
    return work


def _add(library: Library, path: Path, entry: CocoPhoto | None, intake: Intake) -> None:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    origin = library.origin_of(digest)
    if origin == ANNOTATED or (origin and not entry):
        intake.known += 1
        return
    media = srgb(read(path))
    size = fit_within(media.size, LONGEST_SIDE)
    frame = media.first(size)
    title = " ".join(re.findall(r"[^\W\d_]+", path.stem.lower()))
    if entry:
        found = entry.annotations(size)
        library.add(digest, path.name, NewPhoto([flatten(frame)], ANNOTATED, found, (), entry.caption, entry.licence))
    elif media.has_alpha and frame[..., 3].min() < 128 <= frame[..., 3].max():
        if not title:
            raise UserError("name the file after the object in it, such as dog.png")
        found = [NewObject(title, [np.ascontiguousarray(frame[..., 3])], whole=True)]
        library.add(digest, path.name, NewPhoto([np.ascontiguousarray(frame[..., :3])], CUTOUT, found, (), title))
    else:
        found = []
        library.add(digest, path.name, NewPhoto([flatten(frame)], BACKGROUND, caption=title, backdrop=True))
    intake.photos += 1
    intake.objects += len(found)
