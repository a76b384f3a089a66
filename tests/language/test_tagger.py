import random
from dataclasses import replace

import pytest
import torch
from safetensors.torch import save_file

from engine.errors import ModelUnavailable
from engine.language.steps import Kind
from engine.language.tagger import WEIGHTS, load_tagger, shipped_tagger
from engine.language.tags import Role
from engine.language.words import Word, split_words
from engine.perception.text import embed_phrases
from synth.instructions.grammar import sentence, vocabulary
from train.tagger import Recipe, train


def sentences(count, seed):
    rng = random.Random(seed)
    return [sentence(rng) for _ in range(count)]


def test_the_grammar_reaches_every_kind_and_role():
    tokens = [token for tokens in sentences(2000, seed=1) for token in tokens]
    assert {token.kind for token in tokens} == set(Kind)
    assert {token.role for token in tokens} == set(Role)


def test_the_grammar_writes_words_as_instructions_are_split():
    split_apart = [word for word in vocabulary() if len(split_words(f"x{word}" if word[0] == "'" else word)) > 1]
    assert set(split_apart) == {"'s", "'d"}


def test_the_shipped_weights_are_small_and_match_the_grammar():
    assert WEIGHTS.stat().st_size <= 4_000_000
    assert shipped_tagger().vocabulary == vocabulary(), "The grammar changed: run `python -m train.tagger`."


def test_the_shipped_tagger_tags_new_sentences_of_the_grammar():
    right = 0
    for tokens in sentences(100, seed=2):
        clauses = shipped_tagger().clauses([Word(token.text, 0, 0) for token in tokens])
        found = [(clause.kind, tagged.role) for clause in clauses for tagged in clause.words]
        right += found == [(token.kind, token.role) for token in tokens]
    assert right >= 85


def test_training_is_seeded_and_leaves_the_shared_encoder_alone(tmp_path):
    before = embed_phrases(["a red cup"])
    paths = [tmp_path / "first.safetensors", tmp_path / "second.safetensors"]
    for path in paths:
        train(Recipe(sentences=12, epochs=2)).save(path)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert load_tagger(paths[0]).clauses(split_words("remove the cat"))
    assert torch.equal(embed_phrases(["a red cup"]), before)


def test_a_tagger_refuses_an_encoder_that_it_was_not_trained_on():
    with pytest.raises(ModelUnavailable, match="another text embedder"):
        replace(shipped_tagger(), encoder_fingerprint=1.0).clauses(split_words("remove the cat"))


def test_weights_that_cannot_be_used_are_named(tmp_path):
    path = tmp_path / "tagger.safetensors"
    with pytest.raises(ModelUnavailable, match="missing or damaged"):
        load_tagger(path)
    save_file({"weight": torch.zeros(1)}, path)
    with pytest.raises(ModelUnavailable, match="not an instruction tagger of format"):
        load_tagger(path)
