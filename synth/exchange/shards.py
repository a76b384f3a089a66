"""WebDataset shards. Reading one never makes a file with a name from it."""

import io
import json
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal, NamedTuple, cast

from engine.errors import UserError
from synth.exchange.notes import cells_of, instruction_of
from synth.exchange.rows import Row, Table, column_name, named
from synth.exchange.samples import NOUNS, sample_id, uniform_files
from synth.store import Entry

MOST_SAMPLE_BYTES = 2 * 10**9
_DAMAGE = (tarfile.TarError, EOFError, zlib.error, OSError)


class Member(NamedTuple):
    """Where a file's bytes lie in a shard."""

    offset: int
    size: int


def pairs_per_shard(clips: bool) -> int:
    """About a gigabyte."""
    return 50 if clips else 1000


def shard_name(number: int, clips: bool) -> str:
    return f"{NOUNS[clips]}-{number:06}.tar"


def write_shard(entries: Iterable[tuple[int, Entry]], path: Path) -> None:
    """Members carry no time or owner, so the same pairs give the same bytes."""
    with tarfile.open(path, "w") as shard:
        for number, entry in entries:
            with uniform_files(entry) as files:
                parts = {role + file.suffix: file.read_bytes() for role, file in files.items()}
            parts |= {"txt": instruction_of(entry).encode(), "json": json.dumps(cells_of(entry)).encode()}
            for ending, content in parts.items():
                member = tarfile.TarInfo(f"{sample_id(number)}.{ending}")
                member.size = len(content)
                shard.addfile(member, io.BytesIO(content))


def read_shard(path: Path) -> Table:
    table = Table.scanned(path, partial(_rows, path, with_media=False))
    if table.count and not table.columns:
        raise UserError(f"Cannot read {path.name}: {next(table.rows()).fault}.")
    return replace(table, rows=partial(_rows, path, with_media=True), layout="webdataset")


def index_shard(path: Path) -> Iterator[Row]:
    """The rows of an uncompressed shard, with a `Member` in place of each picture or clip."""
    return _rows(path, with_media=False, mode="r:")


def _rows(path: Path, with_media: bool, mode: Literal["r", "r:"] = "r") -> Iterator[Row]:
    key = "1"
    try:
        with tarfile.open(path, mode) as shard:
            for key, members in groupby(filter(_is_part, shard), lambda member: _split(member)[0]):
                yield replace(_sample(shard, f"sample {key}", members, with_media), name=PurePosixPath(key).name)
            shard.fileobj.seek(shard.offset)
            if shard.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):  # tarfile stops at damage silently
                raise EOFError
    except _DAMAGE:
        yield Row(f"at sample {key}", fault="the archive is damaged or cut off")


def _is_part(member: tarfile.TarInfo) -> bool:
    return not member.isdir() and not PurePosixPath(member.name).name.startswith(".")


def _split(member: tarfile.TarInfo) -> tuple[str, str]:
    """The key ends at the first dot of the file's name."""
    folder, slash, name = member.name.rpartition("/")
    stem, _, ending = name.partition(".")
    return folder + slash + stem, ending.lower()


def _sample(shard: tarfile.TarFile, place: str, members: Iterable[tarfile.TarInfo], with_media: bool) -> Row:
    cells: dict[str, Any] = {}
    size = 0
    for member in members:
        name, ending = PurePosixPath(member.name), _split(member)[1]
        if not member.isfile() or name.is_absolute() or ".." in name.parts:
            return Row(place, fault=f"{member.name} is a link, or leads outside the archive")
        if (size := size + member.size) > MOST_SAMPLE_BYTES:
            return Row(place, fault=f"it is over the limit of {MOST_SAMPLE_BYTES // 10**9} GB")
        file, column = cast(IO[bytes], shard.extractfile(member)), column_name(ending.partition(".")[0])
        try:
            if ending == "json":
                cells = named(json.load(file)) | cells
            elif ending.endswith("txt"):
                cells[column] = file.read().decode("utf-8-sig")
            else:
                cells[column] = file.read() if with_media else Member(member.offset_data, member.size)
        except (ValueError, AttributeError, RecursionError):
            return Row(place, fault=f"{name.name} is not {'a JSON object' if ending == 'json' else 'UTF-8 text'}")
    return Row(place, cells)
