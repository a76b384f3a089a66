"""The jobs, on the smallest inputs that have a middle."""

import json
import shutil
import socket
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from studio.cli import main
from tests.samples import CAT, COFFEE, coco_folder

INPUTS = Path("../inputs")  # from a bench's folder
SMALL_MODEL = {"model.heads": "2", "model.head_width": "16", "model.tokens": "16", "model.single_blocks": "1"}
SMALL_RUN = SMALL_MODEL | {"batch": "2", "frames": "2", "save_every": "2", "validation_examples": "2"}


@dataclass(frozen=True)
class Job:
    run: Callable[[], object]
    stage: str  # it is killed halfway through this
    work: str = ""  # the function that does one piece of it
    at_once: int = 1  # pieces that can be under way, and so are lost to a kill
    stocked: bool = True  # whether its workspace has materials and a dataset
    at_writes: bool = True  # whether it is also killed at its first and its last write


def dreamve(*arguments: object) -> None:
    sys.argv = ["dreamve", *map(str, arguments)]
    main()


def stock() -> None:
    """Fills the workspace that most jobs begin with, and the inputs."""
    from engine.media import Media, fit_within, read, resize, write
    from engine.progress import Progress
    from synth.exchange.exporting import export_pairs
    from synth.materials.intake import add_folder
    from synth.materials.library import Library
    from synth.store import Store
    from tests.compare.fakes import write_cases
    from tests.store.drawn import drawn

    INPUTS.mkdir()
    add_folder(Library(), INPUTS / "drawn", coco_folder(INPUTS / "drawn", 3), Progress())
    dataset = Store().create("given")
    for index in range(24):
        dataset.add(drawn(index))
    export_pairs(dataset, INPUTS / "pairs", everything=True)
    shutil.make_archive(str(INPUTS / "zipped" / "pairs"), "zip", INPUTS / "pairs")
    rows = []
    for path, thing in ((CAT, "cat"), (COFFEE, "cup")):
        photo = read(path)
        write(Media.of([resize(photo.first(), fit_within(photo.size, 256))]), INPUTS / "photos" / path.name)
        for colour in ("blue", "green"):
            rows += [
                {"id": thing + colour, "source": f"photos/{path.name}", "instruction": f"make the {thing} {colour}"}
            ]
    (INPUTS / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    write_cases(INPUTS / "compared", 4, **{f"c{n}": {"instruction": "make the background blue"} for n in range(4)})


def on_the_page(task: str, upload: tuple[str, str] | None = None, **arguments: object) -> None:
    """Starts a studio and the job in it; or, if an earlier studio was killed, presses Resume."""
    from studio.page.background import BACKGROUND
    from studio.page.background.tasks import TASKS
    from studio.page.server import running

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with running("127.0.0.1", port):
        if earlier := BACKGROUND.of_tab(TASKS[task].tab):
            assert earlier[0]["state"] in ("interrupted", "done"), earlier
            job = BACKGROUND.resume(earlier[0]["id"])
        else:
            given = TASKS[task].model_validate(arguments)
            job = BACKGROUND.start(given, lambda own: upload and shutil.copytree(INPUTS / upload[0], own / upload[1]))
        while job["progress"]:
            time.sleep(0.1)
            job = BACKGROUND.describe(job["id"])
        assert job["state"] == "done", job


def command(line: str) -> Callable[[], None]:
    return partial(dreamve, *line.format(INPUTS).split())


def page(task: str, upload: tuple[str, str] | None = None, **arguments: object) -> Callable[[], None]:
    return partial(on_the_page, task, upload, **arguments)


_SETTINGS = " ".join(f"--set {key}={value}" for key, value in SMALL_RUN.items())
_TRAIN = command(f"train compact --run mine --steps 6 --set validate_every=4 {_SETTINGS}")
_COMPARE = command("compare {}/cases.jsonl --editor dreamve --metric ms_ssim -o out")
_STEP, _EDIT = "train.optimiser:Optimiser.step", "eval.compare.methods:run_editor"
_RENDER, _TAKE = "synth.generate.rendering:Renderer.render", "synth.store.adding:_insert"
_SCORE, _ANIMATE = "synth.scoring:score_results", "engine.animation.animator:Animator.animate"
_ADD, _MASK = "synth.materials.intake:read_excerpt", "synth.exchange.importing:_mask"

JOBS = {
    "materials add": Job(command("materials add {}/photos"), "Adding", _ADD, stocked=False),
    "materials discover": Job(command("materials discover"), "Looking", "synth.materials.discovering:_search"),
    "materials describe": Job(command("materials describe"), "Describing", "synth.materials.describing:describe_scene"),
    "synth collage": Job(command("synth collage made --count 50 --workers 1"), "Making", _TAKE, 24, at_writes=False),
    "synth shards": Job(command("synth shards out --count 8 --shard-size 2 --workers 1"), "Making"),
    "synth generate": Job(command("synth generate made --count 6 --edits 2 --steps 2"), "Making", _RENDER),
    "pairs import": Job(command("pairs import made {}/pairs"), "Importing", _MASK, 16),
    "pairs export": Job(command("pairs export given out --all"), "Exporting"),
    "pairs score": Job(command("pairs score given --metric psnr_outside"), "Scoring", _SCORE),
    "edit --cases": Job(command("edit --cases {}/cases.jsonl --editor dreamve -o out"), "Editing", "studio.api:edit"),
    "train": Job(_TRAIN, "Training", _STEP, 2),
    "train, validating": Job(_TRAIN, "Validating", _STEP, 0, at_writes=False),
    "compare": Job(_COMPARE, "Editing with dreamve", _EDIT),
    "compare, scoring": Job(_COMPARE, "Scoring", _EDIT, 0, at_writes=False),
    "compare-modes": Job(
        command("compare-modes drawn --limit 1 --steps 2 --clip-seeds 0 --mode partial --mode full -o out"),
        "Animating (full)",
        _ANIMATE,
    ),
    "page: add materials": Job(
        page("AddMaterials", ("photos", "upload"), label="photos"), "Adding", _ADD, stocked=False, at_writes=False
    ),
    "page: collages": Job(page("MakePairs", dataset="made", count=60), "Making", _TAKE, 48, at_writes=False),
    "page: generate": Job(
        page("GeneratePairs", dataset="made", count=4, choice={"generator": "compact", "edits": 2, "steps": 2}),
        *("Making", _RENDER),
        at_writes=False,
    ),
    "page: import": Job(page("ImportPairs", ("zipped", "upload"), dataset="made"), "Importing", _MASK, 16),
    "page: export": Job(page("ExportPairs", dataset="given", everything=True), "Packing", at_writes=False),
    "page: compare": Job(
        page(
            "Compare", ("compared", "inputs/cases"), origin="files", label="x", file="cases.jsonl", editors=["dreamve"]
        ),
        *("Editing with dreamve", _EDIT),
        at_writes=False,
    ),
    "page: train": Job(
        page("Train", name="mine", choices={"recipe": "compact", "steps": 40, "settings": SMALL_RUN}),
        "Training",
        at_writes=False,
    ),
}
