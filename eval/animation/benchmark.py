"""TC-Bench's files: its prompts, its assertions, and the user's folder of first frames."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, field_validator, model_validator

from engine.errors import UserError
from engine.files import first_problem, read_text
from engine.media.reader import PICTURE_SUFFIXES
from eval.metrics.transition import FRAMES, Assertion, Concern

MOST_BYTES = 20_000_000
T = TypeVar("T")


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _any_case(cls, row: Any) -> Any:
        if not isinstance(row, dict):
            return row
        return {key.strip().lower(): value for key, value in row.items() if value is not None}


class Prompt(_Row):
    id: str = Field(min_length=1)
    prompt: str = Field(min_length=1)
    type: str = ""
    object: str = ""  # not TC-Bench's own: corrections to the phrases
    edit: str = ""


class _Assertion(_Row):
    frames: list[Annotated[int, Field(ge=1, le=FRAMES)]] = Field(min_length=1, max_length=FRAMES)
    assertion: str = Field(min_length=1, max_length=2000)
    type: Concern

    @field_validator("type", mode="before")
    @classmethod
    def _known(cls, name: Any) -> Any:
        name = " ".join(str(name).lower().split())
        return Concern.COMPLETION if name == "action completion" else name  # as two of TC-Bench's are labelled


def id_key(case_id: str) -> str:
    """The same for 7, 7.0 and "007"."""
    number = re.fullmatch(r"0*(\d+?)(?:\.0)?", case_id.strip()[:200])
    return number[1] if number else case_id.strip().casefold()


def read_prompts(path: Path) -> list[Prompt]:
    prompts = _read(path, list[Prompt], "a list of prompts, each with an id and a prompt")
    if not prompts:
        raise UserError(f"{path.name} has no prompts.")
    seen: set[str] = set()
    for prompt in prompts:
        if id_key(prompt.id) in seen:
            raise UserError(f"{path.name} has two prompts with the id {prompt.id[:40]!r}.")
        seen.add(id_key(prompt.id))
    return prompts


def read_assertions(path: Path) -> dict[str, list[Assertion]]:
    """By `id_key`."""
    table = _read(path, dict[str, list[_Assertion]], "assertions by id, each with frames, an assertion and a type")
    return {
        id_key(case_id): [Assertion(tuple(row.frames), row.assertion, row.type) for row in rows]
        for case_id, rows in table.items()
    }


def first_frames(folder: Path) -> dict[str, list[Path]]:
    """The pictures by the `id_key` of their names."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give one that holds a first frame for each prompt, such as 0.png.")
    found = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in PICTURE_SUFFIXES and not path.name.strip().startswith("."):
            found[id_key(path.stem)].append(path)
    return dict(found)


def _read(path: Path, shape: type[T], expected: str) -> T:
    try:
        return TypeAdapter(shape).validate_json(read_text(path, MOST_BYTES))
    except ValidationError as error:
        raise UserError(f"{path.name} should be JSON that holds {expected}. {first_problem(error)}.") from None
