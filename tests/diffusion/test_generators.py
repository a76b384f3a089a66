import shutil
import weakref

import diffusers
import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

from engine.diffusion import sampler
from engine.diffusion.backbones.base import Text
from engine.diffusion.bases import HUNYUAN_LICENCE, find_base
from engine.diffusion.generators.base import open_generator
from engine.diffusion.tensors import as_tensor
from engine.errors import UserError
from engine.models import loader, memory
from tests.diffusion.tiny import WAN_VAE, edit_json

CAPTION = "a red ball rolls"


def stock_pipeline(folder):
    extra = {}
    if (folder / "tokenizer_2").exists() and "hunyuan" in folder.name:
        extra["tokenizer"] = transformers.PreTrainedTokenizerFast.from_pretrained(folder / "tokenizer")
    pipeline = diffusers.DiffusionPipeline.from_pretrained(folder, **extra)
    pipeline.set_progress_bar_config(disable=True)
    return pipeline


@pytest.mark.parametrize("name", ["wan", "wan-5b", "hunyuan", "flux"])
def test_the_sampler_matches_the_stock_pipeline(name, tiny_generator, fp32):
    folder = tiny_generator(name)
    generator, frames, guidance = open_generator(str(folder)), 1 if name == "flux" else 5, 4.0
    noise = generator.noise(3, (64, 32), frames)
    denoise = generator.denoiser(generator.embed([CAPTION]), generator.embed([""]), guidance)
    latent = sampler.sample(denoise, noise, generator.scheduler(4, noise))
    ours = as_tensor(generator.decode(latent, frames))[0].permute(1, 2, 3, 0).numpy()

    pipeline, noise = stock_pipeline(folder), noise.cpu()
    call = {"width": 64, "height": 32, "num_inference_steps": 4, "guidance_scale": guidance}
    if name == "flux":
        call |= {"latents": pipeline._pack_latents(noise[:, :, 0], 1, 4, 4, 8), "max_sequence_length": 256}
        latent = pipeline._pack_latents(latent[:, :, 0], 1, 4, 4, 8)
    else:
        call |= {"latents": noise, "num_frames": frames}
    torch.testing.assert_close(latent.cpu(), pipeline(CAPTION, **call, output_type="latent")[0], atol=1e-3, rtol=0)
    stock = pipeline(CAPTION, **call, output_type="np")[0].reshape(ours.shape)
    assert np.abs(ours - stock).max() < 1.1 / 255
    assert ours.std() > 0.005


def test_wans_word_embeddings_are_loaded(tiny_generator, fp32):
    folder = tiny_generator("wan")
    stored = load_file(folder / "text_encoder" / "model.safetensors")
    assert "encoder.embed_tokens.weight" not in stored
    encoder = open_generator(str(folder))._text_pipeline(["text_encoder"]).text_encoder
    assert torch.equal(encoder.encoder.embed_tokens.weight.cpu(), stored["shared.weight"])


def test_hunyuans_tokenizer_keeps_spaces_and_pads_on_the_right(tiny_generator, tmp_path):
    folder = shutil.copytree(tiny_generator("hunyuan"), tmp_path / "base")
    edit_json(folder / "tokenizer" / "tokenizer_config.json", padding_side="left")
    generator = open_generator(str(folder))
    tokenizer = generator._text_pipeline(["text_encoder"]).tokenizer
    assert tokenizer.decode(tokenizer.encode(CAPTION)) == CAPTION
    text = generator.embed([CAPTION, ""])
    assert text.mask[:, 0].all()  # an empty prompt still has tokens: a mask of zeros gives NaN
    assert (text.mask.diff() <= 0).all()
    assert text.mask[0].sum() > text.mask[1].sum()


@pytest.mark.parametrize("name", ["wan", "hunyuan"])
def test_a_prompt_reads_the_same_beside_a_longer_one(name, tiny_generator, fp32):
    generator = open_generator(str(tiny_generator(name)))
    noise, sigma = generator.noise(0, (32, 32), 1), torch.tensor([0.7], device=loader.device())
    alone, padded = generator.embed([CAPTION]), Text(*(part[:1] for part in generator.embed([CAPTION, CAPTION * 3])))
    assert padded.mask.shape[1] > alone.mask.shape[1]
    torch.testing.assert_close(*(generator.backbone.predict(noise, sigma, text) for text in (alone, padded)))


