"""The tagger: a two-layer LSTM over frozen MiniLM states that tags every word of an instruction."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from assets import ASSETS
from engine.errors import ModelUnavailable
from engine.files import atomic
from engine.language.colours import COLOUR_WORDS
from engine.language.inflection import singular
from engine.language.spelling import respell
from engine.language.steps import Kind
from engine.language.tags import Clause, Role, Tagged
from engine.language.words import Word
from engine.models import loader
from engine.perception.text import text_model

WEIGHTS = ASSETS / "tagger" / "tagger.safetensors"
FORMAT_VERSION = "2"
KINDS, ROLES = list(Kind), list(Role)
LAYERS = (1, 4)  # an early layer still knows the word, a later one knows its part in the sentence
FEATURES = 384 * len(LAYERS)

_WIDTH, _HIDDEN = 256, 176
_SURE_OF_KIND = 0.8
_SURE_OF_ROLE = 0.55


class Scores(NamedTuple):
    """Logits for every word."""

    kind: Tensor  # (B, W, kinds)
    role: Tensor  # (B, W, roles)
    opens_clause: Tensor  # (B, W)
    adjective: Tensor  # (B, W)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Linear(FEATURES, _WIDTH), nn.LayerNorm(_WIDTH), nn.Dropout(0.15))
        self.context = nn.LSTM(_WIDTH, _HIDDEN, num_layers=2, bidirectional=True, batch_first=True)
        self.heads = nn.Linear(2 * _HIDDEN, len(KINDS) + len(ROLES) + 2)

    def forward(self, features: Tensor) -> Scores:
        """`features` (B, W, FEATURES) holds sentences of one length: there is no padding."""
        states, _ = self.context(self.project(features))
        kind, role, opens_clause, adjective = self.heads(states).float().split([len(KINDS), len(ROLES), 1, 1], dim=-1)
        return Scores(kind, role, opens_clause[..., 0], adjective[..., 0])


@torch.no_grad()
def word_features(sentences: Sequence[Sequence[str]], tokenizer: Any, encoder: Any) -> Tensor:
    """The encoder's states (B, W, FEATURES), averaged over the pieces of each word."""
    batch = tokenizer(
        [list(words) for words in sentences], is_split_into_words=True, padding=True, truncation=True, max_length=512
    )
    inputs = {name: torch.tensor(values, device=encoder.device) for name, values in batch.items()}
    hidden = encoder(**inputs, output_hidden_states=True).hidden_states
    states = torch.cat([hidden[layer] for layer in LAYERS], dim=-1).cpu()  # (B, pieces, FEATURES)
    owners = torch.tensor([[-1 if at is None else at for at in batch.word_ids(row)] for row in range(len(sentences))])
    shares = (torch.arange(max(map(len, sentences)))[:, None] == owners[:, None]).to(states.dtype)  # (B, W, pieces)
    return shares / shares.sum(-1, keepdim=True).clamp(min=1) @ states


def fingerprint(encoder: Any) -> float:
    """Tells one encoder from another, wherever its files are kept."""
    return encoder.get_input_embeddings().weight[:64].double().abs().sum().item()


@dataclass(frozen=True)
class Tagger:
    network: Network
    frames: dict[Kind, frozenset[str]]  # the words that each kind's training sentences left untagged
    vocabulary: frozenset[str]  # every word of the grammar: these are never taken for slips
    encoder_fingerprint: float

    @torch.no_grad()
    def clauses(self, words: list[Word]) -> list[Clause]:
        tokenizer, encoder = text_model()
        if not math.isclose(fingerprint(encoder), self.encoder_fingerprint, rel_tol=1e-4):
            raise ModelUnavailable(
                "The instruction tagger was trained on another text embedder. "
                "Remove `text_embedder` from the settings to use the default."
            )
        spellings = [self._spelling(word.text, tokenizer) for word in words]
        scores = Scores(*(logits[0] for logits in self.network(word_features([spellings], tokenizer, encoder))))
        role_odds, roles = scores.role.softmax(-1).max(-1)
        sure = role_odds >= _SURE_OF_ROLE
        tagged = [
            Tagged(word, ROLES[roles[at]], bool(scores.adjective[at] > 0), spellings[at], bool(sure[at]))
            for at, word in enumerate(words)
        ]
        starts = [0, *(at for at in range(1, len(words)) if scores.opens_clause[at] > 0), len(words)]
        clauses = []
        for start, end in pairwise(starts):
            kind_odds, kind = scores.kind[start:end].softmax(-1).mean(0).max(-1)
            clauses.append(Clause(KINDS[kind], tagged[start:end], bool(kind_odds >= _SURE_OF_KIND)))
        return clauses

    def _spelling(self, word: str, tokenizer: Any) -> str:
        if word in self.vocabulary or singular(word) in self.vocabulary or len(tokenizer.tokenize(word)) == 1:
            return word
        return respell(word, self.vocabulary | COLOUR_WORDS)

    def save(self, path: Path) -> None:
        # One key, because safetensors writes several in no fixed order, and a seeded run should give the same bytes.
        card = {
            "format_version": FORMAT_VERSION,
            "encoder_fingerprint": round(self.encoder_fingerprint, 4),
            "frames": {kind: sorted(words) for kind, words in self.frames.items()},
            "vocabulary": sorted(self.vocabulary),
        }
        with atomic(path) as scratch:
            weights = {name: weight.half() for name, weight in self.network.state_dict().items()}
            scratch.write_bytes(save(weights, {"tagger": json.dumps(card, sort_keys=True)}))


def load_tagger(path: Path) -> Tagger:
    remedy = "Reinstall the studio."
    try:
        with safe_open(path, "pt") as file:
            card = json.loads((file.metadata() or {}).get("tagger", "{}"))
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (OSError, SafetensorError):
        raise ModelUnavailable(f"The instruction tagger, {path.name}, is missing or damaged. {remedy}") from None
    if card.get("format_version") != FORMAT_VERSION:
        raise ModelUnavailable(f"{path.name} is not an instruction tagger of format {FORMAT_VERSION}. {remedy}")
    with torch.device("meta"):  # draws no random numbers, so that loading leaves a seeded edit as it was
        network = Network()
    network.load_state_dict({name: weight.float() for name, weight in weights.items()}, assign=True)
    frames = {Kind(kind): frozenset(words) for kind, words in card["frames"].items()}
    return Tagger(network.eval(), frames, frozenset(card["vocabulary"]), card["encoder_fingerprint"])


def shipped_tagger() -> Tagger:
    return loader.cached("tagger", lambda: load_tagger(WEIGHTS))
