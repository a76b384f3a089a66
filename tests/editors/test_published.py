"""The four editors, loaded from a user's folder and run through their real pipelines."""

import functools
import shutil
import weakref
from dataclasses import replace

import accelerate
import cv2
import numpy as np
import pytest
import torch
from accelerate import cpu_offload
from diffusers.pipelines.qwenimage import pipeline_qwenimage_edit_plus
from PIL import Image

from engine.editors.base import Request
from engine.editors.crop import edit_selection
from engine.editors.published import pipeline
from engine.editors.published.editor import PublishedEditor
from engine.editors.published.table import PUBLISHED
from engine.errors import Cancelled, ModelUnavailable, Refusal, UserError
from engine.media import Media
from engine.models import loader, memory, pipelines
from engine.models.memory import Offload
from engine.progress import Progress
from tests.editors import tiny_pipelines

AREA = 128 * 128
NAMES = list(PUBLISHED)
each_editor = pytest.mark.parametrize("name", NAMES, scope="module")


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    yield functools.cache(lambda name: tiny_pipelines.save(name, tmp_path_factory.mktemp(name)))
    loader.free_large()


@pytest.fixture
def tiny(folder_of, workspace, monkeypatch):
    """Makes an editor whose row is scaled down to its tiny pipeline."""
    monkeypatch.setattr(pipeline_qwenimage_edit_plus, "VAE_IMAGE_SIZE", AREA)
    monkeypatch.setattr(pipeline_qwenimage_edit_plus, "CONDITION_IMAGE_SIZE", AREA)

    def make(name, folder=None, device="cpu", precision="fp32"):
        workspace.mkdir(exist_ok=True)
        (workspace / "settings.toml").write_text(
            f"device = '{device}'\nprecision = '{precision}'\n[editors]\n{name} = '{folder or folder_of(name)}'"
        )
        row = replace(PUBLISHED[name], area=AREA, steps=2, working_gigabytes=0)
        return PublishedEditor(replace(row, window=9, overlap=3) if row.clips else row)

    return make


@pytest.fixture
def unloaded():
    loader.free_large()
    yield
    loader.free_large()


