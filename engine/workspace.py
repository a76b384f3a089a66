"""Where the user's materials, runs and settings live."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    return Path(os.environ.get("DREAMVE_HOME") or platformdirs.user_data_dir("dreamve", appauthor=False)).expanduser()


def settings_file() -> Path:
    return home() / "settings.toml"


def materials_folder() -> Path:
    return home() / "materials"


def runs_folder() -> Path:
    return home() / "runs"
