"""What a job generates: the user's choices, checked, with the generator's defaults for the rest."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from engine.diffusion.bases import BASES, COMPACT, Base, find_base, is_here
from engine.errors import Refusal, UserError
from engine.files import file_digest, validated
from engine.media import Size
from engine.models.pipelines import location
from synth import world
from synth.generate import captions, kinds
from synth.generate.drawn import Drawn
from synth.generate.prompts import Author
from synth.generate.written import Written
from synth.materials.library import Library

LARGEST_SIDE = 4096
_SPELLINGS = {"color": "recolour", "colour": "recolour", "recolor": "recolour", "time": "weather"}


class Choices(BaseModel):
    """What is left at None takes the paper's value, or the generator's own."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    generator: str | None = None
    clips: bool | None = None
    seed: NonNegativeInt = 0
    kinds: list[str] = []
    edits: int = Field(4, ge=1, le=8)  # of each source
    layers: int | None = Field(None, ge=0, le=1000)
    steps: int | None = Field(None, ge=1, le=1000)
    guidance: float | None = Field(None, ge=0, le=100)
    size: Size | None = None
    frames: int | None = Field(None, ge=2, le=1000)

    @classmethod
    def of(cls, chosen: Mapping[str, object]) -> "Choices":
        return validated(cls, chosen)


@dataclass(frozen=True)
class Sampling:
    """All that a worker needs besides the prompts."""

    generator: str
    clips: bool
    seed: int
    layers: int
    steps: int
    guidance: float
    size: Size | None  # None draws one of the paper's for each source
    frames: int | None
    upscaler: Path | None
    writer: str


@dataclass(frozen=True)
class Plan:
    base: Base
    sampling: Sampling
    author: Author
    series: str  # tells its pairs from another plan's, so that a job run again knows its own

    @classmethod
    def of(cls, subjects: Path | Sequence[str] | None = None, upscaler: Path | None = None, **chosen: object) -> "Plan":
        """`subjects` is a list of captions, a file of them, or a folder of media. The rest are `Choices`."""
        choices = Choices.of(chosen)
        base, clips = checked(choices)
        author = _author(base, choices, clips, subjects)
        size, frames = ((world.SIDE,) * 2, world.FRAMES) if base.family == COMPACT else (choices.size, choices.frames)
        sampling = Sampling(
            base.name,
            clips,
            choices.seed,
            base.mixed_layers if choices.layers is None else choices.layers,
            choices.steps or base.steps,
            base.guidance if choices.guidance is None else choices.guidance,
            size,
            frames if clips else 1,
            upscaler and upscaler.absolute(),
            public_name(author.name),
        )
        weights = {"weights": location(base), "upscaler": upscaler and _checked_upscaler(upscaler)}
        looks = hashlib.sha256(repr(asdict(sampling) | weights).encode()).hexdigest()[:16]
        return cls(base, sampling, author, f"generated/{author.identity}/{looks}")


def checked(choices: Choices) -> tuple[Base, bool]:
    """The generator, and whether it is to make clips. Choices that do not go together are refused."""
    wants_clips = True if choices.frames and choices.clips is None else choices.clips
    base = find_base(choices.generator or default_generator(wants_clips))
    clips = base.frames > 1 if wants_clips is None else wants_clips
    if base.family not in {row.family for row in generators()}:
        names = ", ".join(row.name for row in generators())
        raise UserError(f"{public_name(base.name)} does not generate from text alone. Choose one of: {names}.")
    if clips and base.frames == 1:
        raise UserError(f"{public_name(base.name)} makes only stills. For clips, choose wan.")
    if base.family == COMPACT and (choices.size or choices.frames):
        raise UserError(f"The compact generator draws only {world.FRAMES} frames of {world.SIDE} pixels, or one.")
    if choices.frames and not clips:
        raise UserError("A still has one frame. Ask for clips, or leave the frames out.")
    if choices.size and not all(32 <= side <= LARGEST_SIDE for side in choices.size):
        raise UserError(f"A picture's sides are from 32 to {LARGEST_SIDE:,} pixels.")
    _kinds(base, choices, clips)
    return base, clips


def generators() -> list[Base]:
    return [base for base in BASES.values() if base.family != "hunyuan15"]  # which needs a first frame


def default_generator(clips: bool | None) -> str:
    """On a CUDA GPU, the paper's generator that is downloaded."""
    here = [
        name for name in {None: ("wan", "shuttle"), True: ("wan",), False: ("shuttle",)}[clips] if is_here(BASES[name])
    ]
    if not here:
        return COMPACT
    from engine.models import loader

    return here[0] if loader.device().type == "cuda" else COMPACT


def kinds_of(base: Base, clips: bool) -> list[str]:
    if base.family != COMPACT:
        return list(kinds.table().kinds)
    return [kind for kind in world.KINDS if clips or kind != "action"]


def public_name(model: str) -> str:
    """Pairs get shared, and a folder's path is nobody else's business."""
    return Path(model).name if Path(model).expanduser().is_absolute() else model


def _kinds(base: Base, choices: Choices, clips: bool) -> list[str]:
    known, typed = kinds_of(base, clips), (kind.strip().lower() for kind in choices.kinds)
    asked = [_SPELLINGS.get(kind, kind) for kind in typed if kind]
    for kind in asked:
        if kind not in known:
            medium = "clips" if clips else "stills"
            raise UserError(f"{public_name(base.name)} cannot make {kind!r} {medium}. It makes: {', '.join(known)}.")
    return [kind for kind in known if kind in (asked or known)]


def _author(base: Base, choices: Choices, clips: bool, given: Path | Sequence[str] | None) -> Author:
    subjects: list[str] | list[Path] | None = None
    if given is not None:
        subjects = captions.read_captions(Path(given)) if isinstance(given, Path | str) else captions.listed(given)
    asked = _kinds(base, choices, clips)
    if base.family != COMPACT:
        return Written(subjects or captions.of_materials(Library()), asked, choices.edits, choices.seed)
    if subjects and isinstance(subjects[0], Path):
        raise Refusal(f"{world.LIMITS} For pairs like your photos, choose another generator.")
    return Drawn(list(map(str, subjects or ())), asked, choices.edits, choices.seed, clips)


def _checked_upscaler(file: Path) -> str:
    """Its digest. It is loaded now, so that a wrong file is not found out after the first clip."""
    if not file.is_file():
        raise UserError(f"There is no upscaler {file}. Give the file of its weights.")
    from synth.generate.upscaling import Upscaler

    Upscaler(file)
    return file_digest(file).hex()
