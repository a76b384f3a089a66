"""A folder whose files have the names of our packages."""

import subprocess
import textwrap

import pytest

from engine.media import Media, read, write
from tests.samples import texture
from tests.store.drawn import python


@pytest.fixture
def run(tmp_path):
    """Runs code with the folder first on the path, and gives its output and the user's modules that were run."""
    (tmp_path / "assets").mkdir()
    for file in ("train.py", "eval.py", "engine.py", "synth.py", "assets/__init__.py"):
        (tmp_path / file).write_text("open(f'{__name__}.ran', 'w').close()\nMINE = 1\n")

    def run(code):
        process = python(textwrap.dedent(code), cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return process.communicate(timeout=120)[0], {path.stem for path in tmp_path.glob("*.ran")}

    return run


def test_a_script_edits_and_keeps_its_own_train(run, tmp_path):
    write(Media.of([texture(16, 12)]), tmp_path / "in.png")
    output, ran = run("""
        from studio.api import edit
        edit("in.png", "keep it", "unchanged").save("out.png")
        import engine, train
        print("mine is", train.MINE)
        try:
            import studio.cli
        except ImportError as error:
            print(error)
        engine.MINE
    """)
    assert read(tmp_path / "out.png").size == (16, 12) and "mine is 1" in output
    assert all(f"both that and yours ({tmp_path / file})" in output for file in ("train.py", "engine.py"))
    assert ran == {"train"}


def test_the_command_and_its_processes_never_run_the_users_files(run, tmp_path):
    (tmp_path / "job.py").write_text("def report():\n    import eval.cases, train.spelling\n    print('ours')\n")
    output, ran = run("""
        import studio.cli, job
        from engine.progress import Progress
        from studio.page.processes import start_process
        from synth.making.workers import on_workers
        job.report()
        print(start_process(job.report).stdout.read(), end="", flush=True)
        list(on_workers(exec, ["import job; job.report(); import sys; sys.stdout.flush()"], 1, Progress()))
    """)
    assert (output.split(), ran) == (["ours"] * 3, set())
