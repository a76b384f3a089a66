"""Feature mixing on each backbone. Wan takes two passes under guidance; the other two have it distilled."""

from types import SimpleNamespace

import pytest
import torch

from engine.diffusion import sampler
from engine.diffusion.attention import intercepting
from engine.diffusion.generators.base import open_generator
from engine.diffusion.mixing import TARGETS_AT_ONCE, sample_mixed

CAPTIONS = ["a red ball rolls", "a blue ball rolls far away", "a cube"]
STEPS = 2
VISUAL = {"wan": slice(0, 16), "hunyuan": slice(0, 16), "flux": slice(-8, None)}


@pytest.fixture(params=[("wan", 1.0), ("wan", 4.0), ("hunyuan", 4.0), ("flux", 4.0)], ids=str)
def case(request, tiny_generator, fp32):
    name, guidance = request.param
    generator = open_generator(str(tiny_generator(name)))
    text, empty = generator.embed(CAPTIONS), generator.embed([""])
    noise = generator.noise(3, (64, 32), 1 if name == "flux" else 5)

    def solo(row):
        denoise = generator.denoiser(text.rows([row]), empty, guidance)
        return sampler.sample(denoise, noise, generator.scheduler(STEPS, noise))[0]

    def mixed(rows, layers):
        return sample_mixed(generator, text.rows(rows), empty, noise, layers, STEPS, guidance)

    return SimpleNamespace(**locals())


def by_hand(case, target, layers):
    """The paper's batch of two, with the softmax and the guidance written out."""
    backbone, visual = case.generator.backbone, VISUAL[case.name]

    def attend(layer, query, key, value, mask):
        logits = query @ key.transpose(2, 3) / query.shape[-1] ** 0.5
        logits = logits if mask is None else logits.masked_fill(~mask, -torch.inf)
        on_source = query[1] @ key[0, :, visual].transpose(1, 2) / query.shape[-1] ** 0.5
        weights = torch.cat([logits[1], on_source], -1).softmax(-1)
        return torch.stack([logits[0].softmax(-1) @ value[0], weights @ torch.cat([value[1], value[0, :, visual]], 1)])

    latents = case.noise.repeat(2, 1, 1, 1, 1)
    scheduler = case.generator.scheduler(STEPS, latents)
    with intercepting(backbone.attentions[:layers], attend), torch.no_grad():
        for timestep in scheduler.timesteps:
            sigma = (timestep / 1000).expand(2).to(latents)
            velocity = backbone.predict(latents, sigma, case.text.rows([0, target]), case.guidance)
            if case.name == "wan":
                plain = backbone.predict(latents, sigma, case.empty.rows([0, 0]))
                velocity = plain + case.guidance * (velocity - plain)
            latents = scheduler.step(velocity, timestep, latents, return_dict=False)[0]
    return latents


def test_the_source_is_a_solo_generation_and_so_is_a_target_of_no_layers(case):
    source, mixed, unmixed = case.mixed([0, 1, 2], [3, 0])
    assert torch.equal(source, case.solo(0))
    assert torch.equal(unmixed, case.solo(2))
    assert not torch.equal(mixed, case.solo(1))


def test_targets_that_share_a_call_come_out_as_they_do_alone(case, monkeypatch):
    order = [0, 1, 2, 1, 2], [2, 2, 2, 1]
    alone = case.mixed(*order)
    monkeypatch.setitem(TARGETS_AT_ONCE, case.name, 2)
    torch.testing.assert_close(case.mixed(*order), alone, atol=2e-5, rtol=0)


def test_targets_that_share_a_source_equal_the_papers_batches_of_two(case):
    """Six layers reach the single-stream blocks."""
    _, *targets = case.mixed([0, 1, 2], [2, 6])
    for row, layers in ((1, 2), (2, 6)):
        error = (targets[row - 1] - by_hand(case, row, layers)[1]).abs().max()
        assert error < 2e-5
        assert (targets[row - 1] - case.solo(row)).abs().max() > 20 * error  # or no mixing would pass too
    assert torch.equal(targets[1], case.mixed([0, 2], [6])[1])
