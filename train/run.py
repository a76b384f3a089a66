"""A run's folder: its recipe, its resumable state, its log and its editor."""

import json
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from filelock import FileLock, Timeout

from engine import workspace
from engine.errors import UserError
from engine.files import atomic

FORMAT = 1


class Run:
    def __init__(self, name: str) -> None:
        self.name = name
        self.checkpoint = workspace.run_checkpoint(name)
        self.folder = self.checkpoint.parent
        self._state = self.folder / "state.pt"

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other processes from training this run."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.folder / ".lock", timeout=0):
                yield
        except Timeout:
            raise UserError(f"The run {self.name} is being trained by another process.") from None

    def load(self) -> dict[str, Any] | None:
        if not self._state.exists():
            return None
        try:
            state = torch.load(self._state, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            raise UserError(f"{self._state} is damaged, so the run cannot be resumed.") from None
        if state["format"] > FORMAT:
            raise UserError(f"The run {self.name} was written by a newer release. Upgrade DreamVE Studio.")
        return state

    def save(self, state: dict[str, Any]) -> None:
        with atomic(self._state) as scratch, scratch.open("wb") as file:
            torch.save({"format": FORMAT, **state}, file)
        with atomic(self.folder / "log.jsonl") as scratch:
            scratch.write_text("".join(json.dumps(row) + "\n" for row in state["log"]))
