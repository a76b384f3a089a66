"""Models that the work can go on without. A download that failed is not waited for again, in any process."""

import hashlib
import time

from engine import workspace
from engine.errors import ModelUnavailable
from engine.files import atomic
from engine.models import hub
from engine.progress import announce

RETRY_SECONDS = 3600


def require(role: str) -> None:
    """Download the model if need be. `dreamve download` tries again at any time, and this after an hour."""
    if hub.is_here(role):
        return
    name = hub.model_name(role)
    failure = workspace.home() / "unavailable" / hashlib.sha256(f"{role} {name}".encode()).hexdigest()[:16]
    if failure.exists() and abs(time.time() - failure.stat().st_mtime) < RETRY_SECONDS:
        raise ModelUnavailable(failure.read_text(encoding="utf-8"))
    announce(f"Downloading {name}, on its first use only")
    try:
        hub.fetch(role)
    except ModelUnavailable as error:
        with atomic(failure) as scratch:
            scratch.write_text(str(error), encoding="utf-8")
        raise
