"""A comparison as its viewer takes it, in the tab and in the report."""

from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from engine.errors import UserError
from engine.files import atomic
from engine.media import fit_within, read, write
from eval.compare import votes
from eval.compare.archive import Archive
from eval.compare.comparison import Comparison, StoredCase
from studio.page import previews
from studio.page.jobs import Json

MEDIA_TYPES = {".jpg": "image/jpeg", ".png": "image/png", ".mp4": "video/mp4", ".webm": "video/webm"}
_SUFFIXES = {media_type: suffix for suffix, media_type in MEDIA_TYPES.items()}


def listing(comparison: Comparison) -> Json:
    return {
        "id": comparison.id,
        "title": comparison.title,
        "at": comparison.at,
        "seed": comparison.seed,
        "count": comparison.count,
        "methods": comparison.methods,
        "isFinished": bool(comparison.summary),
    }


def overview(comparison: Comparison) -> Json:
    return listing(comparison) | comparison.summary | {"ranking": votes.ranking(comparison)}


def file_of(archive: Archive, digest: str | None) -> Json | None:
    rows = archive.rows("SELECT frames FROM files WHERE digest = ?", digest)
    return {"id": digest, "isClip": rows[0]["frames"] > 1} if rows else None


def row_of(comparison: Comparison, case: StoredCase) -> Json:
    archive = comparison.archive
    return {
        **{
            name: getattr(case, name) for name in ("number", "id", "instruction", "kind", "fault", "spread", "setbacks")
        },
        "caption": case.target_caption or case.derived_caption,
        "isDerived": bool(case.derived_caption),
        "aspect": (case.width or 1) / (case.height or 1),
        "target": file_of(archive, case.target),
        "cells": [vars(cell) | {"file": file_of(archive, cell.file)} for cell in comparison.cells(case.number)],
    }


def preview(archive: Archive, digest: str, side: int, first_frame: bool = False) -> Path:
    """A copy that a browser can show, made once and kept beside the original."""
    if not file_of(archive, digest):
        raise UserError("That picture has been deleted.")
    original = archive.path(digest)
    stem = f"{side}-first" if first_frame else str(side)
    with FileLock(original.with_name(f"making-{stem}")):  # a browser asks for a clip several times over
        return next(original.parent.glob(f"{stem}.*"), None) or _made(original, stem, side, first_frame)


def _made(original: Path, stem: str, side: int, first_frame: bool) -> Path:
    media = read(original)
    media = replace(media, size=fit_within(media.size, side), sound=None)
    if not (media.is_still or first_frame):
        return write(media, original.with_name(f"{stem}.webm" if media.has_alpha else f"{stem}.mp4"))
    picture = previews.frame(media, 0)
    path = original.with_name(f"{stem}{_SUFFIXES[picture.media_type]}")
    with atomic(path) as scratch:
        scratch.write_bytes(picture.content)
    return path
