"""Carrying masks through a shot: SAM 2 on keyframes, and optical flow between them."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from transformers import Sam2VideoConfig, Sam2VideoInferenceSession, Sam2VideoModel

from engine.geometry import mask_iou
from engine.layers.spread import tidied
from engine.media import Frame, Mask, resize
from engine.models import loader
from engine.perception.flow import flow_size, grey_at, pixel_grid
from engine.perception.footage import Footage
from engine.perception.pixels import model_input
from engine.perception.segmenter import SIDE, as_mask, at_working_size

LONGEST_STRIDE = 8
FLOW_SIDE = 448
# How well flow must reproduce a keyframe's mask from the one before, as IoU, to stand in between them; and to go on
# with longer strides.
GOOD_FLOW, VERY_GOOD_FLOW = 0.86, 0.92
RECENT_MEMORIES = 3  # of SAM 2's six: keyframes lie further apart than the frames that it was trained on


def _build(folder: Path) -> Any:
    return loader.frozen(Sam2VideoModel, folder, config=at_working_size(Sam2VideoConfig.from_pretrained(folder)))


def video_segmenter() -> Any:
    return loader.load_role("segmenter", _build)


class _Follower:
    """One SAM 2 session. It forgets all but the first and the last few frames, so that memory stays flat."""

    def __init__(self, frame: Frame, masks: list[Mask]) -> None:
        self._model = model = video_segmenter()
        places = dict.fromkeys(("inference_device", "inference_state_device", "video_storage_device"), model.device)
        self._session = Sam2VideoInferenceSession(dtype=model.dtype, **places)
        for number, mask in enumerate(masks):
            prompt = torch.tensor(resize(mask, (SIDE, SIDE)) > 127)[None, None]
            self._session.add_mask_inputs(self._session.obj_id_to_idx(number), 0, prompt)
        self._session.obj_with_new_inputs = list(range(len(masks)))
        self._seen = 0
        self(frame)

    def __call__(self, frame: Frame) -> list[Mask]:
        picture = model_input(self._model, [frame], (SIDE, SIDE))
        output = self._model(inference_session=self._session, frame_idx=self._seen, frame=picture)
        self._session.processed_frames.clear()
        for outputs in self._session.output_dict_per_obj.values():
            outputs["non_cond_frame_outputs"].pop(self._seen - RECENT_MEMORIES, None)
        self._seen += 1
        size = frame.shape[1], frame.shape[0]
        return [tidied(as_mask(logits, size)) for logits in output.pred_masks[:, 0].float().cpu().numpy()]


class _Flow:
    def __init__(self, footage: Footage) -> None:
        self._size = footage.size
        self._small = flow_size(footage.size, FLOW_SIDE)
        self._grey = lru_cache(2 * LONGEST_STRIDE)(lambda index: grey_at(footage[index], self._small))
        self._method = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self._method.setFinestScale(1)
        self._grid = pixel_grid(footage.size)

    def carry(self, masks: list[Mask], path: list[int]) -> list[list[Mask]]:
        """The masks of frame `path[0]` on each later frame of `path`."""
        scale = np.divide(self._size, self._small, dtype=np.float32)
        carried = [masks]
        for before, after in pairwise(path):
            flow = resize(self._method.calc(self._grey(after), self._grey(before), None) * scale, self._size)
            origins = self._grid + flow
            carried.append(
                [cv2.remap(m, origins, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for m in carried[-1]]
            )
        return carried[1:]


def propagate(footage: Footage, masks: list[Mask], path: range) -> Iterator[tuple[int, list[Mask]]]:
    """Given the masks on frame `path[0]`, yield those on each later frame of `path`, which may run backwards."""
    if len(path) < 2:
        return
    follow, flow = _Follower(footage[path[0]], masks), _Flow(footage)
    position, stride = 0, 3
    while position < len(path) - 1:
        span = list(path[position : position + stride + 1])
        forward, arrived = flow.carry(masks, span), follow(footage[span[-1]])
        agreement = min(map(mask_iou, forward[-1], arrived))
        between = span[1:-1]
        if agreement >= GOOD_FLOW:
            backward = flow.carry(arrived, span[:0:-1])[::-1]
            for step, index in enumerate(between):
                share = (step + 1) / (len(span) - 1)
                yield index, [_mixed(*pair, share) for pair in zip(forward[step], backward[step], strict=True)]
        else:
            yield from ((index, follow(footage[index])) for index in between)
        yield span[-1], arrived
        position, masks = position + len(span) - 1, arrived
        if agreement >= VERY_GOOD_FLOW:
            stride = min(stride + 2, LONGEST_STRIDE)
        elif agreement < GOOD_FLOW:
            stride = max(stride // 2, 2)


def _mixed(earlier: Mask, later: Mask, share: float) -> Mask:
    """An outline part of the way between two, rather than a double exposure of them."""
    soft = cv2.GaussianBlur(cv2.addWeighted(earlier, 1 - share, later, share, 0), (0, 0), 1.5)
    return cv2.addWeighted(soft, 4, soft, 0, -384)
