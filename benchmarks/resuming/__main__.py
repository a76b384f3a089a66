"""Kill each kind of job with SIGKILL, run it again, and compare all that it leaves with an unbroken run.

    python -m benchmarks.resuming [JOB...]

A job is killed halfway, then at its first write and at its last, and then left to finish. For the page's jobs, it is
the studio that is killed. Exits 1 if anything differs, is done again needlessly, or outlives its job. Needs `fork`.
"""

import gc
import os
import shutil
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.resuming.contents import contents
from benchmarks.resuming.jobs import JOBS, Job, stock
from benchmarks.resuming.killing import Bench, before_renaming, halfway
from engine.files import temporary_folder

# Not the page's own modules, whose threads a fork would lose.
SLOW_IMPORTS = "gradio train.loop eval.compare.running synth.generate.rendering synth.materials.unlabelled"


def check(name: str, job: Job, root: Path) -> bool:
    def fresh(kept_as: str) -> Bench:
        """Always at the same path, which some records hold."""
        folder = root / "bench"
        for path in root.glob("bench*"):
            path.rename(root / f"{name} {kept_as}{path.suffix}")
        if job.stocked:
            shutil.copytree(root / "stock" / "home", folder / "home")
        return Bench(folder)

    whole = fresh("before")
    whole.run(job.run, job.work)
    expected, needed, last = contents(whole.folder), whole.calls, whole.last_renamed
    broken = fresh("whole")
    moments = [halfway(job.stage), *([before_renaming(), before_renaming(last)] if job.at_writes and last else [])]
    kills = 0
    for moment in moments:
        if not broken.run(job.run, job.work, moment):
            break
        kills += 1
    else:
        broken.run(job.run, job.work)
    found = contents(broken.folder)
    faults = [f"{key} differs" for key in sorted(expected.keys() & found.keys()) if expected[key] != found[key]]
    faults += [f"{key} is lost" for key in sorted(expected.keys() - found.keys())]
    faults += [f"{key} is left" for key in sorted(found.keys() - expected.keys())]
    faults += [f"{orphan} lives on" for orphan in broken.orphans]
    faults += ["it was never killed"] * (not kills) + ["no work was seen"] * bool(job.work and not needed)
    faults += ["finished work was done again"] * (broken.calls > needed + kills * job.at_once)
    work = f"{broken.calls} for {needed}" if job.work else "-"
    print(f"{name:22}{kills:6}{work:>14}{len(expected):10}  {'; '.join(faults[:6]) or 'the same'}", flush=True)
    return not faults


def main(names: list[str]) -> bool:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    import_module("torch").set_num_threads(1)  # a fork loses OpenMP's threads too
    for module in SLOW_IMPORTS.split():
        import_module(module)
    gc.freeze()
    with temporary_folder() as root:
        Bench(root / "stock").run(stock)
        print(f"{'Job':22}{'Kills':>6}{'Pieces done':>14}{'Compared':>10}  Result")
        return all([check(name, JOBS[name], root) for name in names or JOBS])  # noqa: C419 (none may be skipped)


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
