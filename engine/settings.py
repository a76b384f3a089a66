"""The user's settings.toml."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from engine import workspace
from engine.files import read_toml


class Models(BaseModel):
    """A hub id or a folder for each role."""

    model_config = ConfigDict(extra="forbid")

    detector: str = "facebook/detr-resnet-50"
    open_detector: str = "google/owlvit-base-patch32"
    recogniser: str = "google/siglip-base-patch16-224"
    segmenter: str = "facebook/sam2.1-hiera-tiny"
    image_embedder: str = "facebook/dinov2-small"
    text_embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    captioner: str = "HuggingFaceTB/SmolVLM-256M-Instruct"


# On a CUDA GPU, these play the roles that the settings leave open.
GPU_MODELS = {"captioner": "Qwen/Qwen3-VL-2B-Instruct"}


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1] = 1
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    models: Models = Models()
    editors: dict[str, str] = {}  # a published editor's name -> another hub id or folder


def load_settings() -> Settings:
    path = workspace.settings_file()
    return read_toml(path, Settings) if path.exists() else Settings()
