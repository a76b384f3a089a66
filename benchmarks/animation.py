"""What a goal adds to sampling, and how the rest of Animate grows with the picture.

python -m benchmarks.animation [--generator NAME] [--rounds N] [--steps N] [--frames N] [--side N]

The modes take turns, so that a busy moment does not fall on one of them.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import torch

from engine.animation import projection
from engine.animation.animator import Animator
from engine.animation.modes import FREE, FULL, PARTIAL
from engine.animation.sampling import Sampling
from engine.diffusion.generators.base import open_generator
from engine.media import Media, resize
from engine.progress import Progress
from studio import animation
from synth import world

PROMPT = "the red circle turns blue"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generator", default="compact")
    parser.add_argument("--rounds", type=int, default=11)
    for option in ("--steps", "--frames", "--side"):
        parser.add_argument(option, type=int)
    options = parser.parse_args()
    generator, sampling = open_generator(options.generator), Sampling(options.steps, None, options.frames, options.side)
    picture = world.frame_of(world.parse("a red circle at the top and a green square", 3))
    goal = animation.make_goal(Media.of([picture]), PROMPT)
    caption = animation.caption_for(goal, generator.base)
    animator = Animator(generator, [goal], [caption], sampling, Progress())

    work = {mode.name: partial(animator.latents, mode, [0]) for mode in (FREE, PARTIAL, FULL)}
    # Endpoint-free goes through the projection too, with a weight of 0, so its own cost is timed apart.
    noise = generator.noise(0, animator.animate(FREE, [0])[0].canvas.size, animator.frames)
    alone = projection.with_token_timesteps(lambda noisy, _: noisy, noise, noise[:, :1])
    work["the projection alone"] = lambda: [alone(noise, noise.new_ones(())) for _ in range(animator.steps)]
    work["encoding a goal"] = partial(Animator, generator, [goal], [caption], sampling, Progress())
    rounds = [{name: seconds(job) for name, job in work.items()} for _ in range(options.rounds)]
    for name in work:
        ratio = median(times[name] / times[FREE.name] for times in rounds)
        print(f"{name:22}{median(times[name] for times in rounds):8.3f} s  {ratio:.3f} × endpoint-free")

    for size in ((640, 480), (2000, 1500), (6400, 4800)):
        large = Media.of([resize(picture, size)])
        drawing = seconds(partial(animation.make_goal, large, PROMPT))
        goal = animation.make_goal(large, PROMPT)
        difference = seconds(partial(animation.make_goal, large, PROMPT, endpoint=Media.of([goal.endpoint])))
        with TemporaryDirectory() as folder:
            clip = animation.animate(
                goal, generator=options.generator, sampling=Sampling(1, 1, options.frames, options.side)
            )
            writing = seconds(partial(clip.save, Path(folder) / "clip.mp4"))
        print(
            f"{size[0]}×{size[1]}: goal {drawing:.2f} s, from an endpoint {difference:.2f} s, writing {writing:.2f} s"
        )


if __name__ == "__main__":
    main()
