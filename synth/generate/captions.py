"""The captions that sources are generated from: typed ones, or those of the user's photos and clips."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from engine.errors import UserError
from engine.files import read_text
from engine.media import read
from eval.metrics.sample import Sample
from synth.materials.intake import media_in
from synth.materials.library import CUTOUT, Library
from synth.materials.titles import tidy

MOST_BYTES = 100_000_000
LONGEST = 600  # characters; the writer has to copy each one out
FEWEST_WORDS = 2
ROLES = "captioner", "recogniser"
_TABLES = {".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".xls", ".ods", ".parquet", ".docx", ".rtf"}
_BULLET = re.compile(r"^(?:[-*•–]|\d+[.)]) +")
_NO_CAPTION = re.compile(r"#.*|.*:")  # a comment, or a title
_SAMPLED_BYTES = 1 << 16


def read_captions(path: Path) -> list[str] | list[Path]:
    """The lines of a text file, or the photos and clips of a folder, which are yet to be captioned."""
    if path.is_dir():
        return media_in(path)
    if path.suffix.lower() in _TABLES:
        raise UserError(f"{path.name} is not plain text. Save the captions alone as a .txt file, one on each line.")
    return listed(read_text(path, MOST_BYTES).split("\n"))


def listed(lines: Iterable[str]) -> list[str]:
    """Each once, without bullets, numbers or quotation marks."""
    captions = []
    for number, line in enumerate(lines, 1):
        caption = _BULLET.sub("", tidy(line))
        caption = re.sub(r'^["“](.*)["”]$', r"\1", caption).strip()
        if len(caption) > LONGEST:
            raise UserError(f"Line {number} has {len(caption):,} characters. A caption is one line of up to {LONGEST}.")
        if is_caption(caption):
            captions.append(caption)
    if not captions:
        raise UserError("There are no captions. Write one on each line, such as: a dog running on a beach")
    return list(dict.fromkeys(captions))


def of_materials(library: Library) -> list[str]:
    captions = [photo.caption for photo in library.photos() if photo.origin != CUTOUT and is_caption(photo.caption)]
    if not captions:
        raise UserError("This generator needs captions, or photos to caption. The material library has none either.")
    return list(dict.fromkeys(captions))


def is_caption(text: str) -> bool:
    return len(text.split()) >= FEWEST_WORDS and not _NO_CAPTION.fullmatch(text)


def mark_of(path: Path) -> str:
    """Tells files apart wherever they are moved, without reading the whole of a clip."""
    try:
        with path.open("rb") as file:
            return f"{path.stat().st_size}:{hashlib.sha256(file.read(_SAMPLED_BYTES)).hexdigest()[:32]}"
    except OSError:
        return ""  # reading it for its caption will say why


def caption_of(path: Path) -> str:
    """Of a clip's middle frame."""
    from engine.perception.look import Look
    from synth.materials.captions import describe_scene

    media = read(path)
    sample = Sample(media, media.size)
    caption = describe_scene(Look(sample.frames_at([len(media) // 2], sample.size)[0]))
    if not is_caption(caption):
        raise UserError(f"{path.name}: the captioner said nothing that fits it.")
    return caption
