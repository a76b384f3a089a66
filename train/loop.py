"""The training loop."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from engine.diffusion.checkpoint import Card, current_embedders, save_checkpoint
from engine.diffusion.model import EditingModel
from engine.errors import UserError
from engine.language import wording
from engine.language.colours import BASIC
from engine.models import loader
from engine.progress import Progress
from synth.collage.pairs import Collages
from synth.materials.library import Library
from train.batches import Batch, make_batch
from train.recipe import Recipe
from train.run import Run


def train(recipe: Recipe, run: Run, library: Library, progress: Progress) -> int:
    """Train until the recipe ends, from wherever the run last saved. Returns the steps taken in all."""
    collages = Collages(library, recipe.mix)
    with run.held():
        state = run.load()
        if state and Recipe.model_validate_json(state["recipe"]).model != recipe.model:
            raise UserError(f"The run {run.name} has another model than this recipe. Choose a new name with --run.")
        with torch.random.fork_rng():
            torch.manual_seed(recipe.seed)
            model = EditingModel(recipe.model).to(loader.device())
        optimisers = _optimisers(model, recipe.weight_decay)
        log: list[dict[str, float]] = []
        if state:
            model.load_state_dict(state["model"])
            for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
                optimiser.load_state_dict(saved)
            log = state["log"]

        def save() -> None:
            # The editor first: a run whose state says that it finished then always has its final weights.
            save_checkpoint(model, _card(recipe, collages, len(log)), run.checkpoint)
            moments = [optimiser.state_dict() for optimiser in optimisers]
            run.save(
                {"recipe": recipe.model_dump_json(), "model": model.state_dict(), "optimisers": moments, "log": log}
            )

        remaining = range(len(log), recipe.steps)
        for step in progress.over(remaining, f"Training {run.name}", len(remaining)):
            stage, stage_step = recipe.stage_at(step)
            batch = make_batch(model, collages, stage, recipe.seed, step)
            losses = _step(model, optimisers, batch, recipe, step, stage.rate_at(stage_step))
            log.append({"step": step + 1, **losses})
            if len(log) % recipe.save_every == 0 or len(log) == recipe.steps:
                save()
    return len(log)


def _optimisers(model: EditingModel, weight_decay: float) -> list[torch.optim.Optimizer]:
    """Muon for the blocks' matrices, and AdamW for the rest."""
    matrices: list[torch.Tensor] = []
    rest: list[torch.Tensor] = []
    for name, weights in model.named_parameters():
        in_block = "transformer_blocks" in name and "norm" not in name
        (matrices if in_block and weights.ndim == 2 else rest).append(weights)
    return [
        torch.optim.Muon(matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, fused=True),
    ]


def _fast_attention() -> AbstractContextManager:
    """On a CPU, plain bf16 matrix products beat the fused attention kernel at these lengths."""
    if loader.device().type != "cpu" or loader.dtype() != torch.bfloat16:
        return nullcontext()
    torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)  # despite its name, this governs the CPU too
    return sdpa_kernel(SDPBackend.MATH)


def _step(
    model: EditingModel, optimisers: list[torch.optim.Optimizer], batch: Batch, recipe: Recipe, step: int, rate: float
) -> dict[str, float]:
    generator = torch.Generator().manual_seed(recipe.seed * 1_000_003 + step)
    with _fast_attention():
        losses = model.losses(*batch, recipe.pure_noise, generator)
    torch.stack(list(losses.values())).sum().backward()
    if not torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
        raise UserError(f"Training diverged at step {step + 1}. The last save is kept; lower the rate and resume.")
    for optimiser in optimisers:
        optimiser.param_groups[0]["lr"] = rate
        optimiser.step()
        optimiser.zero_grad()
    return {name: round(loss.item(), 4) for name, loss in losses.items()}


def _card(recipe: Recipe, collages: Collages, steps: int) -> Card:
    return Card(
        architecture=recipe.model,
        embedders=current_embedders(),
        kinds=[kind for kind in recipe.mix.kinds if kind in wording.kinds()],
        names=collages.names,
        colours=list(BASIC),
        frames=recipe.stage_at(steps - 1)[0].frames,
        steps=steps,
    )
