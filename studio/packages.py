"""Our packages have common names, and a user's `train.py`, `engine.py` or `assets/` must not be taken for them.

So importing `studio` loads them from beside it, whatever comes first on the path. Editing needs neither `eval` nor
`train`, which leaves those names to a script that only edits.
"""

import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).parents[1]


def claim_names() -> None:
    _claim("assets", "engine", "synth")
    sys.meta_path.insert(0, _BeyondEditing())


class _BeyondEditing:
    """Finds nothing. It only hears of each import."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name.startswith("studio.") and name != "studio.api":
            _claim("eval", "train")


def _claim(*names: str) -> None:
    for name in names:
        own = ROOT / name / "__init__.py"
        if name not in sys.modules:
            _load(name)
        elif not (found := getattr(sys.modules[name], "__file__", None)) or not own.samefile(found):
            raise ImportError(_clash(name, found or "a folder"))


def _load(name: str) -> None:
    spec, other = PathFinder.find_spec(name, [str(ROOT)]), PathFinder.find_spec(name)
    assert spec and spec.loader
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    if other and other.origin not in (None, spec.origin):
        _explain_absences(module, str(other.origin))


def _explain_absences(module: ModuleType, hidden: str) -> None:
    """For a script that goes on to import its own module of that name, and gets ours."""

    def absent(attribute: str) -> None:
        raise AttributeError(f"{module.__name__} has no {attribute!r}. {_clash(module.__name__, hidden)}")

    vars(module)["__getattr__"] = absent


def _clash(name: str, other: str) -> str:
    return (
        f"DreamVE Studio has a package named {name!r}, and Python cannot import both that and yours ({other}). "
        "Rename yours, or use the `dreamve` command."
    )
