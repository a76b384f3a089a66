import pytest
import torch
from safetensors.torch import load_file

from engine.diffusion.adapter import AdaptedModel, load_adapter, save_adapter
from engine.diffusion.adapter_card import Adapter
from engine.diffusion.generators.base import open_generator
from engine.errors import UserError
from engine.settings import Speed
from tests.diffusion.adapters import random_adapter, save_run

CONDITIONINGS = ["early-drop", "channels", "throughout"]


@pytest.fixture(autouse=True)
def on_the_cpu(workspace):
    workspace.mkdir()
    (workspace / "settings.toml").write_text('precision = "fp32"\ndevice = "cpu"')


def inputs(model, frames=2, seed=0):
    noisy, source = torch.randn(2, 2, 4, frames, 4, 6, generator=torch.Generator().manual_seed(seed))
    return noisy, torch.tensor([0.9, 0.4]), model.base.embed(["add a hat", "no"]), 6.0, source


def unhooked(model):
    """The same transformer and LoRA, with no conditioning."""
    plain = AdaptedModel(model.base, model.adapter.model_copy(update={"conditioning": "channels"})).backbone.transformer
    plain.load_state_dict(model.backbone.transformer.state_dict())
    return plain


def wan_loop(net, noisy, source, mark, after, sigma, text):
    embedded = [net.patch_embedding(part).flatten(2).mT for part in (noisy, source)]
    tokens, count, rope = torch.cat([embedded[0], embedded[1] + mark], 1), embedded[0].shape[1], net.rope(noisy)
    time, modulation, words, _ = net.condition_embedder(1000 * sigma, text.padded(512).states)
    for number, block in enumerate(net.blocks):
        tokens = tokens if number < after else tokens[:, :count]
        tables = tuple(torch.cat([table] * (tokens.shape[1] // count), 1) for table in rope)
        tokens = block(tokens, words, modulation.unflatten(1, (6, -1)), tables)
    shift, scale = (net.scale_shift_table + time[:, None]).chunk(2, 1)
    output = net.proj_out(net.norm_out(tokens[:, :count]) * (1 + scale) + shift)
    return output.reshape(2, -1, 2, 3, 2, 2, 4).permute(0, 6, 1, 2, 4, 3, 5).reshape(noisy.shape)


def hunyuan_loop(net, noisy, source, mark, after, sigma, text):
    time, _ = net.time_text_embed(1000 * sigma, text.pooled, torch.full_like(sigma, 6000))
    words = net.context_embedder(text.states, 1000 * sigma, text.mask)
    tokens = torch.cat([net.x_embedder(noisy), net.x_embedder(source) + mark], 1)
    rope, count = net.rope(noisy), tokens.shape[1] // 2
    for number, block in enumerate([*net.transformer_blocks, *net.single_transformer_blocks]):
        tokens = tokens if number < after else tokens[:, :count]
        mask = torch.cat([torch.ones(tokens.shape[:2]), text.mask], 1).bool()[:, None, None]
        tokens, words = block(tokens, words, time, mask, tuple(t.repeat(tokens.shape[1] // count, 1) for t in rope))
    output = net.proj_out(net.norm_out(tokens[:, :count], time))
    return output.reshape(2, -1, 2, 3, 4, 2, 2).permute(0, 4, 1, 2, 5, 3, 6).reshape(noisy.shape)


def by_hand(model, plain, extra, noisy, sigma, text, guidance, source):
    if model.adapter.conditioning == "channels":
        joined = torch.conv3d(torch.cat([noisy, source], 1), extra[..., None, None, None])
        return type(model.backbone)(plain).predict(joined, sigma, text, guidance)
    after = 4 if model.adapter.conditioning == "early-drop" else 99
    return (wan_loop if model.base.base.family == "wan" else hunyuan_loop)(
        plain, noisy, source, extra, after, sigma, text
    )


@pytest.mark.parametrize("checkpointing", [False, True])
@pytest.mark.parametrize("conditioning", CONDITIONINGS)
@pytest.mark.parametrize("name", ["wan", "hunyuan"])
def test_outputs_and_gradients_match_a_plain_loop(name, conditioning, checkpointing, tiny_generator):
    """Two forwards of different lengths come before one backward, which exposes any state kept in the hooks."""
    model = random_adapter(tiny_generator(name), conditioning=conditioning)
    plain, (own,) = unhooked(model), model.conditioning.parameters()
    extra = own.detach().clone().requires_grad_()
    if checkpointing:
        model.backbone.transformer.enable_gradient_checkpointing()
    calls = [inputs(model, frames, seed=frames) for frames in (3, 1)]
    outputs = [model.predict(*call) for call in calls]
    expected = [by_hand(model, plain, extra, *call) for call in calls]
    torch.testing.assert_close(outputs, expected)
    for results in (outputs, expected):
        sum(result.square().mean() for result in results).backward()
    ours, theirs = (
        {name: weights.grad for name, weights in net.named_parameters() if weights.requires_grad}
        for net in (model.backbone.transformer, plain)
    )
    torch.testing.assert_close((ours, own.grad), (theirs, extra.grad))
    assert own.grad.any()


@pytest.mark.parametrize("name", ["wan", "hunyuan"])
def test_lora_covers_the_blocks_only_and_learns_in_fp32(name, tiny_generator, workspace):
    (workspace / "settings.toml").write_text('precision = "bf16"\ndevice = "cpu"')
    model = random_adapter(tiny_generator(name), prompt_dropout=0.5)
    lora = [name.removeprefix("backbone.transformer.") for name in model.learned() if "lora" in name]
    assert all(name.partition(".")[0].endswith("blocks") for name in lora)
    assert name == "wan" or any("add_k_proj" in name for name in lora)
    assert {weights.dtype for weights in model.learned().values()} == {torch.float32}
    noisy, _, text, _, source = inputs(model)
    model({"source": source, "target": noisy, **text._asdict()}, torch.Generator().manual_seed(1))[
        "velocity"
    ].backward()
    assert all(weights.grad is not None and weights.grad.isfinite().all() for weights in model.learned().values())


@pytest.mark.parametrize("conditioning", ["early-drop", "channels"])
@pytest.mark.parametrize("name", ["wan", "hunyuan"])
def test_a_saved_adapter_comes_back_exactly(name, conditioning, tiny_generator):
    model = random_adapter(tiny_generator(name), conditioning=conditioning)
    call = inputs(model)
    assert torch.equal(load_adapter(*save_run(model), model.base).predict(*call), model.predict(*call))
    assert not torch.allclose(AdaptedModel(model.base, model.adapter).predict(*call), model.predict(*call), atol=1e-3)


def test_an_adapter_is_refused_on_another_base_or_with_weights_missing(tiny_generator):
    model = random_adapter(tiny_generator("wan"))
    path, card = save_run(model)
    with pytest.raises(UserError, match="other weights"):
        load_adapter(path, card, open_generator(str(tiny_generator("hunyuan"))))
    save_adapter({f"other.{name}": value for name, value in load_file(path).items()}, card, path)
    with pytest.raises(UserError, match="does not hold"):
        load_adapter(path, card, model.base)


def test_channel_concatenation_starts_as_the_base_model(tiny_generator):
    base = open_generator(str(tiny_generator("wan")))
    model = AdaptedModel(base, Adapter(rank=2, conditioning="channels"))
    *call, source = inputs(model)
    torch.testing.assert_close(model.predict(*call, source), base.backbone.predict(*call))


def test_hunyuan_trains_at_guidance_1000_and_edits_at_6000(tiny_generator):
    model, seen = random_adapter(tiny_generator("hunyuan")), []
    model.backbone.transformer.time_text_embed.register_forward_pre_hook(lambda _, given: seen.append(given[2][0]))
    noisy, _, text, _, source = inputs(model)
    model({"source": source, "target": noisy, **text._asdict()}, torch.Generator())
    model.edited(source, text, None, seed=0)
    assert seen == [1000, 6000, 6000]


@pytest.mark.parametrize("conditioning", CONDITIONINGS)
@pytest.mark.parametrize("name", ["wan", "hunyuan"])
def test_the_step_cache_skips_blocks_and_forgets_between_edits(name, conditioning, tiny_generator):
    def edit(threshold):
        model = random_adapter(tiny_generator(name), conditioning=conditioning, sampling_steps=6).eval()
        model.speed_up(Speed(step_cache=threshold))
        _, _, text, _, source = inputs(model)
        calls = []
        model.backbone.attentions[-1].register_forward_hook(lambda *_: calls.append(1))
        first, again = (model.edited(source, text, text.rows([1]), seed=0) for _ in range(2))
        assert torch.equal(first, again)
        return first, len(calls)

    (plain, all_calls), (exact, _), (quick, calls) = edit(0), edit(1e-9), edit(0.5)
    torch.testing.assert_close(exact, plain)
    assert calls < all_calls
    assert torch.cosine_similarity(quick.flatten(), plain.flatten(), dim=0) > 0.9


def test_compiled_blocks_keep_the_drop(tiny_generator):
    model = random_adapter(tiny_generator("wan")).eval()
    call = inputs(model)
    with torch.no_grad(), torch.compiler.set_stance(force_backend="eager"):
        expected = model.predict(*call)
        model.speed_up(Speed(compile=True))
        torch.testing.assert_close(model.predict(*call), expected)
