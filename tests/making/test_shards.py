import json
import signal
import subprocess
from dataclasses import replace

import pytest

from engine.errors import Cancelled, UserError
from engine.progress import Progress
from synth.exchange.importing import import_pairs
from synth.making.recipes import CollageRecipe
from synth.making.shards import make_shards
from synth.store import Store
from tests.store.drawn import DrawnRecipe, assert_same, drawn, python, wait_until


def shards(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.tar")}


def assert_holds(folder, indices):
    assert not import_pairs(Store(), folder.name, folder).failed
    for pair, index in zip(Store().dataset(folder.name).pairs(), indices, strict=True):
        assert_same(pair.load(), drawn(index))


JOB = """
import pathlib, sys
from synth.making.shards import make_shards
from tests.store.drawn import DrawnRecipe
make_shards(pathlib.Path(sys.argv[1], "out"), DrawnRecipe(pathlib.Path(sys.argv[1])), 7, 3, 1)
"""


def test_a_killed_job_resumes_and_a_larger_count_adds_to_it(tmp_path):
    recipe, folder = DrawnRecipe(tmp_path), tmp_path / "out"
    (tmp_path / "hang-4").touch()
    job = python(JOB, tmp_path)
    wait_until(lambda: any(tmp_path.glob("hanging-*")) and shards(folder))
    with pytest.raises(UserError, match="Another job"):
        make_shards(folder, recipe, 7)
    job.kill()
    assert job.wait() == -signal.SIGKILL and list(shards(folder)) == ["stills-000000.tar"]

    (tmp_path / "hang-4").unlink()
    resumed, grown = make_shards(folder, recipe, 7, workers=2), make_shards(folder, recipe, 10, workers=1)
    assert (resumed.added, resumed.known, grown.added, grown.known) == (4, 3, 4, 6)
    assert not any(path.is_dir() for path in folder.iterdir())
    assert_holds(folder, range(10))
    for other in ({"recipe": replace(recipe, series="other")}, {"recipe": recipe, "shard_size": 4}):
        with pytest.raises(UserError, match="another seed"):
            make_shards(folder, count=10, **other)


def test_a_smaller_count_does_not_finish_a_larger_job_that_was_stopped(tmp_path):
    recipe, folder = DrawnRecipe(tmp_path), tmp_path / "out"
    progress = Progress(lambda update: update.done == 1 and progress.cancel())
    with pytest.raises(Cancelled):
        make_shards(folder, recipe, 30, 2, workers=1, progress=progress)
    smaller, smallest = (make_shards(folder, recipe, count, workers=1) for count in (5, 1))
    assert (smaller.added + smaller.known, smallest.added) == (5, 0)
    make_shards(folder, recipe, 7, workers=1)
    assert_holds(folder, range(7))


def test_a_failed_pair_is_left_out_and_still_counted_next_time(tmp_path):
    (tmp_path / "raise-1").touch()
    first, again = (make_shards(tmp_path / "out", DrawnRecipe(tmp_path), 3, workers=1) for _ in range(2))
    assert (first.added, first.failed, again.known, again.failed) == (2, 1, 2, 1)
    assert_holds(tmp_path / "out", [0, 2])


CLUSTER = """
import functools, json, os, pathlib, sys, time
import psutil, ray, studio
from engine.errors import Cancelled
from engine.progress import Progress
from synth.making.cluster import connected, on_devices
from synth.making.recipes import CollageRecipe
from synth.making.shards import make_shards
from synth.materials.library import Library
from tests.store.drawn import DrawnRecipe

here = pathlib.Path(sys.argv[1])

def on_a_gpu(item):
    if item == 2 and not (here / "died").exists():
        (here / "died").touch()
        os._exit(1)
    (here / f"gpu-{os.environ['CUDA_VISIBLE_DEVICES']}").touch()
    while len(list(here.glob("gpu-*"))) < 2:
        time.sleep(0.02)
    return item * item

ray.init = functools.partial(ray.init, num_gpus=2)  # Ray only counts them
with connected("local", 2):
    batches = on_devices(ray, on_a_gpu, str, range(4), None, Progress())
    assert [pair for batch in batches for pair in batch] == [(0, "0"), (1, "1"), (2, "4"), (3, "9")]
    (here / "hang-4").touch()
    progress = Progress(lambda update: update.done == 1 and progress.cancel())
    try:
        make_shards(here / "ray", DrawnRecipe(here), 12, 3, ray_address="local", progress=progress)
    except Cancelled:
        (here / "hang-4").rename(here / "die-once-7")
    tally = make_shards(here / "ray", DrawnRecipe(here), 12, 3, ray_address="local")
    make_shards(here / "collages-ray", CollageRecipe.of(Library()), 2, 1, ray_address="local")
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    pids = {process.pid for process in processes}
    addresses = {link.laddr.ip for link in psutil.net_connections() if link.pid in pids}
    api_servers = [process.pid for process in processes[1:] if "dashboard.py" in " ".join(process.cmdline())]
print(json.dumps([tally.added, tally.known, tally.failed, sorted(addresses), api_servers]))
"""


def test_a_ray_cluster_survives_a_killed_worker_and_writes_the_same_shards(tmp_path, library, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # Ray keeps a token there
    (tmp_path / "engine.py").write_text("raise SystemExit")  # Ray puts the working folder first on its workers' path
    job = python(CLUSTER, tmp_path, cwd=tmp_path, stdout=subprocess.PIPE)
    added, known, failed, addresses, api_servers = json.loads(job.communicate(timeout=300)[0].splitlines()[-1])
    assert (added, known, failed) == (9, 3, 0)
    assert not (tmp_path / "die-once-7").exists()
    assert all((tmp_path / name).exists() for name in ("gpu-0", "gpu-1", "died"))
    assert addresses and set(addresses) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert not api_servers  # it is what reports usage, and asks the clouds' metadata addresses
    assert_holds(tmp_path / "ray", range(12))
    make_shards(tmp_path / "collages", CollageRecipe.of(library), 2, 1, workers=1)
    assert len(shards(tmp_path / "collages")) == 2
    assert shards(tmp_path / "collages") == shards(tmp_path / "collages-ray")
