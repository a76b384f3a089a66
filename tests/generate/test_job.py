import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from spandrel.architectures.Compact import Compact

from engine.diffusion.bases import HUNYUAN_LICENCE
from engine.errors import Cancelled, UserError
from engine.media import Media
from engine.models import loader
from engine.progress import Progress
from synth.collage.sizes import CLIP_LENGTHS, CLIP_SIZES, STILL_SIZES
from synth.generate import rendering, spreading
from synth.generate.job import generate_dataset
from synth.generate.plan import Plan
from synth.generate.upscaling import Upscaler
from synth.store import Store
from tests.cli import test_commands
from tests.samples import texture
from tests.store.drawn import assert_tidy, pixels

dreamve = test_commands.dreamve  # the fixture
CAPTIONS = ["a dog on a beach", "a van"]
QUICK = {"kinds": ["add", "colour", "weather"], "steps": 1, "size": (32, 32)}


def digests(name):
    return sorted(pair.digest for pair in Store().dataset(name).pairs())


def nearest_neighbour(scale):
    """With no weights, this architecture is its skip connection."""
    return {
        key: torch.zeros_like(value)
        for key, value in Compact(num_feat=4, num_conv=1, upscale=scale).state_dict().items()
    }


def test_the_command_makes_clips_of_the_drawn_world_on_a_cpu(dreamve):
    status, said, note = dreamve("synth", "generate", "demo", "--count", 4)
    assert status == 0 and said.startswith("Made 4 pairs in demo") and "only coloured shapes" in note
    pairs = list(Store().dataset("demo").pairs())
    assert {(pair.size, pair.frames, pair.description.origin.generator) for pair in pairs} == {
        ((64, 64), 17, "compact")
    }
    assert len({pair.files.source.read_bytes() for pair in pairs}) == 1
    assert {pair.status for pair in pairs} <= {"pending", "rejected"}
    assert any(pair.status == "pending" and pixels(pair.load().mask).any() for pair in pairs)
    assert "Made 0 pairs in demo; 4 already there" in dreamve("synth", "generate", "demo", "--count", 4)[1]
    assert dreamve("synth", "filter", "demo", "--min-ms-ssim", 1)[1] == "The filter keeps 0 of 4 (4 too different).\n"
    assert json.loads(dreamve("pairs", "stats", "demo", "--json")[1])["reasons"] == {"too different": 4}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--generator", "sora"], "no generator"),
        (["--generator", "shuttle", "--clips"], "only stills"),
        (["--generator", "wan"], "needs captions"),
        (["--generator", "wan-14b", "--captions", "list.txt"], "80 GB"),
        (["--size", "512x512"], "draws only"),
        (["--size", "large"], "not a size"),
        (["--stills", "--kinds", "action"], "cannot make 'action' stills"),
        (["--min-ms-ssim", "80"], "ms_ssim"),
        (["--upscaler", "photo.png"], "cannot serve as the upscaler"),
    ],
)
def test_a_bad_order_gets_one_line_and_makes_nothing(dreamve, tmp_path, options, cause):
    (tmp_path / "list.txt").write_text(CAPTIONS[0])
    status, _, complaint = dreamve("synth", "generate", "demo", "--count", 1, *options)
    assert status == 1 and cause in complaint.splitlines()[-1]
    assert Store().datasets() == []


def test_a_job_that_fails_and_stops_resumes_to_the_same_pairs(chat, tiny_generator, monkeypatch):
    plan = Plan.of(CAPTIONS, generator=str(tiny_generator("flux")), **QUICK)
    whole = generate_dataset(Store(), "whole", plan, 8)
    assert whole.made.added == 8 and "not asked" in whole.filtered.note

    def with_a_fault(*arguments):
        latents = sample(*arguments)
        latents[2] = torch.nan
        return latents

    sample = rendering.sample_mixed
    with monkeypatch.context() as patch:
        patch.setattr(rendering, "sample_mixed", with_a_fault)
        tally = generate_dataset(Store(), "parts", plan, 3).made
    assert (tally.added, tally.problems) == (2, ["Pair 1: The generator gave numbers that are not finite."])
    progress = Progress(lambda update: update.stage == "Making pairs" and update.done > 1 and progress.cancel())
    with pytest.raises(Cancelled):
        generate_dataset(Store(), "parts", plan, 8, progress=progress)
    resumed = generate_dataset(Store(), "parts", plan, 8).made
    assert (resumed.added, resumed.known) == (2, 6)
    assert digests("parts") == digests("whole")
    assert_tidy(Store())


