"""The layouts that can be exported, each as a function that writes stills or clips, never both, into a folder."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from synth.exchange.columns import NAMES, Names
from synth.exchange.folders import write_folders
from synth.exchange.notes import cells_of
from synth.exchange.parquet import write_parquet
from synth.exchange.samples import copy_files, sample_id, uniform_files
from synth.exchange.shards import pairs_per_shard, shard_name, write_shard
from synth.store import StoredPair

Writer = Callable[[Iterator[StoredPair], Path, bool], None]  # pairs, folder, whether they are clips


@dataclass(frozen=True)
class Layout:
    write: Writer
    stills: bool = True
    clips: bool = True


def _row(pair: StoredPair, names: Names, files: dict[str, Any]) -> dict[str, Any]:
    media = {getattr(names, role): file for role, file in files.items()}
    return {**media, names.instruction: pair.instruction, **cells_of(pair)}


def _manifest(layout: str, pairs: Iterator[StoredPair], folder: Path, clips: bool) -> None:
    rows = (_row(pair, NAMES[layout, clips], copy_files(pair, pair.number, folder)) for pair in pairs)
    lines = map(json.dumps, rows)  # in ASCII, since trainers open the file in the system's encoding
    if layout == "ditto":
        with (folder / "metadata.json").open("w") as file:
            file.writelines(("," if number else "[") + f"\n{line}" for number, line in enumerate(lines))
            file.write("\n]\n")
    else:
        with (folder / "metadata.jsonl").open("w") as file:
            file.writelines(f"{line}\n" for line in lines)


def _webdataset(pairs: Iterator[StoredPair], folder: Path, clips: bool) -> None:
    for number, first in enumerate(pairs):
        part = chain([first], islice(pairs, pairs_per_shard(clips) - 1))
        write_shard(((pair.number, pair) for pair in part), folder / shard_name(number, clips))


def _magicbrush(pairs: Iterator[StoredPair], folder: Path, clips: bool) -> None:
    def rows() -> Iterator[dict[str, Any]]:
        for pair in pairs:
            with uniform_files(pair) as files:
                yield {"img_id": sample_id(pair.number), "turn_index": 1} | _row(
                    pair, NAMES["magicbrush", clips], files
                )

    write_parquet(rows(), folder)


_FOLDERS = Layout(lambda pairs, folder, clips: write_folders(pairs, folder))
LAYOUTS = {
    "imagefolder": Layout(partial(_manifest, "imagefolder"), clips=False),
    "videofolder": Layout(partial(_manifest, "videofolder"), stills=False),
    "webdataset": Layout(_webdataset),
    "musubi": _FOLDERS,
    "ai-toolkit": _FOLDERS,
    "musubi-jsonl": Layout(partial(_manifest, "musubi-jsonl")),
    "diffsynth": Layout(partial(_manifest, "diffsynth")),
    "magicbrush": Layout(_magicbrush, clips=False),
    "ditto": Layout(partial(_manifest, "ditto"), stills=False),
}
