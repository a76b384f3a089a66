"""What a user would run instead of `layers`: the same detector, then SAM 2, both as transformers ships them."""

from collections.abc import Iterator

import numpy as np
import torch
from transformers import (
    DetrForObjectDetection,
    DetrImageProcessor,
    Sam2Model,
    Sam2Processor,
    Sam2VideoModel,
    Sam2VideoProcessor,
)

from engine.language.colours import BASIC
from engine.layers.operations import Recolour
from engine.layers.scene import Layer, Scene
from engine.media import Frame, Mask
from engine.models import hub


class Stock:
    """In fp32, with SAM 2 at 1024 pixels. It takes the best box for the class whatever its score, and never refuses."""

    def __init__(self) -> None:
        detector, segmenter = hub.fetch("detector"), hub.fetch("segmenter")
        self._detector = DetrImageProcessor.from_pretrained(detector), DetrForObjectDetection.from_pretrained(detector)
        self._photos = Sam2Processor.from_pretrained(segmenter), Sam2Model.from_pretrained(segmenter)
        self._clips = Sam2VideoProcessor.from_pretrained(segmenter), Sam2VideoModel.from_pretrained(segmenter)

    @torch.inference_mode()
    def box(self, frame: Frame, names: list[str]) -> list[float]:
        processor, model = self._detector
        output = model(**processor(images=frame, return_tensors="pt"))
        classes = [index for index, label in model.config.id2label.items() if label in names]
        x, y, width, height = output.pred_boxes[0, output.logits[0].softmax(-1)[:, classes].sum(1).argmax()].tolist()
        return (np.array([2 * x - width, 2 * y - height, 2 * x + width, 2 * y + height]) / 2 * _sides(frame)).tolist()

    @torch.inference_mode()
    def photo(self, frame: Frame, names: list[str]) -> Mask:
        processor, model = self._photos
        inputs = processor(images=frame, input_boxes=[[self.box(frame, names)]], return_tensors="pt")
        logits = model(**inputs, multimask_output=False).pred_masks
        return _recolour(frame, processor.post_process_masks(logits, inputs["original_sizes"])[0][0, 0])

    @torch.inference_mode()
    def clip(self, frames: list[Frame], names: list[str]) -> Iterator[Mask]:
        processor, model = self._clips
        session, shape = processor.init_video_session(), frames[0].shape[:2]
        box = self.box(frames[0], names)
        processor.add_inputs_to_inference_session(session, 0, [1], input_boxes=[[box]], original_size=shape)
        for frame in frames:
            pixels = processor(images=frame, return_tensors="pt").pixel_values[0]
            logits = model(inference_session=session, frame=pixels).pred_masks
            yield _recolour(frame, processor.post_process_masks([logits], [shape])[0][0, 0])


def _sides(frame: Frame) -> list[int]:
    return [frame.shape[1], frame.shape[0]] * 2


def _recolour(frame: Frame, inside: torch.Tensor) -> Mask:
    """Paints the frame, so that both sides do the whole job, and returns the mask to be scored."""
    mask = inside.numpy().astype(np.uint8) * 255
    Recolour(BASIC["blue"])(Scene(frame, (Layer.lift(frame, mask),)), [0]).render()
    return mask