def test_bf16_leaves_wans_sensitive_parts_and_the_latents_in_fp32(tiny_generator, workspace):
    workspace.mkdir()
    (workspace / "settings.toml").write_text('precision = "bf16"')
    generator = open_generator(str(tiny_generator("wan")))
    transformer, noise = generator.backbone.transformer, generator.noise(0, (16, 16), 1)
    assert transformer.blocks[0].attn1.to_q.weight.dtype == torch.bfloat16
    assert transformer.rope.freqs_cos.dtype != torch.bfloat16
    assert transformer.blocks[0].scale_shift_table.dtype == generator.codec.vae.dtype == torch.float32
    timesteps = []
    with transformer.register_forward_pre_hook(lambda _, inputs: timesteps.append(inputs[1])):
        latent = sampler.sample(generator.denoiser(generator.embed(["a"]), None, 1), noise, generator.euler(2, noise))
    assert latent.dtype == timesteps[0].dtype == torch.float32


def test_euler_takes_the_checkpoints_shift_once(tiny_generator):
    hunyuan, wan = (open_generator(str(tiny_generator(name))) for name in ("hunyuan", "wan"))
    latent = torch.zeros(1, 4, 1, 2, 2)
    assert hunyuan.euler(4, latent).sigmas.tolist() == pytest.approx([1, 0.9545, 0.875, 0.7, 0], abs=1e-3)
    assert wan.euler(2, latent).sigmas.tolist() == pytest.approx([1, 0.75, 0])


@pytest.mark.parametrize("name", ["wan", "wan-5b", "hunyuan"])
@pytest.mark.parametrize("frames", [1, 2, 8])
def test_no_frame_is_lost_in_the_vae(name, frames, tiny_generator, fp32):
    generator = open_generator(str(tiny_generator(name)))
    pictures = torch.rand(1, 3, frames, 32, 32, generator=torch.Generator().manual_seed(0))
    latent = generator.codec.encode(pictures)
    assert latent.shape == generator.noise(0, (32, 32), frames).shape
    assert len(generator.decode(latent, frames)[0]) == frames
    pictures[:, :, -1] = 0
    assert not torch.equal(generator.codec.encode(pictures), latent)


def test_wans_latents_are_normalised_by_its_statistics(tiny_generator, fp32):
    codec, pictures = open_generator(str(tiny_generator("wan"))).codec, torch.rand(1, 3, 1, 16, 16)
    raw = codec.vae.encode(pictures.to(loader.device()) * 2 - 1).latent_dist.mode()[0, :, 0, 0, 0].cpu()
    expected = (raw - torch.tensor(WAN_VAE["latents_mean"])) / torch.tensor(WAN_VAE["latents_std"])
    torch.testing.assert_close(codec.encode(pictures)[0, :, 0, 0, 0].cpu(), expected)


def test_a_size_that_would_be_cropped_is_never_sampled(tiny_generator):
    with pytest.raises(AssertionError, match="crop"):
        open_generator(str(tiny_generator("wan-5b"))).noise(0, (48, 32), 1)


def test_one_large_part_is_held_where_two_do_not_fit(tiny_generator, monkeypatch):
    generator = open_generator(str(tiny_generator("wan")))
    loader.free_large()
    backbone = weakref.ref(generator.backbone)
    monkeypatch.setattr(memory, "free_ram", lambda: 10**12 if backbone() is None else 0)
    monkeypatch.setattr(memory, "free_gpu", lambda device: None)
    generator.embed([CAPTION])
    assert backbone() is None


def test_what_is_missing_or_wrong_is_named(tiny_generator, tmp_path):
    with pytest.raises(UserError, match=r"about 29 GB.*dreamve download wan"):
        open_generator("wan")
    with pytest.raises(UserError, match="one of: compact, wan"):
        open_generator(str(tmp_path))
    folder = shutil.copytree(tiny_generator("wan"), tmp_path / "base")
    (folder / "transformer" / "diffusion_pytorch_model.safetensors").write_bytes(b"cut short")
    with pytest.raises(UserError, match="cannot be loaded"):
        open_generator(str(folder)).generate([CAPTION], 0, (16, 16), 1)


def test_a_folder_of_hunyuan_weights_keeps_its_licence(tiny_generator):
    assert find_base(str(tiny_generator("hunyuan"))).licence == HUNYUAN_LICENCE
    assert find_base(str(tiny_generator("wan-5b"))).token_timesteps


@pytest.mark.parametrize("name", ["wan", "wan-5b", "hunyuan"])
def test_a_large_frame_is_coded_in_tiles_at_its_own_size(name, tiny_generator, fp32, monkeypatch):
    monkeypatch.setattr("engine.diffusion.generators.vae._LARGEST_WHOLE", 0)
    generator = open_generator(str(tiny_generator(name)))
    latent = generator.codec.encode(torch.rand(1, 3, 5, 32, 416))
    assert generator.codec.vae.use_tiling
    assert latent.shape == generator.noise(0, (416, 32), 5).shape
    assert generator.codec.decode(latent).shape == (1, 3, 5, 32, 416)
