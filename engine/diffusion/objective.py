"""What the transformer's output means, and how it is scored."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch
from einops import einsum, rearrange
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, interpolate

from engine.diffusion.codec import PixelCodec
from engine.layers.paint import LUMA


class Objective(Protocol):
    def clean(self, output: Tensor, noisy: Tensor, sigma: Tensor) -> Tensor: ...


class Velocity:
    """The output is noise − clean, as in every pretrained backbone."""

    def clean(self, output: Tensor, noisy: Tensor, sigma: Tensor) -> Tensor:
        return noisy - sigma * output

    def loss(self, output: Tensor, target: Tensor, noise: Tensor) -> Tensor:
        return (output.float() - (noise - target)).square().mean()


class Clean:
    """The output is the clean latent. A token holds more pixels than a small model is wide, so it cannot pass noise."""

    def clean(self, output: Tensor, noisy: Tensor, sigma: Tensor) -> Tensor:
        return output


class Estimate(NamedTuple):
    """The clean target as `source + gate * (content - source)`, where `content = base + gain * brightness(source)`.

    Base and gain vary slowly, so they can be enlarged and applied to the source at any resolution.
    """

    gate_logits: Tensor  # (B, 1, F, H, W)
    base: Tensor  # (B, 3, F, H, W)
    gain: Tensor  # (B, 3, F, H, W)
    source: Tensor

    @property
    def content(self) -> Tensor:
        brightness = einsum(self.source, self.source.new_tensor(LUMA), "b c f h w, c -> b f h w")[:, None]
        return self.base + self.gain * brightness

    def through(self, gate: Tensor) -> Tensor:
        return self.source + gate * (self.content - self.source)

    @property
    def clean(self) -> Tensor:
        return self.through(self.gate_logits.sigmoid())


@dataclass(frozen=True)
class GatedClean:
    """Predict the clean target, and where it differs from the source. A small model cannot learn the velocity."""

    codec: PixelCodec

    @property
    def channels(self) -> int:
        return 4 * self.codec.patch**2 + 3

    def estimate(self, output: Tensor, source: Tensor) -> Estimate:
        output = output.float()
        gate_logits, base = self.codec.unpack(output[:, :-3]).split([1, 3], dim=1)
        gain = interpolate(rearrange(output[:, -3:], "b c f h w -> b (c f) h w"), source.shape[-2:], mode="bilinear")
        # Gate logits must reach several units, and the optimiser moves all outputs at one pace.
        return Estimate(4 * gate_logits, base, rearrange(gain, "b (c f) h w -> b c f h w", c=3), source)

    def losses(self, estimate: Estimate, target: Tensor, mask: Tensor) -> dict[str, Tensor]:
        def total(values: Tensor) -> Tensor:
            return values.flatten(1).sum(1)

        gate = estimate.gate_logits.sigmoid()
        # Overlap is scored on the smaller side of the outline, which for a new background is what stays.
        flip = mask.flatten(1).mean(1)[:, None, None, None, None] > 0.5
        guess, truth = torch.where(flip, 1 - gate, gate), torch.where(flip, 1 - mask, mask)
        slack = 0.005 * mask[0].numel()
        overlap = (2 * total(guess * truth) + slack) / (total(guess) + total(truth) + slack)
        # Through the true mask, so that colours are learned before the gate has found the object.
        error = total((estimate.through(mask) - target).abs()) / (3 * total(mask) + slack)
        return {
            "gate": 2 * binary_cross_entropy_with_logits(estimate.gate_logits, mask),
            "overlap": 0.5 * (1 - overlap).mean(),
            "content": error.mean(),
        }
