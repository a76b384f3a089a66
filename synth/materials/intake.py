"""Adding files and folders to the library."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from engine.database import DatabaseFault
from engine.errors import ModelUnavailable, UserError
from engine.files import file_digest
from engine.media import flatten
from engine.media.reader import MEDIA_SUFFIXES
from engine.progress import Progress
from engine.text import counted
from synth.materials.coco import CocoPhoto, read_coco
from synth.materials.cutouts import from_cutout, is_cutout
from synth.materials.excerpt import read_excerpt
from synth.materials.fingerprints import fingerprint
from synth.materials.library import Library
from synth.materials.records import ANNOTATED, NewPhoto
from synth.materials.titles import tidy, title_of

# Media that cannot be read. They are listed, where notes and sidecar files are passed over.
_FOREIGN = {".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2", ".psd", ".svg", ".jxl", ".exr"}
_FOREIGN |= {".wmv", ".flv", ".mts", ".m2ts", ".mpg", ".mpeg", ".ogv"}
SMALLEST_PHOTO = 32  # pixels a side


@dataclass
class Intake:
    photos: int = 0  # stills, cut-outs among them
    clips: int = 0
    objects: int = 0
    known: int = 0  # already in the library
    problems: list[str] = field(default_factory=list)

    def count(self, photo: NewPhoto) -> None:
        self.photos += len(photo.frames) == 1
        self.clips += len(photo.frames) > 1
        self.objects += len(photo.objects)

    @property
    def summary(self) -> str:
        clips = f" and {counted(self.clips, 'clip')}" if self.clips else ""
        added = f"Added {counted(self.photos, 'photo')}{clips} with {counted(self.objects, 'object')}"
        return f"{added}; {self.known} already there, {len(self.problems)} skipped."


def add_folder(library: Library, folder: Path, coco_file: Path | None, progress: Progress, licence: str = "") -> Intake:
    """Add the photos that `coco_file` lists, or without one, every still and clip in or below `folder`.

    Each file is stored as it is finished, so a rerun goes on from there. `licence` is for those that state none.
    """
    files, intake = media_in(folder), Intake()
    work = _listed(files, folder, coco_file, intake) if coco_file else [(path, None) for path in files]
    return _add_all(library, work, progress, licence, intake)


def add_files(library: Library, files: Sequence[Path], progress: Progress, licence: str = "") -> Intake:
    """As `add_folder`, for files such as uploads."""
    return _add_all(library, [(path, None) for path in files], progress, licence, Intake())


def media_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")
    files = sorted(path for path in folder.rglob("*") if _is_media(path.relative_to(folder)) and not path.is_dir())
    if not files:
        raise UserError(f"There are no pictures or clips in {folder}.")
    return files


def _is_media(path: Path) -> bool:
    hidden = any(part.startswith(".") or part in ("__MACOSX", "@eaDir") for part in path.parts)
    return not hidden and path.suffix.lower() in MEDIA_SUFFIXES | _FOREIGN


def _listed(files: list[Path], folder: Path, coco_file: Path, intake: Intake) -> list[tuple[Path, CocoPhoto | None]]:
    """Match entries to files by path, or by a name that only one of each has. Nothing outside `folder` is opened."""
    by_path = {path.relative_to(folder).as_posix().lower(): path for path in files}
    by_name: dict[str, Path | None] = {}
    for path in files:
        by_name[path.name.lower()] = None if path.name.lower() in by_name else path
    work: list[tuple[Path, CocoPhoto | None]] = []
    entries = read_coco(coco_file)
    namesakes = Counter(name.name for name in {PurePosixPath(entry.file_name.lower()) for entry in entries})
    for entry in entries:
        name = PurePosixPath(entry.file_name.lower())
        named = by_name.get(name.name)
        if named and namesakes[name.name] > 1 and not named.absolute().as_posix().lower().endswith(f"/{name}"):
            named = None  # the masks of another folder's photo
        if match := by_path.get(str(name)) or named:
            work.append((match, entry))
        else:
            intake.problems.append(f"{entry.file_name}: listed, but not in the folder")
    if not work:
        raise UserError(f"None of the photos that {coco_file.name} lists is in {folder}.")
    return work


def _add_all(
    library: Library, work: Sequence[tuple[Path, CocoPhoto | None]], progress: Progress, licence: str, intake: Intake
) -> Intake:
    for path, entry in progress.over(work, "Adding materials", len(work)):
        try:
            prepared = _prepare(library, path, entry, progress)
        except (ModelUnavailable, DatabaseFault):
            raise  # no other file would fare better
        except (UserError, OSError) as error:
            reason = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
            intake.problems.append(tidy(reason if path.name in reason else f"{path.name}: {reason}"))
            continue
        if prepared is None:
            intake.known += 1
            continue
        digest, photo, looks = prepared
        library.add(digest, tidy(path.name), replace(photo, licence=photo.licence or tidy(licence)), looks)
        intake.count(photo)
    return intake


def _prepare(
    library: Library, path: Path, entry: CocoPhoto | None, progress: Progress
) -> tuple[str, NewPhoto, bytes] | None:
    """The file's digest, its material and its fingerprint; or None if the library has it. Masks outrank no masks."""
    if path.suffix.lower() in _FOREIGN:
        raise UserError("this format cannot be read. Convert it to JPEG, PNG or MP4")
    if not path.is_file():
        raise UserError("it is missing, or not an ordinary file")
    digest = file_digest(path).hex()
    origin = library.origin_of(digest)
    if origin == ANNOTATED or (origin and not entry):
        return None
    excerpt = read_excerpt(path)
    if not entry and is_cutout(excerpt):
        return digest, from_cutout(excerpt, title_of(path.name)), b""
    frames = [flatten(frame) for frame in excerpt.frames]
    size, looks = (frames[0].shape[1], frames[0].shape[0]), fingerprint(frames)
    if entry:
        return digest, NewPhoto(frames[:1], ANNOTATED, entry.annotations(size), (), entry.caption, entry.licence), looks
    if min(size) < SMALLEST_PHOTO:
        raise UserError(f"at {size[0]}×{size[1]} it is too small or too thin to use")
    if library.has_lookalike(looks, size):
        return None
    from synth.materials.unlabelled import from_clip, from_still  # loads torch, which masks and cut-outs do without

    photo = from_clip(frames, excerpt.rate, progress) if excerpt.rate else from_still(frames[0], progress)
    return digest, replace(photo, caption=photo.caption or title_of(path.name)), looks
