"""`/edit`: what it takes and gives, and the step of the Edit tab that it comes down to."""

import asyncio
from typing import Any, NamedTuple

import gradio as gr
from gradio.components.api_component import Api
from pydantic import ValidationError

from engine.editors.registry import DEFAULT
from engine.errors import UserError
from studio.page.api.tickets import Tickets
from studio.page.edit.step import Order, submit_step
from studio.page.jobs import Job, Json
from studio.page.media_routes import open_file
from studio.page.visits import Visit


class Arguments(NamedTuple):
    """As they were sent, unchecked."""

    source: Any = None
    instruction: Any = None
    editor: Any = DEFAULT
    seed: Any = 0
    reference: Any = None


def declare() -> None:
    """Within a `gr.Blocks`, tell clients of the endpoint."""

    def edit(source: Any, instruction: str, editor: str, seed: int, reference: Any = None) -> None:
        """Edit a photo or a clip by instruction."""
        raise AssertionError("Gradio only reads this signature: the gate keeps calls from its queue.")

    def value(label: str, schema: Json, about: str, default: object = None) -> Api:
        return Api(default, schema | {"description": about, "additional_description": about}, label)

    file, text = gr.FileData.model_json_schema(), {"type": "string"}
    inputs = [
        value("source", file, "A photo or a clip, as handle_file(path)"),
        value("instruction", text, 'Such as "make the dog blue"'),
        value("editor", text, "`dreamve doctor` lists the editors", DEFAULT),
        value("seed", {"type": "integer"}, "Another seed varies what is left to chance", 0),
        value("reference", file, "A picture of the object or background to use, as handle_file(path)"),
    ]
    outputs = [
        value("result", file, "PNG for a photo; MP4 for a clip, or WebM if it was made transparent"),
        value("report", {"type": "object", "additionalProperties": True}, "understood, chosen, editor, seed, seconds"),
    ]
    gr.on([], edit, inputs, outputs, api_name="edit")


async def begin_edit(arguments: Arguments, tickets: Tickets, visit: Visit) -> tuple[Order, Job]:
    """The files are opened first, so that a bad one does not wait in the queue."""
    files = {"source": arguments.source} | ({} if arguments.reference is None else {"reference": arguments.reference})
    paths = {name: tickets.redeem(_ticket(file), visit) for name, file in files.items()}
    for name, path in paths.items():
        if path is None:
            raise UserError(
                f"Give the {name} as handle_file(PATH), with a file on your own machine. The studio takes no URL or "
                "path of its own, and an upload serves one call."
            )
        files[name] = (await asyncio.to_thread(open_file, visit, path, path.parent, path.name))["id"]
    try:
        order = Order(**arguments._asdict() | files)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UserError(f"{problem['loc'][0]}: {problem['msg']}.") from None
    job = submit_step(visit, order)
    if job.ahead:
        visit.read.cache_clear()  # or a long queue would hold all its pictures decoded
    return order, job


def outputs_of(order: Order, step: Json, tickets: Tickets, visit: Visit) -> list[Json]:
    saved = visit.item(step["media"]["id"]).download
    assert saved
    file = gr.FileData(path=tickets.issue(saved), orig_name=saved.name)
    report = {key: step[key] for key in ("understood", "chosen", "editor", "seconds")} | {"seed": order.seed}
    return [file.model_dump(), report]


def _ticket(file: Any) -> str:
    return str(file.get("path")) if isinstance(file, dict) else ""
