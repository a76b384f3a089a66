"""Where an editor attends to the object phrase and the edit phrase."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from engine.animation.phrases import phrases_of, span_of
from engine.diffusion.attention import intercepting
from engine.diffusion.model import EditingModel
from engine.diffusion.tensors import as_tensor
from engine.editors.published import pipeline
from engine.editors.published.table import Published
from engine.errors import UserError
from engine.media import Frame, Media, Size, resize
from engine.media.canvas import Canvas
from engine.models import loader, pipelines
from engine.perception.text import text_model

_KLEIN_TEXT = 512  # tokens, most of them padding


class PhraseAttention:
    """Sums the attention between each phrase's tokens and the edited picture's, both ways, and changes nothing."""

    def __init__(self, phrases: Sequence[Sequence[int]], first_cell: int, grid: Size) -> None:
        """Tokens are given by their place in the joint sequence, which may count from its end."""
        self.phrases, self._grid = [list(tokens) for tokens in phrases], grid
        self._cells = slice(first_cell, first_cell + grid[0] * grid[1])
        self._sums = torch.zeros(len(phrases), grid[0] * grid[1])

    def add(self, query: Tensor, key: Tensor, mask: Tensor | None) -> None:
        """Queries and keys are (1, heads, tokens, width), and the mask (1, 1, 1, tokens)."""
        marks = torch.zeros_like(key)
        for column, tokens in enumerate(self.phrases):
            marks[:, :, tokens, column] = 1
        # Attention with marks for values gives each cell's share for a phrase without the square of probabilities.
        to_text = scaled_dot_product_attention(query[:, :, self._cells], key, marks, mask)
        for column, tokens in enumerate(self.phrases):
            with torch.autocast(key.device.type, enabled=False):
                logits = query[:, :, tokens].float() @ key.float().mT * key.shape[-1] ** -0.5
            to_cells = (logits if mask is None else logits.masked_fill(~mask, -torch.inf)).softmax(-1)[..., self._cells]
            both = to_cells.mean((0, 1, 2)) + to_text[..., column].float().mean((0, 1)) / len(tokens)
            self._sums[column] += both.cpu()

    def map(self) -> np.ndarray:
        """(rows, columns): the mean of the phrases' maps, each scaled to run from 0 to 1."""
        least, most = self._sums.aminmax(dim=1, keepdim=True)
        scaled = (self._sums - least) / (most - least).clamp(min=1e-12)
        return scaled.mean(0).reshape(self._grid[::-1]).numpy()


def compact_attention(model: EditingModel, picture: Frame, prompt: str, seed: int) -> np.ndarray:
    """The map of the compact editor, as it samples `prompt`: one of the sentences that it is given."""
    phrases, size = phrases_of(prompt), model.codec.picture_size(picture.shape[1] / picture.shape[0])
    source = model.codec.encode_source(as_tensor([Media.of([resize(picture, size)])]).to(loader.device()))
    text, spans = model.embed([prompt]), [span_of(phrase, prompt) for phrase in (phrases.object, phrases.edit)]
    from_end = [[token - text.mask.shape[1] for token in tokens] for tokens in _tokens(text_model()[0], prompt, spans)]
    watched = PhraseAttention(from_end, 0, (source.tokens.shape[-1], source.tokens.shape[-2]))

    def attend(index: int, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        watched.add(query, key, mask)
        return scaled_dot_product_attention(query, key, value, mask)

    # Until the source is dropped it is the source's tokens that hold the picture, and the target's only noise.
    # In the shipped weights, the blocks after the next one no longer attend to the words from the object.
    with intercepting(model.backbone.attentions[model.architecture.drop_after :][:1], attend):
        model.sample(source, text, seed)
    return watched.map()


class KleinAttention:
    """FLUX.2 klein's map, gathered while it edits a picture of `size` by `instruction`."""

    def __init__(self, row: Published, size: Size, instruction: str, spans: Sequence[range]) -> None:
        self._module = pipeline.load(row, pipelines.require_folder(row)).module
        self._canvas, self._cell, self._passes = Canvas.fit(size, row.area, row.multiple), row.multiple, 0
        chat = self._module.tokenizer.apply_chat_template(
            [{"role": "user", "content": instruction}],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )
        offset = chat.index(instruction)
        spans = [range(span.start + offset, span.stop + offset) for span in spans]
        tokens = _tokens(self._module.tokenizer, chat, spans, truncation=True, max_length=_KLEIN_TEXT)
        width, height = self._canvas.size
        self.watched = PhraseAttention(tokens, _KLEIN_TEXT, (width // self._cell, height // self._cell))

    @contextmanager
    def watching(self) -> Iterator[None]:
        transformer = self._module.transformer
        blocks = [*transformer.transformer_blocks, *transformer.single_transformer_blocks]
        with intercepting([block.attn for block in blocks], self._attend):
            yield

    def map(self) -> np.ndarray:
        """Without the cells that only pad a thin picture."""
        columns, rows = (-(-side // self._cell) for side in self._canvas.content)
        return self.watched.map()[:rows, :columns]

    def _attend(self, index: int, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        self._passes += index == 0
        if self._passes % 2 or not self._module.do_classifier_free_guidance:  # the unconditional pass comes second
            self.watched.add(query, key, mask)
        return scaled_dot_product_attention(query, key, value, mask)


def _tokens(tokenizer: Any, text: str, spans: Sequence[range], **options: object) -> list[list[int]]:
    offsets = tokenizer(text, return_offsets_mapping=True, **options).offset_mapping
    found = [
        [at for at, (start, end) in enumerate(offsets) if start < span.stop and end > span.start] for span in spans
    ]
    if not all(found):
        raise UserError("The editor does not read as far as the object phrase and the edit phrase. Shorten the prompt.")
    return found