def test_one_large_model_is_loaded_at_a_time_and_each_once(chat, tiny_generator, monkeypatch):
    monkeypatch.setattr("engine.diffusion.generators.pretrained.Pretrained._require_memory", lambda *_: None)
    monkeypatch.setattr("engine.models.memory.free_ram", lambda: 0)
    monkeypatch.setattr("engine.models.memory.free_gpu", lambda device: None)
    loader.free_large()
    loads = []
    progress = Progress(lambda update: "Loading" in update.stage and loads.append((update.stage, len(loader._large))))
    plan = Plan.of(CAPTIONS, generator=str(tiny_generator("flux")), **QUICK)
    generate_dataset(Store(), "set", plan, 4, progress=progress)
    assert [(stage.split()[2], others) for stage, others in loads] == [("text", 0), ("transformer", 0)]


def test_clips_are_upscaled_and_carry_their_generators_licence(chat, tiny_generator, tmp_path):
    save_file(nearest_neighbour(2), tmp_path / "twice.safetensors")
    folder = tiny_generator("hunyuan")
    plan = Plan.of(CAPTIONS, tmp_path / "twice.safetensors", generator=str(folder), frames=6, **QUICK)
    generate_dataset(Store(), "set", plan, 1)
    [pair] = Store().dataset("set").pairs()
    origin = pair.description.origin
    assert (pair.size, pair.frames, origin.generator, origin.licence) == ((64, 64), 6, folder.name, HUNYUAN_LICENCE)
    assert (origin.settings["upscaler"], origin.settings["writer"]) == ("twice.safetensors", "pen")
    assert str(tmp_path.parent) not in pair.description.model_dump_json()


@pytest.mark.parametrize(("name", "layers", "sizes"), [("wan", 2, CLIP_SIZES), ("flux", 18, STILL_SIZES)])
def test_the_defaults_are_the_papers(chat, tiny_generator, monkeypatch, name, layers, sizes):
    asked = []
    monkeypatch.setattr(
        "engine.diffusion.generators.base.Generator.noise", lambda *call: asked.append(call[2:]) or 1 / 0
    )
    plan = Plan.of(CAPTIONS, generator=str(tiny_generator(name)), kinds=["add"])
    with pytest.raises(UserError, match="No pair could be made"):
        generate_dataset(Store(), "set", plan, 5)
    assert plan.sampling.layers == layers and len(set(asked)) > 1
    assert all(size in sizes and frames in (CLIP_LENGTHS if name == "wan" else [1]) for size, frames in asked)


def test_other_weights_under_a_generators_name_are_another_series_of_unknown_licence(chat, tiny_generator, workspace):
    stock = Plan.of(CAPTIONS, generator="shuttle", **QUICK)
    with (workspace / "settings.toml").open("a") as settings:
        settings.write(f'[generators]\nshuttle = "{tiny_generator("flux")}"\n')
    plan = Plan.of(CAPTIONS, generator="shuttle", **QUICK)
    generate_dataset(Store(), "set", plan, 1)
    origin = next(Store().dataset("set").pairs()).description.origin
    assert plan.series != stock.series
    assert (origin.licence, origin.settings["weights"]) == ("not known", tiny_generator("flux").name)


def test_a_pair_from_another_machine_is_the_same_pair(tmp_path):
    plan = Plan.of(generator="compact", clips=False, edits=1, steps=1)
    source = next(plan.author.sources())
    task = rendering.Task(source, (0,), tuple(source.captions))
    [made] = rendering.Renderer(plan.sampling).render(task, tmp_path)
    [sent] = spreading._unpacked(tmp_path, spreading._parcel(plan.sampling, task))
    assert replace(sent, files=made.files) == made
    assert [path.read_bytes() for path in sent.files] == [path.read_bytes() for path in made.files]


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file's code ran",)


def test_the_upscaler_gives_twice_the_size_and_runs_no_code(tmp_path):
    frame = texture(24, 16)
    torch.save({"params": nearest_neighbour(4)}, tmp_path / "four.pth")
    clip = Upscaler(tmp_path / "four.pth")(Media.of([frame] * 2, 8))
    assert np.array_equal(clip.first(), frame.repeat(2, 0).repeat(2, 1)) and clip.duration == 0.25
    for content, cause in ((Trap(), "cannot serve"), (nearest_neighbour(1), "does not enlarge")):
        torch.save(content, tmp_path / "bad.pth")
        with pytest.raises(UserError, match=cause):
            Upscaler(tmp_path / "bad.pth")
