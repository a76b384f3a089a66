"""Writing a dataset for other tools. An export appears whole or not at all, and replaces nothing."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from engine.errors import UserError
from engine.progress import Progress
from synth.exchange.columns import NAMES
from synth.exchange.layouts import LAYOUTS
from synth.exchange.samples import NOUNS
from synth.store import Dataset, Query, Status
from synth.store.packing import writing
from synth.store.scratch import SCRATCH, scratch_inside

MOVING = ".dreamve-moving"  # lists what a finished export is moving into place, for the moment that this takes


@dataclass(frozen=True)
class Part:
    folder: Path
    layout: str
    clips: bool
    pairs: int


@dataclass(frozen=True)
class Exported:
    parts: list[Part]
    left_out: dict[str, int]  # by reason


def export_pairs(
    dataset: Dataset,
    folder: Path,
    layout: str | None = None,
    everything: bool = False,
    progress: Progress | None = None,
) -> Exported:
    """The accepted pairs, or `everything`. Without a layout, stills are an imagefolder and clips a videofolder.

    No trainer reads stills and clips together, so a dataset with both goes into two folders inside `folder`.
    """
    wanted = Query(status=None if everything else Status.ACCEPTED, has_target=True)
    exported = _plan(dataset, folder, layout and _checked(layout), wanted)
    _clear_half_moved(folder)
    if folder.exists() and (not folder.is_dir() or any(_is_content(path) for path in folder.iterdir())):
        raise UserError(f"{folder} is not an empty folder. Name a new one: an export replaces nothing.")
    with writing(folder), scratch_inside(folder) as scratch:
        for part in exported.parts:
            place = scratch / part.folder.relative_to(folder)
            place.mkdir(exist_ok=True)
            pairs = dataset.pairs(replace(wanted, clips=part.clips))
            counted = (progress or Progress()).over(pairs, f"Exporting {NOUNS[part.clips]}", part.pairs)
            LAYOUTS[part.layout].write(counted, place, part.clips)
        made = sorted(scratch.iterdir(), key=Path.is_file)  # a manifest comes after its files
        (folder / MOVING).write_text("\n".join(path.name for path in made), encoding="utf-8")
        for path in made:
            path.rename(folder / path.name)
        (folder / MOVING).unlink()
    return exported


def _clear_half_moved(folder: Path) -> None:
    if (folder / MOVING).is_file():
        names = (folder / MOVING).read_text(encoding="utf-8").splitlines()
        for path in [path for path in folder.iterdir() if path.name in names]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        (folder / MOVING).unlink()


def _is_content(path: Path) -> bool:
    return path.name not in (SCRATCH, ".DS_Store")


def _checked(layout: str) -> str:
    name = layout.strip().lower()
    if name not in LAYOUTS:
        is_known = any(name == known for known, _ in NAMES)
        cause = f"{name} has no targets, so it can only be imported" if is_known else f"There is no layout {layout!r}"
        raise UserError(f"{cause}. Choose from: {', '.join(LAYOUTS)}.")
    return name


def _plan(dataset: Dataset, folder: Path, layout: str | None, wanted: Query) -> Exported:
    total, with_target = dataset.count(), dataset.count(Query(has_target=True))
    counts = {clips: dataset.count(replace(wanted, clips=clips)) for clips in NOUNS}
    if not with_target:
        raise UserError(f"{dataset.name} has {'only cases without a target' if total else 'no pairs'} to export.")
    if not any(counts.values()):
        raise UserError(
            f"No pair of {dataset.name} has been accepted yet. Review them in the studio, "
            f"or export all {with_target:,} with --all."
        )
    left_out = {"without a target": total - with_target, "not accepted": with_target - sum(counts.values())}
    parts = []
    for clips, count in counts.items():
        name = layout or ("videofolder" if clips else "imagefolder")
        if not (LAYOUTS[name].clips if clips else LAYOUTS[name].stills):
            left_out[f"of {NOUNS[clips]}, which {name} cannot hold"] = count
        elif count:
            parts.append(Part(folder, name, clips, count))
    if not parts:
        raise UserError(f"{layout} cannot hold {NOUNS[bool(counts[True])]}. Choose another layout, or leave it out.")
    if len(parts) > 1:
        parts = [replace(part, folder=folder / NOUNS[part.clips]) for part in parts]
    return Exported(parts, {reason: count for reason, count in left_out.items() if count})
