"""File names made from what people typed or uploaded, safe on every system."""

import re
from pathlib import PureWindowsPath

LONGEST_PART = 80  # bytes, so that two parts and a suffix fit in a name


def upload_name(name: str) -> str:
    """`name` without folders or awkward characters, and still recognisable in a message."""
    path = PureWindowsPath(name)  # splits at both kinds of slash
    suffix = path.suffix if re.fullmatch(r"\.\w{1,8}", path.suffix) else ""
    stem = re.sub(r'[\x00-\x1f\x7f<>:"|?*]', "_", path.name.removesuffix(suffix))
    return (_shortened(stem).strip(". ") or "picture") + suffix


def download_name(stem: str, instruction: str, suffix: str) -> str:
    return f"{_slug(stem) or 'picture'}-{_slug(instruction.lower()) or 'edited'}{suffix}"


def _slug(text: str) -> str:
    return _shortened("-".join(re.findall(r"\w+", text))).strip("-")


def _shortened(text: str) -> str:
    return text.encode(errors="ignore")[:LONGEST_PART].decode(errors="ignore")
