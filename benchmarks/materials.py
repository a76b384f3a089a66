"""Adds COCO photos to a scratch library with their masks and without, and compares what the models kept."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from engine.geometry import mask_iou
from engine.media import Mask, evenly_spaced
from engine.progress import Progress
from synth.materials.intake import add_files, add_folder
from synth.materials.library import Library, StoredObject


def placed(library: Library, stored: StoredObject) -> Mask:
    mask = np.zeros(library.photo(stored.photo).size[::-1], np.uint8)
    mask[stored.box.window] = library.alpha(stored.id)
    return mask


def main(folder: Path, coco: Path, count: int, scratch: Path) -> None:
    truth, found = Library(scratch / "truth"), Library(scratch / "found")
    start = time.process_time()
    summary = add_folder(truth, folder, coco, Progress()).summary
    print(f"With masks, {time.process_time() - start:.1f} s of CPU: {summary}")
    photos, annotated = truth.photos(), truth.objects()
    files = [folder / photos[index].file_name for index in evenly_spaced(len(photos), count)]
    start = time.process_time()
    intake = add_files(found, files, Progress())
    print(f"Without, {(time.process_time() - start) / max(intake.photos, 1):.1f} s of CPU a photo: {intake.summary}")

    twins, names = {photo.digest: photo.id for photo in photos}, {stored.name for stored in annotated}
    overlaps = []
    for stored in found.objects():
        if stored.name not in names:
            print(f"  beyond COCO's classes: {stored.caption}")
            continue
        twin = twins[found.photo(stored.photo).digest]
        namesakes = [other for other in annotated if other.photo == twin and other.name == stored.name]
        overlaps.append(max((mask_iou(placed(found, stored), placed(truth, other)) for other in namesakes), default=0))
        print(f"  IoU {overlaps[-1]:.2f}: {stored.caption}")
    matched = sum(overlap >= 0.5 for overlap in overlaps)
    print(f"{matched} of {len(overlaps)} match a mask of their name (IoU 0.5); median IoU {np.median(overlaps):.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("coco", type=Path)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--keep", type=Path, help="A folder for the libraries, to look at them or to resume.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(options.folder, options.coco, options.count, options.keep or Path(scratch))
