"""What can be compared: an editor, a folder of another tool's results, and the baseline."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, cast

from engine.editors import pinning
from engine.editors.base import Editor, Preparing, Request
from engine.editors.registry import prepare_editor, run_editor
from engine.errors import Cancelled, UserError
from engine.files import read_text, temporary_folder
from engine.material import MaterialSource
from engine.media import read
from engine.media.reader import MEDIA_SUFFIXES
from engine.progress import Progress
from engine.text import one_line, well_formed
from eval.compare.archive import Archive, key_of
from eval.compare.comparison import BASELINE, Cell, Comparison, StoredCase
from eval.runner import RESULTS, setback

LONGEST_NAME = 60
MOST_FILES = 200_000

Maker = Callable[[StoredCase, Progress], Cell]


class Method(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def is_editor(self) -> bool: ...

    def working(self, archive: Archive, seed: int) -> AbstractContextManager[tuple[str, Maker]]:
        """The fingerprint of the method as it is now, and how to get its result for a case."""


class Baseline:
    """The source's own file, so that not even a clip's encoding changes it."""

    name, is_editor = BASELINE, True

    def working(self, archive: Archive, seed: int) -> AbstractContextManager[tuple[str, Maker]]:
        return nullcontext((BASELINE, lambda case, progress: Cell("edited", file=case.source)))


class EditorMethod:
    is_editor = True

    def __init__(self, name: str, materials: MaterialSource | None = None) -> None:
        self.name = pinning.checked_name(name)
        self._materials = materials

    @contextmanager
    def working(self, archive: Archive, seed: int) -> Iterator[tuple[str, Maker]]:
        with pinning.pinned(self.name) as pinned:
            editing = Editing(archive, pinned, seed, self._materials)
            yield editing.fingerprint, editing


class Editing:
    """An editor's `Maker`. It edits only what the archive has not cached."""

    def __init__(self, archive: Archive, pinned: pinning.Pinned, seed: int, materials: MaterialSource | None) -> None:
        self._archive, self._pinned, self._seed, self._materials = archive, pinned, seed, materials
        self.fingerprint = pinned.fingerprint()
        self._prepared: dict[int, tuple[Editor, float]] = {}  # by case, with the seconds that it took

    def prepare(self, cases: Iterable[StoredCase], progress: Progress) -> None:
        """Embed the coming cases' texts, so that a text encoder and a transformer need not change places for each."""
        self._prepared = {}
        for case in cases if isinstance(self._pinned.editor, Preparing) else ():
            progress.check()
            if not case.fault and self._recall(case) is None:
                start = time.monotonic()
                try:
                    editor = prepare_editor(self._pinned.editor, self._request(case, None), progress)
                except Cancelled:
                    raise
                except Exception:  # the edit meets it again, and reports it
                    continue
                self._prepared[case.number] = editor, time.monotonic() - start

    def __call__(self, case: StoredCase, progress: Progress) -> Cell:
        if cell := self._recall(case):
            return cell
        (alone, with_library), materials = self._keys(case), _Watched(self._materials)
        cell = self._edit(case, cast(MaterialSource, materials) if self._materials else None, progress)
        if self._pinned.fingerprint() != self.fingerprint:
            name = self._pinned.name
            raise UserError(f"The models or settings of {name} changed during the comparison. Run it again.")
        if cell.status != "failed":  # which may be the machine's fault, so it is tried again
            self._archive.remember(case.subject, with_library if materials.used else alone, astuple(cell))
        return cell

    def _keys(self, case: StoredCase) -> tuple[str, str]:
        """Only an edit that looked into the library depends on it, so new materials leave the rest cached."""
        captions = (case.source_caption, case.target_caption) if self._pinned.reads_captions else ()
        given = self.fingerprint, self._seed, *captions
        return key_of(*given), key_of(*given, pinning.library_fingerprint())

    def _recall(self, case: StoredCase) -> Cell | None:
        for key in self._keys(case):
            if known := self._archive.recall(case.subject, key):
                cell = Cell(*known)
                return cell if cell.file is None or self._archive.path(cell.file).exists() else None
        return None

    def _request(self, case: StoredCase, materials: MaterialSource | None) -> Request:
        request = Request(read(self._archive.path(case.source)), case.instruction, self._seed, materials=materials)
        return replace(request, source_caption=case.source_caption, target_caption=case.target_caption)

    def _edit(self, case: StoredCase, materials: MaterialSource | None, progress: Progress) -> Cell:
        editor, spent = self._prepared.pop(case.number, (self._pinned.editor, 0.0))
        try:
            request = self._request(case, materials)
            start = time.monotonic() - spent
            result = run_editor(editor, request, progress)
            with temporary_folder() as scratch:
                saved = result.save(scratch / f"result{result.suffix}", progress)  # a clip is drawn as it is saved
                seconds = time.monotonic() - start
                chosen = "" if result.provenance.editor == self._pinned.name else f" ({result.provenance.editor})"
                return Cell("edited", "; ".join(result.understood) + chosen, self._archive.keep(saved), seconds)
        except Cancelled:
            raise
        except Exception as error:  # whatever one case does, the rest must run
            return Cell(*setback(error))


