"""Finding a model's files: in a folder, in the local cache, or on the Hugging Face Hub. Imports torch late."""

import json
from collections.abc import Collection
from pathlib import Path

from huggingface_hub import snapshot_download, try_to_load_from_cache

from engine import workspace
from engine.errors import ModelUnavailable
from engine.models import connection
from engine.progress import Progress
from engine.settings import GPU_MODELS, load_settings

# Configuration, vocabularies and safetensors: never pickles or code.
_FILES = ["config.json", "*_config.json", "tokenizer.json", "special_tokens_map.json", "vocab.*", "merges.txt"]
_FILES += ["spiece.model", "added_tokens.json", "chat_template.*"]
_SHARD_INDEX = "model.safetensors.index.json"
_FILES += ["model.safetensors", "model-*.safetensors", _SHARD_INDEX]
OPEN_CLIP_WEIGHTS = "open_clip_model.safetensors"
_OPEN_CLIP_FILES = ["open_clip_config.json", OPEN_CLIP_WEIGHTS]


def model_name(role: str) -> str:
    models = load_settings().models
    if role in GPU_MODELS and role not in models.model_fields_set:
        from engine.models.loader import device

        if device().type == "cuda":
            return GPU_MODELS[role]
    return getattr(models, role)


def identity(role: str) -> str:
    """The model's name and, for a folder, a mark that changes when its weights are replaced."""
    name = model_name(role)
    files = sorted(Path(name).expanduser().glob("*.safetensors"))
    return " ".join([name, *(f"{file.stat().st_size}:{file.stat().st_mtime_ns}" for file in files)])


def is_here(role: str) -> bool:
    return _find_role(role) is not None


def _find_role(role: str) -> Path | None:
    return find_local(model_name(role), OPEN_CLIP_WEIGHTS if role == "clip" else "model.safetensors")


def find_local(name: str, weights_file: str = "model.safetensors") -> Path | None:
    """The folder that holds the model `name`, if this machine has it."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    try:
        weights, index = (try_to_load_from_cache(name, file) for file in (weights_file, _SHARD_INDEX))
    except ValueError:  # neither a folder nor a well-formed hub id
        return None
    if isinstance(weights, str):
        return Path(weights).parent
    if isinstance(index, str):
        folder, shards = Path(index).parent, set(json.loads(Path(index).read_bytes())["weight_map"].values())
        return folder if all((folder / shard).exists() for shard in shards) else None
    return None


def fetch(role: str) -> Path:
    """The folder of the model that plays `role`. The network is used only if this machine lacks it."""
    if folder := _find_role(role):
        return folder
    name, files = model_name(role), _OPEN_CLIP_FILES if role == "clip" else _FILES
    try:
        connection.limit_waits()
        # Weights last: their presence then means that the download is whole.
        snapshot_download(name, allow_patterns=files, ignore_patterns=["*/*", "*.safetensors"])
        return Path(snapshot_download(name, allow_patterns=files, ignore_patterns=["*/*"]))
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the system's errors
        raise ModelUnavailable(
            f"The {role.replace('_', ' ')} model, {name}, is not on this machine and could not be downloaded "
            f"({connection.reason(error)}). Try again online, where `dreamve download` gets all models at once, or "
            f"name a folder as `{role}` under [models] in {workspace.settings_file()}."
        ) from error


def fetch_all(roles: Collection[str], progress: Progress) -> list[ModelUnavailable]:
    """Why each model that could not be had is missing. One such does not stop the rest."""
    failures = []
    for done, role in enumerate(roles):
        progress.report(f"Downloading {model_name(role)}", done, len(roles))
        try:
            fetch(role)
        except ModelUnavailable as failure:
            failures.append(failure)
    return failures
