"""Trains the instruction tagger on sentences from the grammar: `python -m train.tagger`."""

import copy
import random
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch
import typer
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from engine.language import lexicon
from engine.language.steps import Kind
from engine.language.tagger import KINDS, LAYERS, ROLES, WEIGHTS, Network, Scores, Tagger, fingerprint, word_features
from engine.language.tags import Role
from engine.models import loader
from engine.perception.text import text_model
from synth.instructions.grammar import Token, sentence, vocabulary
from synth.instructions.mistakes import with_mistakes


@dataclass(frozen=True)
class Recipe:
    sentences: int = 105_000
    epochs: int = 3
    batch_size: int = 48
    rate: float = 3e-3
    word_dropout: float = 0.02  # hides whole words, so that a noun never seen is still tagged by its place
    seed: int = 0


class Batch(NamedTuple):
    features: Tensor  # (B, W, FEATURES)
    tags: Tensor  # (B, W, 4): kind, role, opens_clause, adjective


def frames_of(sentences: list[list[Token]]) -> dict[Kind, frozenset[str]]:
    frames: dict[Kind, set[str]] = {kind: set() for kind in Kind}
    for token in (token for tokens in sentences for token in tokens):
        if token.role is Role.FRAME and token.kind not in (Kind.OTHER, Kind.NOTHING):
            frames[token.kind].add(token.text)
    return {kind: frozenset(words) - lexicon.OPENERS for kind, words in frames.items()}


def encode(sentences: list[list[Token]], batch_size: int) -> list[Batch]:
    """Batches of sentences of one length, with their frozen features."""
    tokenizer, shared = text_model()
    encoder = copy.deepcopy(shared).to(loader.dtype())
    del encoder.encoder.layer[max(LAYERS) :]
    by_length = defaultdict(list)
    for tokens in sentences:
        by_length[len(tokens)].append(tokens)
    batches = []
    for group in by_length.values():
        for start in range(0, len(group), batch_size):
            rows = group[start : start + batch_size]
            tags = [[(KINDS.index(t.kind), ROLES.index(t.role), t.opens_clause, t.adjective) for t in r] for r in rows]
            features = word_features([[token.text for token in row] for row in rows], tokenizer, encoder)
            batches.append(Batch(features.bfloat16(), torch.tensor(tags)))
    return batches


def loss_of(scores: Scores, tags: Tensor) -> Tensor:
    """Summed over words, so that the few long sentences of a small batch weigh no more than others."""
    kind, role, opens_clause, adjective = tags.flatten(0, 1).unbind(-1)
    return (
        cross_entropy(scores.kind.flatten(0, 1), kind, reduction="sum", label_smoothing=0.01)
        + cross_entropy(scores.role.flatten(0, 1), role, reduction="sum", label_smoothing=0.01)
        + 2 * binary_cross_entropy_with_logits(scores.opens_clause.flatten(), opens_clause.float(), reduction="sum")
        + binary_cross_entropy_with_logits(scores.adjective.flatten(), adjective.float(), reduction="sum")
    )


def train(recipe: Recipe) -> Tagger:
    rng = random.Random(recipe.seed)
    torch.manual_seed(recipe.seed)
    sentences = [sentence(rng) for _ in range(recipe.sentences)]
    batches = encode([with_mistakes(tokens, rng) for tokens in sentences], recipe.batch_size)
    words = sum(batch.tags[..., 0].numel() for batch in batches)

    network = Network()
    optimizer = torch.optim.AdamW(network.parameters(), recipe.rate, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, recipe.rate, total_steps=recipe.epochs * len(batches), pct_start=0.1, cycle_momentum=False
    )
    for epoch in range(recipe.epochs):
        total = 0.0
        for features, tags in rng.sample(batches, len(batches)):
            kept = torch.rand(*features.shape[:2], 1) >= recipe.word_dropout
            with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
                loss = loss_of(network(features.float() * kept), tags)
            optimizer.zero_grad()
            (loss * len(batches) / words).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch + 1} of {recipe.epochs}: loss {total / words:.3f} a word", flush=True)
    return Tagger(network.eval(), frames_of(sentences), vocabulary(), fingerprint(text_model()[1]))


def main(output: Path = WEIGHTS, sentences: int = Recipe.sentences, epochs: int = Recipe.epochs, seed: int = 0) -> None:
    """Train the instruction tagger and write its weights."""
    train(Recipe(sentences, epochs, seed=seed)).save(output)
    print(f"Wrote {output}")


if __name__ == "__main__":
    typer.run(main)
