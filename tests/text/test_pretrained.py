"""These download small encoders from Hugging Face, and compare with the library's own output."""

import json

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer, T5EncoderModel, ViTConfig, ViTModel

from narrative.runtime.errors import InputError
from narrative.text.encoder_settings import EncoderSettings
from narrative.text.pretrained import pretrained
from narrative.text.transformer import TextEncoder

pytestmark = pytest.mark.slow

MINILM = EncoderSettings().model
TEXTS = ["He had a cough and a fever for three weeks.", "She drowned."]
POOL = {
    "mean": lambda states: states.mean(0),
    "cls": lambda states: states[0],
    "max": lambda states: states.amax(0),
    "last": lambda states: states[-1],
}


def ours(texts=TEXTS, max_tokens=256, **settings):
    return TextEncoder(pretrained(EncoderSettings(**settings)), max_tokens).embed(texts)


@torch.inference_mode()
def theirs(name, pooling="mean", prefix="", kind=AutoModel):
    tokenizer, network = AutoTokenizer.from_pretrained(name), kind.from_pretrained(name)
    states = [network(**tokenizer(prefix + text, return_tensors="pt"))[0][0] for text in TEXTS]
    pooled = torch.stack([POOL[pooling](text) for text in states])
    return pytest.approx(torch.nn.functional.normalize(pooled).numpy(), abs=2e-3)


def test_t5_is_read_by_its_encoder():
    name = "google-t5/t5-small"
    assert ours(model=name, prefix="cause: ") == theirs(name, "mean", "cause: ", T5EncoderModel)


def test_e5_gets_its_prefix_unless_told_otherwise():
    name = "intfloat/e5-small-v2"
    assert ours(model=name) == theirs(name, prefix="query: ")
    assert ours(model=name, prefix="") == theirs(name)


@pytest.mark.parametrize(
    ("declared", "pooling"),
    [
        ({"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True}, "cls"),
        ({"pooling_mode_max_tokens": True}, "max"),
        ({"pooling_mode": "lasttoken"}, "last"),
    ],
)
def test_an_encoder_s_own_pooling_and_prompt_are_used(declared, pooling, tmp_path):
    AutoModel.from_pretrained(MINILM, num_hidden_layers=1).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(MINILM).save_pretrained(tmp_path)
    (tmp_path / "pool").mkdir()
    for file, content in {
        "modules.json": [{"type": "sentence_transformers.models.Pooling", "path": "pool"}],
        "pool/config.json": declared,
        "config_sentence_transformers.json": {
            "prompts": {"a": "Why: "},
            "default_prompt_name": "a",
        },
    }.items():
        (tmp_path / file).write_text(json.dumps(content))
    assert ours(model=str(tmp_path)) == theirs(tmp_path, pooling, "Why: ")


def test_the_revision_is_passed_on_and_recorded():
    commit = json.loads(pretrained(EncoderSettings())["usage"].tobytes())["revision"]
    assert ours(revision=commit) == theirs(MINILM)
    with pytest.raises(InputError, match="the revision"):
        ours(revision="no-such-branch")


def test_a_long_text_is_read_to_its_end_except_by_a_model_of_format_1():
    texts = ["the road was long " * 8 + ending for ending in ("and he drowned", "and he burned")]
    assert not np.allclose(*ours(texts, max_tokens=16), atol=1e-3)
    early = {
        name: array for name, array in pretrained(EncoderSettings()).items() if name != "usage"
    }
    assert np.allclose(*TextEncoder(early, 16).embed(texts), atol=1e-6)


def test_a_model_of_pictures_is_refused(tmp_path):
    ViTModel(ViTConfig(hidden_size=12, num_hidden_layers=1)).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="does not read text"):
        ours(model=str(tmp_path))