def scene(size=(101, 67), count=1, seed=0):
    """Smooth enough to survive resampling, and different at every pixel and in every frame."""
    rng = np.random.default_rng(seed)
    coarse = rng.integers(0, 256, (count, size[1] // 16 + 2, size[0] // 16 + 2, 3), np.uint8)
    return Media.of([cv2.resize(frame, size, interpolation=cv2.INTER_CUBIC) for frame in coarse])


def pixels(media):
    return np.stack(list(media.frames())).astype(int)


def run(editor, media=None, instruction="make it red", progress=None, **options):
    return editor.edit(Request(media or scene(), instruction, **options), progress or Progress())


def module_of(editor):
    return pipeline.load(editor.row, pipelines.require_folder(editor.row)).module


def echo(editor, monkeypatch):
    """The pipeline runs as ever, but decodes to the very pixels that its own preprocessing gave the VAE."""
    vae, seen = module_of(editor).vae, []
    encode, decode = vae.encode, vae.decode

    def remember(source):
        seen.append(source)
        return encode(source)

    def repeat(latents, **options):
        assert decode(latents, **options)[0].shape == seen[-1].shape, "source and target are on different grids"
        return (seen[-1],)

    monkeypatch.setattr(vae, "encode", remember)
    monkeypatch.setattr(vae, "decode", repeat)


@each_editor
def test_seed_and_instruction_decide_the_result(tiny, name):
    editor = tiny(name)
    result = run(editor, seed=1)
    first = pixels(result.media)
    assert first.shape == (1, 67, 101, 3)
    assert (result.provenance.editor, result.provenance.seed) == (name, 1)
    assert (result.region.first() == 255).all()
    assert np.array_equal(pixels(run(editor, seed=1).media), first)
    assert not np.array_equal(pixels(run(editor, seed=2).media), first)
    assert not np.array_equal(pixels(run(editor, instruction="put a hat on the dog", seed=1).media), first)


@each_editor
@pytest.mark.parametrize("size", [(101, 67), (45, 83), (150, 9), (1, 1)])
def test_nothing_is_shifted_or_cropped(tiny, monkeypatch, name, size):
    editor, source = tiny(name), scene(size)
    echo(editor, monkeypatch)
    assert np.abs(pixels(run(editor, source).media) - pixels(source)).mean() < 0.7


@each_editor
def test_each_step_is_reported_and_can_be_the_last(tiny, name):
    editor, updates = tiny(name), []
    expected = pixels(run(editor, progress=Progress(updates.append)).media)
    assert {(update.done, update.total) for update in updates if update.total} == {(0, 2), (1, 2), (2, 2)}

    updates.clear()
    progress = Progress(lambda update: (updates.append(update), update.done == 1 and progress.cancel()))
    with pytest.raises(Cancelled):
        run(editor, progress=progress)
    assert updates[-1].done == 1
    assert np.array_equal(pixels(run(editor).media), expected)


@each_editor
def test_a_reference_is_used_or_refused(tiny, name):
    editor = tiny(name)
    if editor.row.takes_reference:
        one, other = (run(editor, reference=scene((20, 31), seed=seed)).media for seed in (1, 2))
        assert one.size == (101, 67)
        assert not np.array_equal(pixels(one), pixels(other))
    else:
        with pytest.raises(Refusal, match=r"reference picture.*flux2-klein"):
            run(editor, reference=scene())


@each_editor
def test_a_selection_leaves_the_rest_identical(tiny, name):
    source, mask = scene((301, 203)), np.zeros((203, 301), np.uint8)
    mask[90:120, 130:170] = 255
    result = edit_selection(tiny(name).edit, Request(source, "make it red"), Media.of([mask]), Progress())
    changed = (result.media.first() != source.first()).any(axis=2)
    assert changed[mask > 0].mean() > 0.99
    assert not changed[result.region.first() == 0].any()
    assert changed.sum() < 2 * np.count_nonzero(mask)


@each_editor
def test_bf16_spares_the_components_that_need_fp32(tiny, name):
    editor = tiny(name, precision="bf16")
    assert run(editor).media.first().std() > 0
    module = module_of(editor)
    assert module.text_encoder.dtype == torch.bfloat16
    assert module.vae.dtype == (torch.float32 if name == "lucy-edit" else torch.bfloat16)


@each_editor
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_offloading_does_not_change_the_result(tiny, monkeypatch, unloaded, name, device):
    editor, results = tiny(name, device=device), {}
    if device == "cpu":  # diffusers asks for "cpu:0", which accelerate mishandles
        monkeypatch.setattr(accelerate, "cpu_offload", lambda model, _, **options: cpu_offload(model, "cpu", **options))
    for offload in Offload:
        loader.free_large()
        monkeypatch.setattr(memory, "choose_offload", lambda *_, offload=offload: offload)
        results[offload] = pixels(run(editor).media)
    assert module_of(editor).text_encoder.device.type == "meta"
    assert np.abs(results[Offload.MODEL] - results[Offload.NONE]).max() <= 1
    assert np.abs(results[Offload.SEQUENTIAL] - results[Offload.NONE]).max() <= 1


@pytest.mark.parametrize("count", [2, 8, 9, 10, 23])
def test_a_clip_keeps_every_frame_in_its_place(tiny, monkeypatch, count):
    editor, source = tiny("lucy-edit"), scene(count=count)
    echo(editor, monkeypatch)
    result = run(editor, source)
    assert result.media.times == source.times
    assert len(list(result.region.frames())) == count
    assert np.abs(pixels(result.media) - pixels(source)).mean(axis=(1, 2, 3)).max() < 0.7


def test_a_long_clip_shows_a_preview_and_is_finished_when_edit_returns(tiny):
    editor, updates = tiny("lucy-edit"), []
    result = run(editor, scene(count=12), progress=Progress(updates.append))
    (early,) = [update for update in updates if update.preview is not None]
    assert (early.done, early.total) == (2, 4)
    assert early.seconds_left > 0

    transformer = weakref.ref(module_of(editor).transformer)
    loader.free_large()
    assert transformer() is None
    assert len(pixels(result.media)) == 12
    assert np.array_equal(result.media.first(), early.preview)


def test_alpha_is_kept_and_what_it_hides_is_not_seen(tiny):
    editor, colours = tiny("lucy-edit"), pixels(scene(count=2)).astype(np.uint8)
    alpha = np.where(colours[..., :1] < 100, 0, colours[..., :1])
    shown, other = (
        pixels(run(editor, Media.of(list(np.concatenate([np.where(alpha, colours, hidden), alpha], 3)))).media)
        for hidden in (0, 200)
    )
    assert np.array_equal(shown[..., 3:], alpha)
    assert np.array_equal(shown, other)


@pytest.mark.parametrize("name", [name for name in NAMES if not PUBLISHED[name].clips])
def test_photo_editors_refuse_clips(name):
    with pytest.raises(Refusal, match=r"photos only.*lucy-edit"):
        run(PublishedEditor(PUBLISHED[name]), scene(count=2))


def test_a_blacked_out_picture_is_a_refusal(tiny, unloaded):
    editor = tiny("instruct-pix2pix")
    module_of(editor).safety_checker.concept_embeds_weights.data.fill_(-2)  # a threshold below any cosine
    with pytest.raises(Refusal, match="safety checker"):
        run(editor)


def test_qwen_reads_the_picture_as_its_processor_intends(tiny):
    module, picture = module_of(tiny("qwen-image-edit")), Image.fromarray(scene().first())
    inputs = module.processor(
        text="<|vision_start|><|image_pad|><|vision_end|>red", images=picture, return_tensors="pt"
    )
    intended = module.text_encoder(**inputs).logits
    del inputs["mm_token_type_ids"]  # as the pipeline calls it
    assert torch.equal(module.text_encoder(**inputs).logits, intended)
    assert not torch.equal(module.text_encoder.forward(**inputs).logits, intended)


@pytest.mark.parametrize(
    "exhaust",
    [lambda: torch.empty(1 << 60, dtype=torch.uint8), lambda: np.empty(1 << 60, np.uint8), None],
    ids=["torch", "numpy", "cuda"],
)
def test_running_out_of_memory_frees_the_model_and_gives_advice(tiny, exhaust):
    def fail(*_):
        if exhaust is None:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        exhaust()

    editor = tiny("instruct-pix2pix")
    unet = weakref.ref(module_of(editor).unet)
    unet().register_forward_pre_hook(fail)
    with pytest.raises(UserError, match=r"ran out of memory.*smaller editor") as held:
        run(editor)
    assert unet() is None, held
    assert run(editor).media.size == (101, 67)


def test_other_failures_are_not_blamed_on_memory(tiny, unloaded):
    editor = tiny("instruct-pix2pix")
    module_of(editor).unet.register_forward_pre_hook(lambda *_: torch.ones(2) @ torch.ones(3))
    with pytest.raises(RuntimeError, match="size"):
        run(editor)


def test_too_little_ram_is_refused_before_loading(tiny, folder_of, monkeypatch, unloaded):
    editor = tiny("lucy-edit")
    on_disk = sum(file.stat().st_size for file in folder_of("lucy-edit").glob("*/*.safetensors"))
    monkeypatch.setattr(memory, "free_ram", lambda: on_disk // 2)
    with pytest.raises(ModelUnavailable, match=r"lucy-edit needs about .* GB of RAM"):
        run(editor)
    monkeypatch.setattr(memory, "free_ram", lambda: on_disk)
    assert run(editor).media.size == (101, 67)


@pytest.mark.parametrize(
    ("ram", "gpu", "expected"),
    [
        (4, 24, Offload.NONE),
        (32, 12, Offload.MODEL),
        (32, 8, Offload.SEQUENTIAL),
        (32, None, Offload.NONE),
        (12, 12, None),
        (17, None, None),
    ],
)
def test_offload_is_the_least_that_fits(ram, gpu, expected):
    arguments = PUBLISHED["flux2-klein"], [8e9, 8e9, 2e8], ram * 1e9, gpu and gpu * 1e9
    if expected is None:
        with pytest.raises(ModelUnavailable, match="RAM"):
            memory.choose_offload(*arguments)
    else:
        assert memory.choose_offload(*arguments) is expected


def test_another_kind_of_pipeline_is_named_as_such(tiny, folder_of):
    with pytest.raises(ModelUnavailable, match="cannot serve as flux2-klein"):
        run(tiny("flux2-klein", folder_of("instruct-pix2pix")))


def test_damaged_weights_are_named_as_such(tiny, folder_of, tmp_path):
    folder = shutil.copytree(folder_of("lucy-edit"), tmp_path / "copy")
    (folder / "vae/diffusion_pytorch_model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ModelUnavailable, match="cannot serve as lucy-edit"):
        run(tiny("lucy-edit", folder))


def test_code_in_the_folder_is_not_run(tiny, folder_of, tmp_path):
    folder = shutil.copytree(folder_of("lucy-edit"), tmp_path / "copy")
    (folder / "vae/custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    index = folder / "model_index.json"
    index.write_text(index.read_text().replace('"diffusers",\n    "AutoencoderKLWan"', '"custom", "Vae"'))
    with pytest.raises(ModelUnavailable, match="custom code"):
        run(tiny("lucy-edit", folder))
    assert not (tmp_path / "ran").exists()
