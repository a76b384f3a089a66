"""HunyuanVideo 1.5 as a generator: it also has an image encoder, and keeps its guidance and size in its files."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import torch
from PIL import Image
from torch import Tensor
from transformers import SiglipImageProcessor, SiglipVisionModel

from engine.diffusion.backbones.hunyuan15 import Hunyuan15Backbone, Start
from engine.diffusion.bases import Base
from engine.diffusion.generators.pretrained import Pretrained
from engine.errors import UserError
from engine.media import Frame
from engine.models import loader


class Hunyuan15(Pretrained):
    def __init__(self, base: Base) -> None:
        super().__init__(base)
        with self._reading():
            config, guider = self.config("transformer"), self.config("guider", "guider_config.json")
        if config.get("use_meanflow") or not (self.folder / "image_encoder").is_dir():
            raise UserError(f"{self.folder} is a step-distilled or text-to-video HunyuanVideo 1.5. Use an i2v one.")
        self.base = replace(base, guidance=guider["guidance_scale"], area=config["target_size"] ** 2)

    @torch.no_grad()
    def start(self, pictures: Sequence[Frame], latent: Tensor) -> Start:
        """`latent` is that of the pictures."""
        with self._reading():
            processor, encoder = loader.cached((self.folder, "image encoder"), self._image_encoder)
        pixels = processor(images=list(map(Image.fromarray, pictures)), return_tensors="pt")
        return Start(latent, encoder(**pixels.to(encoder.device, encoder.dtype)).last_hidden_state)

    def predicting_from(self, start: Start) -> Callable[..., Tensor]:
        """For `denoiser`."""
        return partial(cast(Hunyuan15Backbone, self.backbone).predict, start=start)

    def _image_encoder(self) -> tuple[Any, Any]:
        processor = SiglipImageProcessor.from_pretrained(self.folder / "feature_extractor")
        return processor, loader.frozen(SiglipVisionModel, self.folder / "image_encoder")