class _Watched:
    def __init__(self, materials: MaterialSource | None) -> None:
        self._materials = materials
        self.used = False

    def __getattr__(self, name: str) -> Any:
        self.used = True
        return getattr(self._materials, name)


class FolderMethod:
    """Results named by case id, at any depth. `ID.png` in a subfolder `en` also answers to `ID_en`."""

    is_editor = False

    def __init__(self, name: str, folder: Path) -> None:
        self.name = one_line(name)
        if not 0 < len(self.name) <= LONGEST_NAME or not self.name.isprintable():
            raise UserError(f"A method's name is one line of 1 to {LONGEST_NAME} characters.")
        if not folder.is_dir():
            raise UserError(f"Cannot read the results of {self.name}: {folder} is not a folder.")
        self._folder = folder
        self._files: dict[str, list[Path]] = defaultdict(list)
        for count, path in enumerate(folder.rglob("*")):
            if count == MOST_FILES:
                raise UserError(f"The results of {self.name} hold over {MOST_FILES:,} files. Name a folder further in.")
            is_hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
            if path.suffix.lower() in MEDIA_SUFFIXES and not is_hidden:
                for case_id in (path.stem, f"{path.stem}_{path.parent.name}"):
                    self._files[case_id.casefold()].append(path)

    def check_covers(self, case_ids: list[str]) -> None:
        if case_ids and (self._files.keys() | self._log.keys()).isdisjoint(map(str.casefold, case_ids)):
            raise UserError(
                f"The results of {self.name} match none of the cases. Name each by its case's id, "
                f"such as {well_formed(case_ids[0])}.png."
            )

    def working(self, archive: Archive, seed: int) -> AbstractContextManager[tuple[str, Maker]]:
        paths = sorted({path for paths in self._files.values() for path in paths if path.is_file()})
        fingerprint = key_of([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths])
        return nullcontext((fingerprint, lambda case, progress: self._cell(archive, case.id.casefold())))

    def _cell(self, archive: Archive, case_id: str) -> Cell:
        logged, paths = self._log.get(case_id, {}), self._files.get(case_id, [])
        if logged.get("status") in ("refused", "failed"):  # any file is then left over from an earlier run
            return Cell(logged["status"], str(logged.get("message", "")))
        paths = [path for path in paths if path.name == logged.get("file")] or paths
        if not paths:
            return Cell("failed", "The folder has no result for this case.")
        if len(paths) > 1:
            names = " and ".join(str(path.relative_to(self._folder)) for path in sorted(paths)[:2])
            return Cell("failed", f"The folder has several results for this case: {names}.")
        try:
            return Cell("edited", file=archive.keep(paths[0]))
        except UserError as error:
            return Cell(*setback(error))

    @cached_property
    def _log(self) -> dict[str, Mapping[str, Any]]:
        """What `dreamve edit --cases` says became of each case. Other tools' files of that name say nothing."""
        path = self._folder / RESULTS
        rows: dict[str, Mapping[str, Any]] = {}
        for line in read_text(path).split("\n") if path.is_file() else []:
            try:
                row = json.loads(line)
                rows.setdefault(str(row["id"]).casefold(), row)
            except (ValueError, TypeError, KeyError, RecursionError):
                continue
        return rows


@dataclass(frozen=True)
class KeptMethod:
    """The results that a folder gave in an earlier comparison of the same cases."""

    earlier: Comparison
    name: str
    is_editor = False

    def working(self, archive: Archive, seed: int) -> AbstractContextManager[tuple[str, Maker]]:
        if self.name not in self.earlier.names:
            raise UserError(f"The earlier comparison has no method named {self.name}.")
        index = self.earlier.names.index(self.name)
        fingerprint = self.earlier.methods[index]["fingerprint"]
        return nullcontext((fingerprint, lambda case, progress: self.earlier.cells(case.number)[index]))
