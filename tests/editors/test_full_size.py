from types import SimpleNamespace

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from engine.diffusion.generators.base import open_generator
from engine.diffusion.inversion import follow_flow
from engine.diffusion.sampler import euler, sample
from engine.diffusion.tensors import as_media, filled
from engine.editors import pinning, registry
from engine.editors.latents import edit_in_latents
from engine.editors.redrawing import redrawn
from engine.errors import Refusal, UserError
from engine.geometry import Box, Selection
from engine.media import Media, read, write
from engine.media.canvas import Canvas
from engine.progress import Progress
from studio import api
from studio.cli import app
from tests.diffusion.adapters import random_adapter, save_run


def noise(width, height, frames=1):
    return Media.of(list(np.random.default_rng(0).integers(0, 256, (frames, height, width, 3), np.uint8)))


def pixels(media):
    return np.stack(list(media.frames())).astype(int)


@pytest.mark.parametrize(
    ("name", "size", "frames"), [("wan", (45, 71), 1), ("wan-5b", (50, 34), 6), ("hunyuan", (30, 22), 20)]
)
def test_a_run_edits_any_size_and_length(name, size, frames, tiny_generator):
    save_run(random_adapter(tiny_generator(name)))
    assert "dreamve:mine" in [row.name for row in registry.listings()]
    result = api.edit(noise(*size, frames), "add a hat", "dreamve:mine")
    assert pixels(result.media).shape == (frames, size[1], size[0], 3)
    assert result.provenance.settings["conditioning"] == "early-drop"


def test_the_command_line_and_compare_use_the_runs_newest_weights(tiny_generator, tmp_path):
    write(noise(64, 64), tmp_path / "in.png")

    def edit():
        arguments = ["edit", str(tmp_path / "in.png"), "add a hat", "--editor", "dreamve:mine"]
        assert CliRunner().invoke(app, [*arguments, "-o", str(tmp_path / "out.png")]).exit_code == 0
        with pinning.pinned("dreamve:mine") as pinned:
            request = registry.Request(noise(64, 64), "add a hat")
            assert np.array_equal(
                pinned.editor.edit(request, Progress()).media.first(), read(tmp_path / "out.png").first()
            )
            return read(tmp_path / "out.png").first(), pinned.fingerprint()

    save_run(random_adapter(tiny_generator("wan")))
    before = edit()
    save_run(random_adapter(tiny_generator("wan"), alpha=20))
    after = edit()
    assert not np.array_equal(before[0], after[0])
    assert before[1] != after[1]


def test_a_selection_is_edited_in_fewer_tokens_and_the_rest_is_kept(tiny_generator):
    save_run(random_adapter(tiny_generator("wan")))
    source = noise(400, 400)
    result = api.edit(source, "add a hat", "dreamve:mine", selection=Selection((), Box(100, 100, 300, 300)))
    assert np.prod(result.provenance.settings["size"]) <= 64 * 64 / 2
    changed = (pixels(result.media) != pixels(source)).any(axis=(0, 3))
    assert changed[100:300, 100:300].mean() > 0.9
    assert not changed[:80].any()


def test_each_window_continues_the_last_ones_result():
    """The stand-in model keeps to the colour of its first frame, and would begin each window with a new one."""
    codec = SimpleNamespace(encode=lambda clip: 2 * filled(clip)[:, :, ::4] - 1)
    generator = SimpleNamespace(
        codec=codec,
        decode=lambda latent, count: [as_media(latent[0].repeat_interleave(4, 1)[:, 3 : 3 + count] / 2 + 0.5, 8)],
    )
    colours = iter([-0.8, 0.0, 0.8, 0.4])

    def edit(latent, guide, on_step):
        own = next(colours)

        def denoise(noisy, sigma):
            return torch.full_like(noisy, own) if sigma == 1 else (noisy[:, :, :1] / (1 - sigma)).expand_as(noisy)

        return sample(guide(denoise), torch.zeros_like(latent), euler(3, 1))

    source = noise(16, 16, 40)
    media, _ = edit_in_latents(source, Canvas.fit((16, 16), 256, 16), generator, 17, 3, edit, Progress())
    assert len(media) == 40
    assert np.ptp(pixels(media)) <= 1


def test_detail_survives_where_the_edit_changed_nothing():
    source = Media.of([noise(512, 512).first() // 4 + 96])

    def edit(frames, on_step):
        edited = frames[0].copy()
        edited[:, 32:] = (255, 0, 0)
        return [edited]

    media, _ = redrawn(source, Canvas.fit(source.size, 64 * 64, 16), [range(1)], 1, edit, Progress())
    assert np.abs(pixels(media) - pixels(source))[0, :, :180].max() <= 1
    assert np.abs(pixels(media)[0, :, 300:] - (255, 0, 0)).max() <= 1


def test_the_flow_is_followed_to_second_order():
    """For data from N(0, s²), the flow takes x to x / s."""

    def denoise(noisy, sigma):
        return noisy * (1 - sigma) * 0.25 / ((1 - sigma) ** 2 * 0.25 + sigma**2)

    start = torch.tensor([1.0], dtype=torch.float64)
    errors = [abs(follow_flow(denoise, start, torch.linspace(0, 1, n + 1), lambda: None) - 2) for n in (20, 40)]
    assert errors[1] < errors[0] / 3.5
    assert errors[1] < 1e-3


@pytest.mark.parametrize("name", ["wan", "hunyuan", "flux"])
def test_inversion_returns_to_the_source_latent_unless_the_caption_changes(name, tiny_generator, fp32):
    generator = open_generator(str(tiny_generator(name)))
    latent, text = generator.noise(0, (32, 32), 1), generator.embed(["a cat", "the big dog"])
    same, other = (generator.denoiser(text.rows([row]), None, 1) for row in range(2))
    sigmas = generator.euler(8, latent).sigmas
    inverted = follow_flow(same, latent, sigmas.flip(0), lambda: None)
    back, edited = ((follow_flow(one, inverted, sigmas, lambda: None) - latent).abs().mean() for one in (same, other))
    assert back < 0.1 * (inverted - latent).abs().mean()
    assert edited != back


def test_inversion_edits_from_captions_and_names_what_it_lacks(tiny_generator, monkeypatch):
    monkeypatch.setattr("engine.editors.inversion._LARGEST_AREA", 32 * 32)
    editor = f"inversion:{tiny_generator('flux')}"
    result = api.edit(noise(40, 30), "make the cat blue", editor, source_caption="a cat on a sofa")
    assert result.media.size == (40, 30)
    assert "blue cat" in result.provenance.settings["target_caption"]
    with pytest.raises(Refusal, match="stills only"):
        api.edit(noise(40, 30, 2), "make the cat blue", editor)
    with pytest.raises(UserError, match=r"29 GB.*dreamve download wan"):
        api.edit(noise(40, 30), "make the cat blue", "inversion")
