"""How often the compact generator draws what it is asked for, and how long it takes.

python -m benchmarks.generator [--count N] [--setting STEPS:GUIDANCE ...] [--checkpoint FILE] [--sheet FILE]

The readers are checked first: on rendered scenes they should accept the true caption, and no edit of it.
"""

import argparse
import time
from dataclasses import astuple, fields, replace
from pathlib import Path

import cv2
import numpy as np

from engine.diffusion.bases import BASES, COMPACT
from engine.diffusion.generators.compact import SHIPPED, CompactGenerator
from engine.media import Media, write
from synth import world

ZOOM = 2
SHEET_FRAMES = slice(0, None, 4)


def check_readers(scenes: list[world.Scene]) -> None:
    true, wrong = [], []
    for seed, scene in enumerate(scenes):
        clip = Media.of([cv2.GaussianBlur(frame, (0, 0), 1.2) for frame in world.render(scene).frames()])
        true.append(bool(world.shows(clip, scene)))
        wrong += [bool(world.shows(clip, edit.target)) for edit in world.random_edits(scene, seed)]
    print(f"Blurred renderings: {sum(true)}/{len(true)} true captions accepted, {sum(wrong)}/{len(wrong)} wrong ones.")


def measure(generator: CompactGenerator, scenes: list[world.Scene], frames: int) -> list[Media]:
    """One at a time, as the studio does."""
    size = world.SIDE, world.SIDE
    generator.generate([scenes[0].caption], 0, size, frames)
    start = time.process_time()
    clips = [generator.generate([scene.caption], seed, size, frames)[0] for seed, scene in enumerate(scenes)]
    seconds = (time.process_time() - start) / len(scenes)
    parts = np.array([astuple(world.shows(clip, scene)) for clip, scene in zip(clips, scenes, strict=True)])
    shares = " | ".join(f"{share:.1%}" for share in [parts.all(1).mean(), *parts.mean(0)])
    pan = f"{np.median([np.hypot(*world.pan_of(clip).mean(0)) for clip in clips]):.2f}" if frames > 1 else ""
    print(f"| {frames} | {generator.base.steps} | {generator.base.guidance:g} | {shares} | {pan} | {seconds:.3f} |")
    return clips


def sheet(clips: list[Media], scenes: list[world.Scene]) -> Media:
    """The first six clips that show their caption, then the first two that do not."""
    shown = [bool(world.shows(clip, scene)) for clip, scene in zip(clips, scenes, strict=True)]
    chosen = [*np.flatnonzero(shown)[:6], *np.flatnonzero(np.logical_not(shown))[:2]]
    strips = []
    for index in chosen:
        strip = np.hstack(list(clips[index].frames())[SHEET_FRAMES]).repeat(ZOOM, 0).repeat(ZOOM, 1)
        label = np.full((24, strip.shape[1], 3), 255, np.uint8)
        text, ink = (
            (scenes[index].caption, (0, 0, 0)) if shown[index] else (f"WRONG: {scenes[index].caption}", (200, 0, 0))
        )
        cv2.putText(label, text, (4, 18), ink, cv2.FontFace("sans"), 10)
        strips.append(np.vstack([label, strip]))
    strips += [np.full_like(strips[0], 255)] * (len(strips) % 2)
    gutter = np.full((len(strips[0]), 12, 3), 255, np.uint8)
    return Media.of([np.vstack([np.hstack([a, gutter, b]) for a, b in zip(strips[::2], strips[1::2], strict=True)])])


def main() -> None:
    base = BASES[COMPACT]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--setting", nargs="+", default=[f"{base.steps}:{base.guidance}"])
    parser.add_argument("--checkpoint", type=Path, default=SHIPPED)
    parser.add_argument("--sheet", type=Path, help="a picture of clips made with the first setting")
    options = parser.parse_args()

    scenes = [world.random_scene(seed) for seed in range(options.count)]
    stills = [world.random_scene(seed, still=True) for seed in range(options.count)]
    check_readers(scenes)
    parts = " | ".join(field.name for field in fields(world.Agreement))
    print(f"| frames | steps | guidance | all | {parts} | median pan | CPU seconds |")
    for number, setting in enumerate(options.setting):
        steps, guidance = setting.split(":")
        generator = CompactGenerator(replace(base, steps=int(steps), guidance=float(guidance)), options.checkpoint)
        clips = measure(generator, scenes, world.FRAMES)
        measure(generator, stills, 1)
        if options.sheet and number == 0:
            write(sheet(clips, scenes), options.sheet)


if __name__ == "__main__":
    main()
