import tomllib

import pytest
import torch
from torch.nn.functional import avg_pool3d

from assets import ASSETS
from engine.diffusion.bases import BASES, COMPACT
from engine.diffusion.generators.compact import SHIPPED, CompactGenerator, GeneratingModel
from engine.diffusion.generators.compact_backbone import GeneratorArchitecture, embed_phrases
from engine.diffusion.generators.compact_codec import BlockCodec
from engine.errors import UserError
from synth import world

WORDS = tomllib.loads((ASSETS / "recipes" / "generator.toml").read_text())["model"]["words"]
TINY = GeneratorArchitecture(heads=2, head_width=12, blocks=1, mlp_width=16, decoder_width=4, words=WORDS)
SIZE = world.SIDE, world.SIDE


def test_the_codec_is_causal_and_loses_only_resolution():
    codec, clip = BlockCodec(4), torch.rand(2, 3, 9, 16, 16, generator=torch.Generator().manual_seed(0))
    latent = codec.encode(clip)
    assert latent.shape == (2, codec.channels, 3, 2, 2)
    torch.testing.assert_close(codec.encode(clip[:, :, :1]), latent[:, :, :1])
    torch.testing.assert_close(codec.half_size(latent), 2 * avg_pool3d(clip, (1, 2, 2)) - 1)
    assert codec.decode(latent).shape == clip.shape


def test_every_caption_has_an_embedding_of_its_own():
    captions = list({world.random_scene(seed).caption for seed in range(500)} | {"", "a dark background"})
    assert len(embed_phrases(captions, WORDS).states.flatten(1).unique(dim=0)) == len(captions)


@pytest.mark.parametrize("caption", ["a dog", "a red circle, " * 5, "a " * 20])
def test_other_text_is_refused(caption):
    with pytest.raises(UserError, match="drawn world"):
        embed_phrases([caption], WORDS)


@pytest.mark.parametrize("frames", [1, 17])
def test_a_step_lowers_both_losses_and_the_checkpoint_draws(frames, tmp_path):
    torch.manual_seed(0)
    model = GeneratingModel(TINY)
    clips, captions = zip(*(world.training_example([seed], frames) for seed in range(2)), strict=True)
    batch, optimiser = model.encode_examples(list(clips), list(captions)), torch.optim.Adam(model.parameters(), 1e-3)
    before = model(batch, torch.Generator().manual_seed(0))
    sum(before.values()).backward()
    optimiser.step()
    after = model(batch, torch.Generator().manual_seed(0))
    assert all(after[name] < before[name] for name in ("clean", "decoder"))

    model.save(tmp_path / "weights", 1)
    generator = CompactGenerator(BASES[COMPACT], tmp_path / "weights")
    (clip,) = generator.generate([captions[0]], 0, SIZE, frames)
    assert (clip.size, len(clip)) == (SIZE, frames)
    with pytest.raises(UserError, match="64×64"):
        generator.generate([captions[0]], 0, (128, 64), frames)


@pytest.mark.parametrize("frames", [1, 17])
def test_the_shipped_weights_draw_what_they_are_asked_for(frames):
    assert SHIPPED.stat().st_size <= 8e6
    scenes = [world.random_scene(seed, still=frames == 1) for seed in range(6)]
    clips = CompactGenerator(BASES[COMPACT]).generate([scene.caption for scene in scenes], 0, SIZE, frames)
    assert sum(bool(world.shows(clip, scene)) for clip, scene in zip(clips, scenes, strict=True)) >= 5
