"""The files and the workspace that commands.py works on, at each scale."""

import json
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from random import Random

import cv2
import numpy as np

from benchmarks.commands import dreamve
from benchmarks.commands_meter import SCALES, enter
from benchmarks.insights import fill
from engine.media import Frame, Media, read, resize, write
from studio.page.animate.examples import EXAMPLES
from synth.store import Decision, Store, Verdict
from train.choices import Choices, load_recipe
from train.run import Record, Row, Run

PIXELS = 300_000


def prepare(folder: Path, root: Path) -> None:
    files = sorted(path for path in folder.iterdir() if path.suffix.lower() in (".jpg", ".jpeg"))
    first, *others = (
        of_area(read(file).first(), PIXELS) for file in Random(0).sample(files, min(len(files), 40 * SCALES[-1]))
    )
    photos = cycle(others or [first])
    for scale in SCALES:
        (root / str(scale) / "photos").mkdir(parents=True)
        enter(root, scale)
        write_media(first, scale)
        write_photos(islice(photos, 40 * scale), cases=scale)
        fill_workspace(scale)


def of_area(frame: Frame, pixels: int) -> Frame:
    height, width = frame.shape[:2]
    factor = (pixels / (width * height)) ** 0.5
    return resize(frame, (round(width * factor / 2) * 2, round(height * factor / 2) * 2))


def write_media(photo: Frame, scale: int) -> None:
    enlarged = of_area(photo, PIXELS * scale)
    write(Media.of([enlarged]), Path("photo.jpg"))
    write(Media.of([cv2.add(enlarged, (0, 0, 60, 0))]), Path("tinted.jpg"))
    write_masks(Path("photo.json"), {"photo.jpg": enlarged.shape[1::-1]})
    write(Media.of([photo[:, 2 * left :][:, : photo.shape[1] - 40] for left in range(2 * scale)], 24), Path("clip.mp4"))
    write(EXAMPLES["circle"].load(), Path("shapes.png"))


def write_photos(photos: Iterator[Frame], cases: int) -> None:
    sizes = {}
    for number, photo in enumerate(photos):
        unique = np.roll(photo, number // 20, axis=0)  # the library keeps a file once
        sizes[write(Media.of([unique]), Path(f"photos/{number}.jpg")).name] = photo.shape[1::-1]
    write_masks(Path("photos.json"), sizes)
    rows = ({"id": n, "source": f"photos/{n}.jpg", "instruction": "make the background white"} for n in range(cases))
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")


def write_masks(file: Path, sizes: dict[str, tuple[int, int]]) -> None:
    """A COCO file with an ellipse on each photo, which costs as much as a true outline."""
    names = ["dog", "car", "cup", "chair", "bird"]
    images = [{"id": name, "file_name": name, "width": w, "height": h} for name, (w, h) in sizes.items()]
    outlines = [cv2.ellipse2Poly((w // 2, h // 2), (w // 6, h // 5), 0, 0, 360, 10) for w, h in sizes.values()]
    annotations = [
        {"image_id": photo, "category_id": name, "segmentation": [outline.ravel().tolist()]}
        for photo, outline, name in zip(sizes, outlines, cycle(names), strict=False)
    ]
    categories = [{"id": name, "name": name} for name in names]
    file.write_text(json.dumps({"images": images, "annotations": annotations, "categories": categories}), "utf-8")


def fill_workspace(scale: int) -> None:
    fill(Store(), 10_000 * scale, reviewed=1000 * scale)
    dreamve("materials add photos --coco photos.json")
    dreamve(f"synth collage real --count {20 * scale} --kinds recolour,remove,mask --workers 1")
    real = Store().dataset("real")
    real.record((pair.id, Verdict(annotator="ann", decision=Decision.ACCEPT)) for pair in list(real.pairs())[5:])
    dreamve(f"compare real --editor unchanged --metric target_distance --limit {5 * scale} --pictures 1 -o earlier")
    for number in range(5 * scale):
        write_run(Run(f"run-{number}"), steps=1 if number else 10_000 * scale)


def write_run(run: Run, steps: int) -> None:
    """A record and a log, without weights."""
    choices = Choices(recipe="finetune", steps=steps, datasets=["real"])
    run.write(Record(choices=choices, recipe=load_recipe(choices), saved_step=steps))
    for step in range(1, steps + 1):
        losses = {"pixels": step**-0.5, "gate": step**-0.3}
        run.append(Row(step=step, stage="own pairs", rate=1e-4, losses=losses, gradient_norm=1, seconds=1, waited=0))
