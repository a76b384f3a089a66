"""What each tool calls the source, the instruction and the target."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple


class Names(NamedTuple):
    source: str
    instruction: str
    target: str = ""
    mask: str = "mask"


# By layout, and whether the pairs are clips. DiffSynth's `edit_image` is a source; diffusers' `edited_image` a target.
_HUGGING_FACE = Names("input_image_file_name", "edit_prompt", "edited_image_file_name", "mask_file_name")
NAMES = {
    ("imagefolder", False): _HUGGING_FACE,
    ("videofolder", True): _HUGGING_FACE,
    ("musubi-jsonl", False): Names("control_path", "caption", "image_path", "mask_file"),
    ("musubi-jsonl", True): Names("control_path", "caption", "video_path", "mask_file"),
    ("diffsynth", False): Names("edit_image", "prompt", "image"),
    ("diffsynth", True): Names("vace_video", "prompt", "video"),
    ("magicbrush", False): Names("source_img", "instruction", "target_img", "mask_img"),
    ("ditto", True): Names("source_path", "instruction", "edited_path", "mask_path"),
    ("emu-edit", False): Names("image", "instruction"),
    ("gedit-bench", False): Names("input_image", "instruction"),
    ("tc-bench", True): Names("video", "prompt"),
}
TC_BENCH = "tc-bench"


def _spellings(*sides: str) -> tuple[str, ...]:
    things = ("", "_image", "_img", "_video")
    return tuple(side + thing + end for side in sides for thing in things for end in ("", "_path", "_file_name"))


_SOURCES = (*_spellings("source", "input", "original", "control", "before"), "edit_image", "vace_video")
_TARGETS = _spellings("target", "edited", "output", "after")
_EITHER = ("image", "video", "image_path", "video_path", "image_file_name", "video_file_name", "file_name")
_INSTRUCTIONS = ("instruction", "edit_prompt", "edit_instruction", "prompt", "caption", "txt", "text")
_MASKS = (*_spellings("mask"), "mask_file")
DETAILS = {
    "kind": ("kind", "task", "task_type", "edit_type"),
    "source_caption": ("source_caption", "input_caption", "original_prompt"),
    "target_caption": ("target_caption", "output_caption", "edited_prompt"),
}


@dataclass(frozen=True)
class Columns:
    """The columns of a table that can play each part. A row uses the first that it has filled."""

    layout: str
    source: tuple[str, ...]
    target: tuple[str, ...]
    instruction: tuple[str, ...]
    mask: tuple[str, ...]


def recognise(columns: Collection[str]) -> Columns | None:
    def among(names: tuple[str, ...]) -> tuple[str, ...]:
        # The longer name first: beside `source_image`, a column `source` says where the picture came from.
        return tuple(sorted((name for name in names if name in columns), key=len, reverse=True))

    sources, targets, either = among(_SOURCES), among(_TARGETS), among(_EITHER)
    sources, targets = (sources, targets or either) if sources else (either, targets)
    instructions = tuple(name for name in _INSTRUCTIONS if name in columns)
    if not sources or not instructions:
        return None
    known = (
        layout
        for (layout, _), names in NAMES.items()
        if names.source in sources and names.instruction in instructions and names.target in (targets or ("",))
    )
    return Columns(next(known, "manifest"), sources, targets, instructions[:1], among(_MASKS))
