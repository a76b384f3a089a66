"""Finding a diffusers pipeline's files on this machine, and downloading them when asked. Does not import torch."""

import json
import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import ClassVar

from huggingface_hub import HfApi, RepoFile, hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id

from engine import workspace
from engine.errors import Cancelled, ModelUnavailable, Remedy
from engine.models import connection
from engine.progress import Progress
from engine.settings import load_settings

_INDEX = "model_index.json"
_WEIGHT_STEMS = ("diffusion_pytorch_model", "model")
# Never pickles, code, or a second copy of the weights such as `model.fp16.safetensors`.
_WEIGHTS = re.compile(rf"({'|'.join(_WEIGHT_STEMS)})(-\d+-of-\d+)?\.safetensors")
_CONFIG_SUFFIXES = (".json", ".txt", ".model", ".jinja")


@dataclass(frozen=True, kw_only=True)
class Download:
    section: ClassVar[str]  # of the settings, where another hub id or folder can be named for it

    name: str
    summary: str
    hub_id: str
    gigabytes: float  # of the download, roughly
    licence: str
    working_gigabytes: float  # memory to leave free for a run, besides the weights


def location(row: Download) -> str:
    """The hub id or folder that the settings give, or else the row's own."""
    return getattr(load_settings(), row.section).get(row.name, row.hub_id)


def local_folder(row: Download) -> Path | None:
    """The folder that holds the whole pipeline, if this machine has it. Never uses the network."""
    place = location(row)
    folder = Path(place).expanduser()
    if _is_hub_id(place):
        index = try_to_load_from_cache(place, _INDEX)
        if not isinstance(index, str):
            return None
        folder = Path(index).parent
    return folder if _is_whole(folder) else None


def require_folder(row: Download) -> Path:
    if folder := local_folder(row):
        return folder
    place = location(row)
    if not _is_hub_id(place):
        raise _not_a_pipeline(row, place)
    terms = f"about {row.gigabytes:g} GB; licence: {row.licence}"
    if place != row.hub_id:
        terms = f"the settings name {place}; its page on Hugging Face gives the size and licence"
    raise ModelUnavailable(f"{row.name} is not downloaded ({terms}).", getting(row))


def getting(row: Download) -> Remedy:
    return Remedy(f"To get it, run `dreamve download {row.name}`.", "Choose it, and press Download.", row.name)


def download(row: Download, progress: Progress) -> Path:
    """Fetch the files that this machine lacks. Progress is in bytes, and is reported between files."""
    if folder := local_folder(row):
        return folder
    place = location(row)
    if not _is_hub_id(place):
        raise _not_a_pipeline(row, place)
    try:
        folder = _fetch(place, f"Downloading {row.name}", progress)
    except (Cancelled, ModelUnavailable):
        raise
    except (GatedRepoError, RepositoryNotFoundError) as error:
        raise ModelUnavailable(
            f"Hugging Face does not offer {place} to you. Check the name, accept any terms at "
            f"https://huggingface.co/{place}, and sign in with `hf auth login`."
        ) from error
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the system's errors
        raise ModelUnavailable(
            f"{place} could not be downloaded ({connection.reason(error)}). Check the connection and the disk.",
            Remedy(
                f"Then run `dreamve download {row.name}` again: finished files are kept.",
                "Then try again: finished files are kept.",
            ),
        ) from error
    if not _is_whole(folder):
        raise _not_a_pipeline(row, place)
    return folder


def components(folder: Path) -> list[str]:
    """The names of the pipeline's parts, which are also its subfolders."""
    index = json.loads((folder / _INDEX).read_bytes())
    return [name for name, part in index.items() if not name.startswith("_") and isinstance(part, list) and all(part)]


def weight_files(component: Path) -> list[Path]:
    """The files that a component loads its weights from. Shards are listed whether or not they are there."""
    for stem in _WEIGHT_STEMS:
        if (index := component / f"{stem}.safetensors.index.json").is_file():
            return [component / shard for shard in set(json.loads(index.read_bytes())["weight_map"].values())]
        if (single := component / f"{stem}.safetensors").is_file():
            return [single]
    return []


def _fetch(hub_id: str, stage: str, progress: Progress) -> Path:
    progress.report(stage)
    connection.limit_waits()
    HfApi().repo_info(hub_id)  # fails at once without a network, where a file's download would try again and again
    folder = Path(hf_hub_download(hub_id, _INDEX)).parent
    commit, parts = folder.name, components(folder)
    listing = HfApi().list_repo_tree(hub_id, revision=commit, recursive=True)
    files = [file for file in listing if isinstance(file, RepoFile) and _is_wanted(PurePosixPath(file.path), parts)]
    missing = [file for file in files if not (folder / file.path).is_file()]
    total, needed = sum(file.size for file in files), sum(file.size for file in missing)
    if needed > (free := shutil.disk_usage(folder).free):
        raise ModelUnavailable(
            f"{hub_id} needs {needed / 1e9:.1f} GB of disk space and {free / 1e9:.1f} GB is free. "
            "Make room, or set HF_HOME to a folder on a larger disk."
        )

    start, fetched = time.monotonic(), 0
    progress.report(stage, total - needed, total)
    # Weights last: their presence then means that the download is whole.
    for file in sorted(missing, key=lambda file: (file.path.endswith(".safetensors"), file.size)):
        hf_hub_download(hub_id, file.path, revision=commit)
        fetched += file.size
        timed = file.path.endswith(".safetensors")  # small files say nothing about the connection's speed
        seconds_left = (time.monotonic() - start) / fetched * (needed - fetched) if timed else None
        progress.report(stage, total - needed + fetched, total, seconds_left)
    return folder


def _is_wanted(path: PurePosixPath, parts: list[str]) -> bool:
    return str(path.parent) in parts and (path.suffix in _CONFIG_SUFFIXES or bool(_WEIGHTS.fullmatch(path.name)))


def _is_whole(folder: Path) -> bool:
    try:
        parts = components(folder)
        return bool(parts) and all(_has_its_files(folder / part) for part in parts)
    except (OSError, ValueError, KeyError, AttributeError):  # a missing folder, or a missing or damaged index
        return False


def _has_its_files(component: Path) -> bool:
    files = weight_files(component)
    if files or (component / "config.json").is_file():
        return bool(files) and all(file.is_file() for file in [*files, component / "config.json"])
    return any(component.iterdir())  # a tokenizer, processor or scheduler


def _is_hub_id(place: str) -> bool:
    try:
        validate_repo_id(place)
    except HFValidationError:
        return False
    return not Path(place).is_dir()


def _not_a_pipeline(row: Download, place: str) -> ModelUnavailable:
    return ModelUnavailable(
        f"{place} is not a whole diffusers pipeline with safetensors weights. "
        f"Name one as `{row.name}` under [{row.section}] in {workspace.settings_file()}."
    )
