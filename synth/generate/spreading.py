"""Where sources are generated: in this process, in several, or on each GPU of a Ray cluster."""

import uuid
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from engine.files import temporary_folder
from engine.progress import Progress, Turn
from synth.batches import Batches, cores
from synth.generate.plan import Sampling
from synth.generate.rendering import Renderer, Task
from synth.making.cluster import connected, on_devices
from synth.making.workers import on_workers
from synth.store import Entry, Files
from synth.store.packing import writing

Rendered = Batches[Task, list[Entry | str] | str]  # a text alone says why the whole task failed
_Parcel = list[tuple[Entry, list[bytes]] | str]


def here(sampling: Sampling, tasks: Iterable[Task], scratch: Path, turn: Turn, on_step: Callable[[], None]) -> Rendered:
    renderer = Renderer(sampling)
    for task in tasks:
        with turn():
            made = renderer.render(task, scratch, on_step)
        yield [(task, made)]


def in_processes(
    sampling: Sampling, tasks: Iterable[Task], scratch: Path, workers: int, progress: Progress
) -> Rendered:
    return on_workers(partial(_render, sampling, scratch), tasks, workers, progress)


def on_ray(
    sampling: Sampling, tasks: Iterable[Task], scratch: Path, address: str, workers: int | None, progress: Progress
) -> Rendered:
    """The store is on this machine's own disk, so the files come back through Ray."""
    progress.report("Reaching the cluster")
    with connected(address, workers or cores()) as ray:
        yield from on_devices(ray, partial(_parcel, sampling), partial(_unpacked, scratch), tasks, workers, progress)


_renderer = lru_cache(maxsize=1)(Renderer)  # a worker's, for as long as it lives


def _render(sampling: Sampling, scratch: Path, task: Task) -> list[Entry | str]:
    return _renderer(sampling).render(task, scratch)


def _parcel(sampling: Sampling, task: Task) -> _Parcel:
    with temporary_folder() as folder:
        return [
            entry if isinstance(entry, str) else (entry, [path.read_bytes() for path in entry.files if path])
            for entry in _render(sampling, folder, task)
        ]


def _unpacked(scratch: Path, parcel: _Parcel) -> list[Entry | str]:
    def written(entry: Entry, contents: list[bytes]) -> Entry:
        folder = scratch / uuid.uuid4().hex
        paths = [folder / path.name for path in entry.files if path]
        with writing(scratch):
            folder.mkdir()
            for path, content in zip(paths, contents, strict=True):
                path.write_bytes(content)
        return replace(entry, files=Files(*paths))

    return [item if isinstance(item, str) else written(*item) for item in parcel]
