import copy

import pytest
import torch
from diffusers import HunyuanVideoTransformer3DModel
from safetensors.torch import save_file

from engine.diffusion import checkpoint
from engine.diffusion.backbones.base import Text
from engine.diffusion.codec import Source
from engine.diffusion.model import Architecture, EditingModel
from engine.editors.dreamve.editor import SHIPPED
from engine.errors import UserError

TINY = Architecture(heads=2, head_width=16, patch=2, tokens=16, feature_width=8, text_width=8)


@pytest.fixture
def model(workspace):
    workspace.mkdir()
    (workspace / "settings.toml").write_text('precision = "fp32"\ndevice = "cpu"')
    torch.manual_seed(0)
    model = EditingModel(TINY)
    for weights in model.parameters():  # zeroed gates would hide any mistake
        weights.data.normal_(0, 0.2)
    return model


def inputs(model, frames=2):
    source = Source(torch.randn(2, 3, frames, 6, 8), torch.randn(2, model.codec.channels, frames, 3, 4))
    return source, Text(torch.randn(2, 5, 8), torch.tensor([[1] * 5, [1, 1, 1, 0, 0]]), torch.randn(2, 8))


def by_hand(transformer, noisy, source, sigma, text):
    """Early drop as a plain loop over the blocks, up to the output projection."""
    time, _ = transformer.time_text_embed(1000 * sigma, text.pooled)
    words = transformer.context_embedder(text.states, 1000 * sigma, text.mask)
    tokens = torch.cat([transformer.x_embedder(noisy), transformer.x_embedder(source)], 1)
    rope, count = transformer.rope(noisy), tokens.shape[1] // 2
    for number, block in enumerate([*transformer.transformer_blocks, *transformer.single_transformer_blocks]):
        tokens = tokens if number < TINY.drop_after else tokens[:, :count]
        mask = torch.cat([torch.ones(tokens.shape[:2]), text.mask], 1).bool()[:, None, None]
        tokens, words = block(tokens, words, time, mask, tuple(t.repeat(tokens.shape[1] // count, 1) for t in rope))
    return transformer.proj_out(transformer.norm_out(tokens, time))


@pytest.mark.parametrize("checkpointing", [False, True])
@pytest.mark.parametrize("frames", [1, 3])
def test_early_drop_matches_a_plain_loop(model, checkpointing, frames):
    hooked = model.backbone.transformer
    plain = HunyuanVideoTransformer3DModel.from_config(hooked.config)
    plain.load_state_dict(hooked.state_dict())
    if checkpointing:
        hooked.enable_gradient_checkpointing()
    source, text = inputs(model, frames)
    noisy, sigma = torch.randn_like(source.tokens), torch.tensor([1.0, 0.4])
    with model.conditioning.on(noisy, source.tokens):
        output = model.backbone.predict(noisy, sigma, text).flatten(2).mT
    expected = by_hand(plain, noisy, source.tokens, sigma, text)
    torch.testing.assert_close(output, expected)
    output.square().mean().backward()
    expected.square().mean().backward()
    for ours, theirs in zip(hooked.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad)


@pytest.mark.parametrize(("conditioning", "lengths"), [("tokens", {12, 24}), ("channels", {12}), ("both", {12, 24})])
def test_every_conditioning_shows_the_source(model, conditioning, lengths):
    other, seen = EditingModel(TINY.model_copy(update={"conditioning": conditioning})), set()
    other.load_state_dict(model.state_dict())
    for block in other.backbone.blocks:
        block.register_forward_hook(lambda _, arguments, output: seen.add(output[0].shape[1]))
    source, text = inputs(model, frames=1)
    gates = [other.sample(one, text, 0).gate_logits for one in (source, source._replace(tokens=-source.tokens))]
    assert seen == lengths
    assert not torch.allclose(*gates)


def test_a_shut_gate_returns_the_source(model):
    source, text = inputs(model)
    estimate = model.sample(source, text, seed=0)
    assert torch.equal(estimate._replace(gate_logits=estimate.gate_logits - 1e4).clean, source.latent)


def test_sampling_follows_the_seed_and_the_straight_path(model):
    source, text = inputs(model)
    calls, estimate = [], model.estimate

    def recorded(*arguments):
        calls.append((*arguments[:2], estimate(*arguments).clean))
        return estimate(*arguments)

    model.estimate = recorded
    first, again, other = (model.sample(source, text, seed).clean for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    (noise, start, clean), (noisy, sigma, _) = calls[:2]
    assert start[0] == 1
    torch.testing.assert_close(noisy, (1 - sigma[0]) * clean + sigma[0] * noise)


def test_the_shipped_weights_are_small_and_were_trained_on_clips():
    assert SHIPPED.stat().st_size <= 20_000_000
    assert checkpoint.read_card(SHIPPED, checkpoint.Card).frames > 1


@pytest.mark.parametrize(("metadata", "message"), [(None, "not a DreamVE"), ({"dreamve": '{"format": 2}'}, "newer")])
def test_other_files_are_refused(tmp_path, metadata, message):
    save_file({"x": torch.zeros(1)}, tmp_path / "x.safetensors", metadata)
    with pytest.raises(UserError, match=message):
        checkpoint.load_checkpoint(tmp_path / "x.safetensors")


def test_weights_are_not_run_on_another_embedder(model, tmp_path):
    card = copy.deepcopy(checkpoint.read_card(SHIPPED, checkpoint.Card))
    card.embedders["text_embedder"] = checkpoint.Embedder(name="someone/else", fingerprint="0")
    checkpoint.save_checkpoint(model, card, tmp_path / "x.safetensors")
    with pytest.raises(UserError, match="someone/else"):
        checkpoint.load_checkpoint(tmp_path / "x.safetensors")
