"""Failing soon, and saying why, when Hugging Face is out of reach."""

import httpx2
from huggingface_hub import constants, get_session
from huggingface_hub.errors import OfflineModeIsEnabled


def limit_waits() -> None:
    """Call before a download. The hub's client asks its first questions with no timeout, and could wait for ever."""
    hooks = get_session().event_hooks["request"]
    if _add_timeouts not in hooks:
        hooks.append(_add_timeouts)


def _add_timeouts(request: httpx2.Request) -> None:
    timeouts = request.extensions["timeout"].items()
    request.extensions["timeout"] = {step: seconds or constants.HF_HUB_ETAG_TIMEOUT for step, seconds in timeouts}


def reason(error: BaseException) -> str:
    """Why a download failed, in a few words."""
    for cause in (error, error.__cause__):
        if isinstance(cause, OfflineModeIsEnabled):
            return "HF_HUB_OFFLINE is set"
        if isinstance(cause, httpx2.TransportError):
            return "Hugging Face is out of reach"
    return error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
