"""Writing files so that a failure leaves nothing half made, and reading the TOML files that people type."""

import hashlib
import os
import re
import shutil
import socket
import tempfile
import tomllib
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from engine.errors import UserError

Schema = TypeVar("Schema", bound=BaseModel)

# Whether a process is alive can be told only on its own machine, and folders can be shared.
_SCRATCH = f".dreamve-{zlib.crc32(os.fsencode(socket.gethostname())):08x}-"
_OWNER = re.compile(rf"{re.escape(_SCRATCH)}(\d{{1,9}})-[0-9a-f]{{32}}\.partial")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _scratch_in(path.parent)
    try:
        yield scratch
        flush(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """See that the file is on the disk."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Private, and gone afterwards. If this process is killed, the next that makes one removes it."""
    folder = _scratch_in(Path(tempfile.gettempdir()))
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _scratch_in(folder: Path) -> Path:
    _clear_after_the_killed(folder, os.getpid())
    return folder / f"{_SCRATCH}{os.getpid()}-{uuid.uuid4().hex}.partial"


@lru_cache(maxsize=256)
def _clear_after_the_killed(folder: Path, process: int) -> None:
    """Once in each `process`, since a folder may hold a great many files."""
    for path in folder.glob(f"{_SCRATCH}*"):
        import psutil

        if (owner := _OWNER.fullmatch(path.name)) and not psutil.pid_exists(int(owner[1])):
            with suppress(OSError):  # another user's, or removed just now
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def file_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def same_file(one: Path, other: Path) -> bool:
    """Under any name or link. Either may be yet to be made, as "new/../photo.png" is until its folder is."""
    one, other = Path(os.path.realpath(one)), Path(os.path.realpath(other))
    return one == other or (one.exists() and other.exists() and one.samefile(other))


def inert_cell(cell: object) -> object:
    """For a CSV file: a spreadsheet must not run someone's text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell


def read_text(path: Path, most_bytes: int | None = None) -> str:
    try:
        if most_bytes and path.stat().st_size > most_bytes:
            raise UserError(f"{path.name} is larger than {most_bytes // 10**6} MB. Split it.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message


def validated(schema: type[Schema], fields: object) -> Schema:
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        raise UserError(first_problem(error)) from None


def read_toml(path: Path, schema: type[Schema]) -> Schema:
    try:
        return schema.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path.name} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise UserError(f"{path.name}: {first_problem(error)}") from None
