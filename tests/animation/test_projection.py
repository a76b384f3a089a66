"""The modes, on the real pipelines of Wan 2.2 TI2V-5B and HunyuanVideo 1.5 and on the compact generator."""

import diffusers
import numpy as np
import pytest
import torch
from PIL import Image

from engine.animation.animator import Animator
from engine.animation.goal import Goal
from engine.animation.modes import DONOR, FREE, FULL, MODES, PARTIAL, find_mode
from engine.animation.phrases import Phrases
from engine.animation.sampling import Sampling
from engine.animation.support import Support
from engine.diffusion.generators.base import open_generator
from engine.diffusion.tensors import as_tensor
from engine.errors import Cancelled, UserError
from engine.media import Media
from engine.progress import Progress
from tests.animation import tiny_hunyuan15
from tests.samples import texture

PROMPT = 'a sign turns to say "open"'  # quoted words go through HunyuanVideo's second text encoder
STEPS, FRAMES, SIDE, SEED = 3, 9, 64, 5
pytestmark = pytest.mark.usefixtures("fp32")


@pytest.fixture(scope="module")
def folders(tiny_generator, tmp_path_factory):
    hunyuan = tiny_hunyuan15.save(tmp_path_factory.mktemp("hunyuan15"))
    return {"wan": str(tiny_generator("wan-5b")), "hunyuan": str(hunyuan), "compact": "compact"}


@pytest.fixture(scope="module")
def goal():
    """The support fills the top left quarter, and reaches 12 pixels into the top right one."""
    picture = np.ascontiguousarray(texture(SIDE, SIDE))
    mask = np.zeros((SIDE, SIDE), np.uint8)
    mask[:32, :44] = 255
    return Goal(picture, PROMPT, Phrases("sign", "open"), 255 - picture, Support(mask, "painted"), "test")


def animator_for(generator, goal, progress=None):
    if generator.base.family == "compact":
        return Animator(generator, [goal], ["a grey background"], Sampling(STEPS), progress or Progress())
    return Animator(generator, [goal], [PROMPT], Sampling(STEPS, 3.0, FRAMES, SIDE), progress or Progress())


def as_last(generator, picture):
    return generator.codec.encode(as_tensor([Media.of([picture] * 5)]))[:, :, 1]


def stock(name, folder):
    kind = diffusers.WanImageToVideoPipeline if name == "wan" else diffusers.HunyuanVideo15ImageToVideoPipeline
    pipeline = kind.from_pretrained(folder)
    pipeline.set_progress_bar_config(disable=True)
    return pipeline


def call(pipeline, goal, noise, **options):
    if isinstance(pipeline, diffusers.WanImageToVideoPipeline):
        options |= {"height": SIDE, "width": SIDE, "guidance_scale": 3.0}
    picture = Image.fromarray(goal.picture)
    return pipeline(picture, PROMPT, num_frames=FRAMES, num_inference_steps=STEPS, latents=noise.cpu(), **options)[0]


@pytest.mark.parametrize("name", ["wan", "hunyuan"])
def test_no_weight_is_the_stock_pipeline(name, folders, goal):
    generator = open_generator(folders[name])
    animator, noise = animator_for(generator, goal), generator.noise(SEED, (SIDE, SIDE), FRAMES)
    pipeline, ours = stock(name, folders[name]), animator.latents(FREE, [SEED])
    torch.testing.assert_close(ours.cpu(), call(pipeline, goal, noise, output_type="latent"), atol=2e-3, rtol=0)
    frames = np.stack(list(animator.animate(FREE, [SEED])[0].media.frames())) / 255
    assert np.abs(frames - call(pipeline, goal, noise, output_type="np")[0]).max() < 1.1 / 255
    assert (ours - animator.latents(PARTIAL, [SEED])).abs().max() > 0.1


@pytest.mark.parametrize("name", ["wan", "hunyuan", "compact"])
def test_the_projection_holds_at_every_step(name, folders, goal, monkeypatch):
    """Within the support the solver's own state is the endpoint under that step's noise, whatever UniPC corrects."""
    generator, states = open_generator(folders[name]), []
    solver = diffusers.UniPCMultistepScheduler if name == "wan" else diffusers.FlowMatchEulerDiscreteScheduler
    step = solver.step

    def spy(self, velocity, timestep, noisy, **options):
        states.append((float(self.sigmas[len(states)]), noisy))
        return step(self, velocity, timestep, noisy, **options)

    monkeypatch.setattr(solver, "step", spy)
    animator = animator_for(generator, goal)
    final = animator.latents(PARTIAL, [SEED])
    states.append((0.0, final))
    endpoint, noise = as_last(generator, goal.endpoint), generator.noise(SEED, (SIDE, SIDE), animator.frames)
    half = noise.shape[-1] // 2
    assert len(states) == STEPS + 1
    for sigma, state in states:
        error = (state[:, :, -1] - torch.lerp(endpoint, noise[:, :, -1], sigma)).abs()
        assert error[..., :half, :half].max() < 0.01
    assert error[..., half:, :].max() > 0.1


