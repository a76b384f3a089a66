import json

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from engine.models import hub, loader
from engine.perception import captioner
from tests.samples import CAT, pixels, texture

MARKS = ["<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]
TEMPLATE = (
    "<|im_start|>user\n{% for part in messages[0].content %}"
    "{{ '<|vision_start|><|image_pad|><|vision_end|>' if part.type == 'image' else part.text }}"
    "{% endfor %}<|im_end|>\n<|im_start|>assistant\n"
)


def choose(workspace, name):
    workspace.mkdir(exist_ok=True)
    (workspace / "settings.toml").write_text(f'[models]\ncaptioner = "{name}"')


def test_the_cpu_captioner_answers_in_words_and_by_choice():
    assert "cat" in captioner.ask([pixels(CAT)], "What animal is in the <image>?", "It is a", stop=".").lower()
    dog, cat = captioner.chances([pixels(CAT)], "What animal is this? Answer in one word.", ["Dog", "Cat"])
    assert (cat > 0.8, cat + dog) == (True, pytest.approx(1))


def test_a_gpu_gets_qwen_unless_the_settings_choose(monkeypatch, workspace):
    monkeypatch.setattr(loader, "device", lambda: torch.device("cpu"))
    small = hub.model_name("captioner")
    monkeypatch.setattr(loader, "device", lambda: torch.device("cuda"))
    assert ("SmolVLM" in small, "Qwen" in hub.model_name("captioner")) == (True, True)
    choose(workspace, small)
    assert hub.model_name("captioner") == small


def test_a_sharded_model_is_here_only_with_every_shard(monkeypatch, tmp_path):
    index = tmp_path / "model.safetensors.index.json"
    index.write_text(json.dumps({"weight_map": {"a": "model-1.safetensors", "b": "model-2.safetensors"}}))
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda _, file: str(index) if file == index.name else None)
    (tmp_path / "model-1.safetensors").touch()
    assert hub.find_local("some/model") is None
    (tmp_path / "model-2.safetensors").touch()
    assert hub.find_local("some/model") == tmp_path


def save_tiny_qwen(folder):
    vocabulary = {token: key for key, token in enumerate([*MARKS, *sorted(pre_tokenizers.ByteLevel.alphabet())])}
    core = Tokenizer(models.BPE(vocabulary, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token=MARKS[1], pad_token=MARKS[1], extra_special_tokens=MARKS
    )
    pictures = transformers.Qwen2VLImageProcessor(patch_size=16)
    processor = transformers.Qwen3VLProcessor(pictures, tokenizer, transformers.Qwen3VLVideoProcessor(), TEMPLATE)
    processor.save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 32}
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2]}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 16, "rope_parameters": rope}
    config = transformers.Qwen3VLConfig(
        text_config={**sizes, **heads, "num_hidden_layers": 2, "vocab_size": len(vocabulary)},
        vision_config={**sizes, "depth": 2, "num_heads": 2, "out_hidden_size": 32, "deepstack_visual_indexes": [0]},
        vision_start_token_id=2,
        vision_end_token_id=3,
        image_token_id=4,
        video_token_id=5,
    )
    torch.manual_seed(0)
    transformers.Qwen3VLForConditionalGeneration(config).save_pretrained(folder, max_shard_size="200KB")


def test_qwen_loads_from_shards_and_sees_each_picture(tmp_path, workspace):
    save_tiny_qwen(tmp_path / "qwen")
    assert len(list((tmp_path / "qwen").glob("model-*.safetensors"))) > 1
    choose(workspace, tmp_path / "qwen")
    first = texture(96, 64)
    one, other = (captioner.chances([first, texture(64, 64, seed)], "Rate it.", ["1", "2", "3"]) for seed in (1, 2))
    assert one.sum() == pytest.approx(1)
    assert not np.array_equal(one, other)
    assert 0 < len(captioner.ask([first], "What is <|image_pad|> this?", most_tokens=4)) <= 4
