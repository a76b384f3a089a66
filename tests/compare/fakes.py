"""Small editors and cases for comparisons."""

import json

import numpy as np
from PIL import Image

from engine.editors.base import Provenance, Result, lazily
from engine.editors.registry import find_editor
from engine.errors import Refusal
from engine.progress import Progress
from eval.cases import read_cases
from eval.compare.methods import EditorMethod
from eval.compare.running import Plan, run_comparison
from tests.samples import texture

METRICS = ["psnr_outside", "target_distance"]
SIZE = 64, 48


def brightened(frame, amount, columns=SIZE[0] // 2):
    frame = frame.copy()
    frame[:, :columns] = np.clip(frame[:, :columns].astype(int) + amount, 0, 255)
    return frame


class Brightener:
    """Brightens the first columns. `quirks` maps an instruction to a function of the request, which may raise."""

    def __init__(self, name, amount, columns=SIZE[0] // 2):
        self.name, self.amount, self.columns = name, amount, columns
        self.instructions, self.quirks = [], {}

    def edit(self, request, progress):
        self.instructions.append(request.instruction)
        self.quirks.get(request.instruction, lambda request: None)(request)

        def draw():
            for frame in request.media.frames():
                yield brightened(frame, self.amount, self.columns), np.full(frame.shape[:2], 255, np.uint8)

        return Result(*lazily(request.media, draw), Provenance(self.name))


def refuse(request):
    raise Refusal("There is no <b>unicorn</b>.")


def crash(request):
    raise RuntimeError("a bug")


def install(monkeypatch):
    """`layers` then makes the true target, and `auto` too little of it, over the whole picture."""
    editors = {"layers": Brightener("layers", 30), "auto": Brightener("auto", 10, SIZE[0])}
    monkeypatch.setattr("engine.editors.pinning.find_editor", lambda name: editors.get(name) or find_editor(name))
    return editors


def write_cases(folder, count=6, **changes):
    """Each of `changes` holds other fields for the case of that id."""
    folder.mkdir(exist_ok=True)
    Image.fromarray(brightened(np.zeros(SIZE[::-1], np.uint8), 255)).save(folder / "mask.png")
    rows = []
    for number in range(count):
        source = texture(*SIZE, number)
        Image.fromarray(source).save(folder / f"{number}.png")
        Image.fromarray(brightened(source, 30)).save(folder / f"{number}-true.png")
        row = {"id": f"c{number}", "source": f"{number}.png", "instruction": f"edit {number}", "mask": "mask.png"}
        row |= {"kind": "odd" if number % 2 else "even", "target": f"{number}-true.png"}
        rows.append(json.dumps(row | changes.get(row["id"], {})))
    (folder / "cases.jsonl").write_text("\n".join(rows))
    return folder / "cases.jsonl"


def compare(cases, *methods, progress=None, title="cases", seed=0, metrics=METRICS):
    methods = [EditorMethod(method) if isinstance(method, str) else method for method in methods]
    return run_comparison(Plan(title, read_cases(cases), methods, seed, metrics), progress or Progress())
