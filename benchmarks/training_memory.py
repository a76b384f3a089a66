"""The peak of live tensors in a pass of each full-size recipe on its longest clip, against the trainer's estimate.

python -m benchmarks.training_memory [wan] [hunyuan]

The transformers have their published shapes, and tensors that hold no values, so this runs on any machine. It leaves
out what the estimate reserves: the VAE, a GPU's own needs and fragmentation.
"""

import sys
import tempfile
import weakref
from pathlib import Path

import torch
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from engine.diffusion.adapter import AdaptedModel
from engine.diffusion.adapter_card import Adapter
from engine.diffusion.backbones.base import Backbone, Text
from engine.diffusion.bases import find_base
from engine.diffusion.generators.pretrained import BACKBONES, Pretrained
from tests.diffusion.tiny import save_tiny
from train.choices import shipped_recipes
from train.memory import RESERVE, memory_for

SHAPES = {"wan": {"num_attention_heads": 12, "ffn_dim": 8960, "num_layers": 30}, "hunyuan": {}}
WORDS = 32


class Weightless(Pretrained):
    two_passes = False  # or a pass would ask which prompts to drop, which takes values

    def new_backbone(self) -> Backbone:
        kind = BACKBONES[self.base.family]
        torch.set_default_dtype(torch.bfloat16)
        transformer = kind.transformer_class(**SHAPES[self.base.family])
        torch.set_default_dtype(torch.float32)
        return kind(transformer.requires_grad_(False))


class Peak(TorchDispatchMode):
    """Of the tensors that are made within it."""

    def __init__(self, known: list[torch.Tensor]) -> None:
        super().__init__()
        self._seen = weakref.WeakSet(tensor.untyped_storage() for tensor in known)
        self._now = self.bytes = sum(tensor.nbytes for tensor in known)

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):  # type: ignore[no-untyped-def]
        result = function(*args, **kwargs or {})
        for storage in (leaf.untyped_storage() for leaf in tree_leaves(result) if torch.is_tensor(leaf)):
            if storage not in self._seen:
                self._seen.add(storage)
                self._count(storage.nbytes())
                weakref.finalize(storage, self._count, -storage.nbytes())
        return result

    def _count(self, change: int) -> None:
        self._now += change
        self.bytes = max(self.bytes, self._now)


def peak_bytes(name: str, folder: Path) -> int:
    recipe, base = shipped_recipes()[name], Weightless(find_base(str(save_tiny(name, folder))))
    with torch.device("meta"):
        model = AdaptedModel(base, recipe.model_table(Adapter))
    model.backbone.transformer.enable_gradient_checkpointing()
    with FakeTensorMode(allow_non_fake_inputs=True):
        for module in model.modules():
            for key, weights in module.named_parameters(recurse=False):
                empty = torch.empty(weights.shape, dtype=weights.dtype)
                module._parameters[key] = torch.nn.Parameter(empty, weights.requires_grad)
            for key, buffer in module.named_buffers(recurse=False):
                module._buffers[key] = torch.empty(buffer.shape, dtype=buffer.dtype)
        trained = list(model.learned().values())
        for weights in trained:
            weights.grad = torch.zeros_like(weights)
        side, frames = recipe.clip_side // 8, 1 + max(stage.frames for stage in recipe.stages) // 4
        latent = torch.empty(1, 16, frames, side, side)
        text = Text(torch.empty(1, WORDS, 4096), torch.ones(1, WORDS, dtype=torch.long), torch.empty(1, 768))
        with Peak([*model.parameters(), *(weights.grad for weights in trained)]) as peak:
            model({"source": latent, "target": latent, **text._asdict()}, None)["velocity"].backward()
    moments = 2 * sum(weights.nbytes for weights in trained)
    return moments + peak.bytes


def main() -> None:
    for name in sys.argv[1:] or SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            peak, estimate = peak_bytes(name, Path(folder)), memory_for(shipped_recipes()[name]).needed
        print(f"{name}: {peak / 1e9:.1f} GB; estimated {(estimate - RESERVE) / 1e9:.1f} + {RESERVE / 1e9:.0f} reserved")


if __name__ == "__main__":
    main()