def test_wan_is_shown_the_blend_with_fractional_timesteps(folders, goal):
    generator, calls = open_generator(folders["wan"]), []
    animator = animator_for(generator, goal)
    with generator.backbone.transformer.register_forward_pre_hook(lambda _, inputs: calls.append(inputs)):
        animator.latents(PARTIAL, [SEED])
    weights = torch.tensor([1, 1, 1, 1, 0, 0, 0, 0, 1, 12 / 32, 0, 0])  # three latent frames of 2×2 tokens
    assert len(calls) == 2 * STEPS
    for _, timesteps, _ in calls:
        torch.testing.assert_close(timesteps[0].cpu(), timesteps.max().cpu() * (1 - weights))
    noise = generator.noise(SEED, (SIDE, SIDE), FRAMES)[:, :, -1]
    blend = torch.lerp(noise, as_last(generator, goal.endpoint), 12 / 32)
    torch.testing.assert_close(calls[0][0][:, :, -1, :2, 2:], blend[..., :2, 2:])


@pytest.mark.parametrize("mode", ["partial", "soft:0.25"])
def test_hunyuan_is_the_stock_pipeline_projected_after_each_step(mode, folders, goal):
    generator, pipeline = open_generator(folders["hunyuan"]), stock("hunyuan", folders["hunyuan"])
    noise, endpoint = generator.noise(SEED, (SIDE, SIDE), FRAMES).cpu(), as_last(generator, goal.endpoint).cpu()
    weight = torch.full((4, 4), 0.25)
    if mode == "partial":
        weight.zero_()[:2, :3] = 1  # 12 of the third cell's 16 pixels are support
    scheduler, step = pipeline.scheduler, pipeline.scheduler.step

    def projecting(*arguments, **options):
        [latent] = step(*arguments, **options)
        sigma = scheduler.sigmas[scheduler.step_index]
        latent[:, :, -1] = weight * ((1 - sigma) * endpoint + sigma * noise[:, :, -1]) + (1 - weight) * latent[:, :, -1]
        return (latent,)

    scheduler.step = projecting
    ours = animator_for(generator, goal).latents(find_mode(mode), [SEED]).cpu()
    torch.testing.assert_close(ours, call(pipeline, goal, noise, output_type="latent"), atol=2e-3, rtol=0)


def test_what_each_mode_ends_on(folders, goal):
    generator = open_generator("compact")
    animator, endpoint = animator_for(generator, goal), as_last(generator, goal.endpoint)
    last = {mode.name: animator.latents(mode, [SEED])[:, :, -1] for mode in MODES.values()}
    donor = as_last(generator, list(animator.animate(PARTIAL, [SEED])[0].generated.frames())[-1])
    torch.testing.assert_close(last[FULL.name], endpoint)
    torch.testing.assert_close(last[DONOR.name][..., :4, :5], endpoint[..., :4, :5])
    torch.testing.assert_close(last[DONOR.name][..., 4:, :], donor[..., 4:, :])
    assert 0 < (last["soft"] - endpoint).norm() < (last[FREE.name] - endpoint).norm()


def test_an_empty_support_is_endpoint_free_and_a_whole_one_full(folders, goal):
    generator = open_generator(folders["wan"])
    for level, same in ((0, FREE), (255, FULL)):
        repainted = goal.repainted(np.full((8, 8), level, np.uint8))
        animator = animator_for(generator, repainted)
        assert torch.equal(animator.latents(PARTIAL, [SEED]), animator.latents(same, [SEED]))
        assert same.name in repainted.support.warning


def test_a_thin_picture_keeps_its_shape_and_the_work_can_be_cancelled(folders, goal):
    strip = Goal(
        goal.picture[:7], PROMPT, goal.phrases, goal.endpoint[:7], Support(goal.support.mask[:7], "region"), ""
    )
    generator, updates = open_generator(folders["hunyuan"]), []
    progress = Progress(updates.append)
    animator = animator_for(generator, strip, progress)
    clip = animator.animate(PARTIAL, [SEED])[0].media
    assert [frame.shape for frame in clip.frames()] == [(7, SIDE, 3)] * FRAMES
    assert [update.done for update in updates if update.total] == list(range(STEPS + 1))
    progress.cancel()
    with pytest.raises(Cancelled):
        animator.animate(FULL, [SEED])


def test_hunyuan_takes_its_settings_from_its_files_and_needs_a_first_frame(folders):
    generator = open_generator(folders["hunyuan"])
    assert (generator.base.guidance, generator.base.area) == (3.0, SIDE**2)
    with pytest.raises(UserError, match="first frame"):
        generator.generate(["a ball"], 0, (32, 32), 5)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("name", ["wan", "hunyuan"])
def test_in_bf16_a_goal_moves_the_last_frame(name, device, folders, goal, workspace):
    (workspace / "settings.toml").write_text(f"device = '{device}'\nprecision = 'bf16'")
    animator = animator_for(open_generator(folders[name]), goal)
    free, donor = (animator.latents(mode, [SEED]) for mode in (FREE, DONOR))
    assert free.device.type == device
    assert torch.stack([free, donor]).isfinite().all()
    assert (free - donor)[:, :, -1].abs().max() > 0.1
