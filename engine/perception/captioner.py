"""Asking a vision-language model about pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from engine.media import Frame, fit_within, flatten, resize
from engine.models import loader

LONGEST_SIDE = 768


def _build(folder: Path) -> tuple[Any, Any]:
    processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
    pictures = processor.image_processor
    if hasattr(pictures, "do_image_splitting"):
        # SmolVLM would enlarge each picture, and read it as up to 17 tiles.
        pictures.do_image_splitting, pictures.size = False, dict(pictures.max_image_size)
    return processor, loader.frozen(AutoModelForImageTextToText, folder, trust_remote_code=False)


def captioner() -> tuple[Any, Any]:
    """The processor and the model."""
    return loader.load_role("captioner", _build)


@torch.inference_mode()
def ask(
    pictures: Sequence[Frame], question: str, opening: str = "", most_tokens: int = 48, stop: Sequence[str] = ()
) -> str:
    """The likeliest answer, without `opening`: words put in the model's mouth to set the answer's form.

    The answer ends with the first token that holds one of `stop`.
    """
    processor, model = captioner()
    inputs = _inputs(pictures, question, opening)
    start = inputs.input_ids.shape[1]

    def is_over(tokens: torch.Tensor, scores: object, **_: object) -> torch.Tensor:
        last = processor.decode(tokens[0, -1:])
        return torch.tensor([any(mark in last for mark in stop)], device=tokens.device)

    tokens = model.generate(**inputs, do_sample=False, max_new_tokens=most_tokens, stopping_criteria=[is_over])
    return processor.decode(tokens[0, start:], skip_special_tokens=True).strip()


@torch.inference_mode()
def chances(pictures: Sequence[Frame], question: str, answers: Sequence[str]) -> np.ndarray:
    """How likely each of `answers`, such as "Yes" and "No", is among them. Each must start with a token of its own."""
    processor, model = captioner()
    firsts = [
        {processor.tokenizer.encode(spelling, add_special_tokens=False)[0] for spelling in (answer, f" {answer}")}
        for answer in answers
    ]
    # Digits follow a lone space, which says nothing about the answer.
    shared = {token for token in set().union(*firsts) if sum(token in tokens for tokens in firsts) > 1}
    assert all(tokens - shared for tokens in firsts), "two answers start with the same token"
    logits = model(**_inputs(pictures, question), logits_to_keep=1).logits[0, -1].float()
    return torch.stack([logits[list(tokens - shared)].logsumexp(0) for tokens in firsts]).softmax(0).cpu().numpy()


def _inputs(pictures: Sequence[Frame], question: str, opening: str = "") -> Any:
    processor, model = captioner()
    content = [*({"type": "image"} for _ in pictures), {"type": "text", "text": _as_text(question)}]
    prompt = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
    if opening:
        prompt += f"{'' if prompt[-1].isspace() else ' '}{_as_text(opening)}"
    sizes = [fit_within((frame.shape[1], frame.shape[0]), LONGEST_SIDE) for frame in pictures]
    images = [Image.fromarray(flatten(resize(frame, size))) for frame, size in zip(pictures, sizes, strict=True)]
    return processor(text=[prompt], images=[images], return_tensors="pt").to(model.device, model.dtype)


def _as_text(words: str) -> str:
    """Markers such as <image> would be read as the model's own."""
    return words.replace("<", "< ")
