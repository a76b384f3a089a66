import numpy as np
import pytest

from engine.diffusion.generators.base import open_generator
from engine.diffusion.mixing import sample_mixed
from engine.editors.base import Request
from engine.editors.inversion import Inversion
from engine.media import Media
from engine.models import loader, memory
from engine.progress import Progress
from studio import api
from tests.diffusion.adapters import random_adapter, save_run

pytestmark = pytest.mark.gpu
SOURCE = Media.of(list(np.random.default_rng(0).integers(0, 256, (5, 32, 32, 3), np.uint8)))


def pixels(media):
    return np.stack(list(media.frames())).astype(float)


def edited(workspace, settings):
    (workspace / "settings.toml").write_text(settings)
    loader.free_large()
    return pixels(api.edit(SOURCE, "add a hat", "dreamve:mine").media)


@pytest.mark.parametrize("name", ["wan", "wan-5b", "hunyuan", "flux"])
def test_generation_agrees_with_the_cpu(name, tiny_generator, workspace):
    workspace.mkdir()
    clips = []
    for device in ("cpu", "cuda"):
        (workspace / "settings.toml").write_text(f'device = "{device}"\nprecision = "fp32"')
        generator = open_generator(str(tiny_generator(name)))
        clips.append(pixels(generator.generate(["a ball"], 0, (32, 32), min(generator.base.frames, 5))[0]))
    assert np.abs(clips[0] - clips[1]).mean() < 2


@pytest.mark.parametrize("name", ["wan", "hunyuan"])
def test_an_edit_agrees_with_the_cpu_in_bf16_compiled_and_offloaded(name, tiny_generator, workspace, monkeypatch):
    save_run(random_adapter(tiny_generator(name)))
    expected = edited(workspace, 'device = "cpu"\nprecision = "fp32"')
    plain = edited(workspace, 'precision = "bf16"')
    assert np.abs(plain - expected).mean() < 6
    assert np.abs(edited(workspace, 'precision = "bf16"\nspeed = { compile = true }') - plain).mean() < 6
    monkeypatch.setattr(memory, "free_gpu", lambda device: 0)
    assert np.abs(edited(workspace, 'precision = "bf16"') - plain).mean() < 1


@pytest.mark.parametrize("name", ["wan", "hunyuan"])
def test_inversion_and_tiling_agree_with_the_cpu(name, tiny_generator, workspace, monkeypatch):
    monkeypatch.setattr("engine.editors.inversion._LARGEST_AREA", 272 * 272)
    monkeypatch.setattr("engine.diffusion.generators.vae._LARGEST_WHOLE", 0)
    workspace.mkdir()
    request, results = Request(SOURCE, "add a hat", source_caption="a cat", target_caption="a cat in a hat"), []
    for device in ("cpu", "cuda"):
        (workspace / "settings.toml").write_text(f'device = "{device}"\nprecision = "fp32"')
        editor = Inversion("inversion", open_generator(str(tiny_generator(name))), steps=2)
        results.append(pixels(editor.edit(request, Progress()).media))
    assert np.abs(results[0] - results[1]).mean() < 2


@pytest.mark.parametrize("name", ["wan", "hunyuan", "flux"])
def test_mixing_agrees_with_the_cpu(name, tiny_generator, workspace):
    workspace.mkdir()
    latents = []
    for device in ("cpu", "cuda"):
        (workspace / "settings.toml").write_text(f'device = "{device}"\nprecision = "fp32"')
        generator = open_generator(str(tiny_generator(name)))
        text, empty = generator.embed(["a cat", "a red cat"]), generator.embed([""])
        latents.append(sample_mixed(generator, text, empty, generator.noise(0, (32, 32), 1), [2], 3, 4.0).cpu())
    assert (latents[0] - latents[1]).abs().mean() < 0.01
