"""What an unfinished run of cases has done, so that running it again goes on from there."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from eval.cases import Case
from eval.compare.archive import key_of

FORMAT = 1
NAME = ".dreamve-unfinished"


def stamp(path: Path) -> list[int] | None:
    """It changes when the file does."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return [status.st_size, status.st_mtime_ns]
    return None


class Journal:
    """`setting` stands for all that decides a result besides its case."""

    def __init__(self, folder: Path, setting: object) -> None:
        self._folder, self._file, self._setting = folder, folder / NAME, setting
        self._rows: dict[str, tuple[dict[str, Any], object]] = {}
        for line in self._file.read_bytes().splitlines() if self._file.exists() else []:
            with suppress(ValueError, TypeError):  # a kill can leave half a line
                key, outcome, written = json.loads(line)
                self._rows[key] = outcome, written

    def key(self, case: Case) -> str:
        texts = case.id, case.instruction, case.source_caption, case.target_caption
        return key_of(FORMAT, self._setting, texts, str(case.source.absolute()), stamp(case.source))

    def recall(self, key: str) -> dict[str, Any] | None:
        """The outcome, if its file is still the one that was written."""
        outcome, written = self._rows.get(key, (None, None))
        return outcome if outcome and written == self._written(outcome) else None

    def note(self, key: str, outcome: dict[str, Any]) -> None:
        with self._file.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps([key, outcome, self._written(outcome)]))

    def finish(self) -> None:
        self._file.unlink(missing_ok=True)

    def _written(self, outcome: dict[str, Any]) -> object:
        return outcome["file"] and stamp(self._folder / outcome["file"])
