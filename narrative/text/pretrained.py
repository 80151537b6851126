"""Fetch a Hugging Face encoder as plain arrays, with the way in which it expects to be used."""

import json
import re
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from narrative.runtime.arrays import Arrays, nested
from narrative.runtime.errors import InputError
from narrative.text.encoder_settings import EncoderSettings

# The keys of a sentence-transformers pooling file. Scaling by length is lost in normalising.
_POOLING = {
    "cls": "cls",
    "cls_token": "cls",
    "mean": "mean",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean",
    "max": "max",
    "max_tokens": "max",
    "lasttoken": "last",
}
# The E5 models need this prefix, and say so only on their cards.
_E5, _E5_PREFIX = re.compile(r"(multilingual-)?e5-(small|base|large)(-v2)?"), "query: "


def transformers_library() -> Any:
    try:
        import transformers
    except ImportError as error:
        raise InputError(
            "This needs the transformers library. Run: pip install transformers"
        ) from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


def without_decoder(network: Any) -> Any:
    """Of a model with two halves, such as T5, the half that reads."""
    return network.get_encoder() if hasattr(network, "decoder") else network


def half_weights(network: nn.Module) -> Arrays:
    weights = network.state_dict().items()
    return nested("weights", {name: value.half().cpu().numpy() for name, value in weights})


def _as_array(text: str) -> Any:
    return np.frombuffer(text.encode(), dtype=np.uint8)


@cache
def pretrained(settings: EncoderSettings) -> Arrays:
    """The encoder's configuration, tokeniser, weights and usage."""
    library, name, revision = transformers_library(), settings.model, settings.revision
    try:
        whole = library.AutoModel.from_pretrained(name, revision=revision, dtype=torch.float32)
        if whole.main_input_name != "input_ids":
            raise ValueError("it does not read text.")
        tokenizer = library.AutoTokenizer.from_pretrained(name, revision=revision)
        tokenizer_json = tokenizer.backend_tokenizer.to_str()
    except (OSError, ValueError, ImportError, AttributeError) as error:
        raise InputError(
            f"Cannot load the encoder '{name}' ({str(error).strip().splitlines()[0]}) Check the "
            "name, the revision and the connection, or set transformer.model to a folder that "
            "holds a text encoder."
        ) from error
    if len(tokenizer) <= len(tokenizer.all_special_tokens):  # it would read every word as unknown
        raise InputError(f"The encoder '{name}' has no tokeniser files. Copy them into its folder.")
    usage = {
        "pooling": settings.pooling or _declared_pooling(settings),
        "prefix": _declared_prefix(settings) if settings.prefix is None else settings.prefix,
        "revision": getattr(whole.config, "_commit_hash", None),
        "reads_all": True,
    }
    weights = half_weights(without_decoder(whole))
    digest = sha256(json.dumps(usage).encode())
    for weight in weights.values():
        digest.update(weight.tobytes()[:4096])
    return weights | {
        "config": _as_array(json.dumps(whole.config.to_dict() | {"_name_or_path": ""})),
        "tokenizer": _as_array(tokenizer_json),
        "usage": _as_array(json.dumps(usage)),
        "digest": _as_array(digest.hexdigest()),
    }


def _optional_json(settings: EncoderSettings, file: str) -> Any:
    from transformers.utils import cached_file

    try:
        path = cached_file(settings.model, file, revision=settings.revision)
    except OSError:
        return {}
    return json.loads(Path(path).read_bytes()) if path else {}


def _declared_pooling(settings: EncoderSettings) -> str:
    for module in _optional_json(settings, "modules.json"):
        if module["type"].endswith(".Pooling"):
            config = _optional_json(settings, f"{module['path']}/config.json")
            ticked = [key.removeprefix("pooling_mode_") for key in config if config[key] is True]
            for mode in [str(config.get("pooling_mode")), *ticked]:
                if mode in _POOLING:
                    return _POOLING[mode]
    return "mean"


def _declared_prefix(settings: EncoderSettings) -> str:
    config = _optional_json(settings, "config_sentence_transformers.json")
    prompts = {name.casefold(): text for name, text in (config.get("prompts") or {}).items()}
    for name in ("classification", str(config.get("default_prompt_name")).casefold()):
        if prompts.get(name):
            return prompts[name]
    return _E5_PREFIX if _E5.fullmatch(Path(settings.model).name) else ""
