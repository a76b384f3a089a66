"""Loading the default editor's models ahead of the first edit."""

from contextlib import suppress

from engine.errors import UserError
from engine.models import hub


def warm_up() -> None:
    """Loads only what is on disk already. Whatever is wrong is reported by the edit that needs it."""
    from engine.editors import auto  # noqa: F401
    from engine.editors.layers import editor  # noqa: F401
    from engine.language.understand import understand
    from engine.perception.detector import detector
    from engine.perception.segmenter import segmenter

    loads = {"text_embedder": lambda: understand("make the dog blue"), "detector": detector, "segmenter": segmenter}
    with suppress(UserError):
        for role, load in loads.items():
            if hub.find_local(hub.model_name(role)):
                load()
