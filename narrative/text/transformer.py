"""A Hugging Face encoder that turns a text into one vector, and travels inside a model folder."""

import json
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from narrative.runtime.arrays import Arrays, Floats, nested, within
from narrative.runtime.errors import InputError
from narrative.text.sequences import Sequences, length_batches

BATCH_TOKENS = 2048


def _library() -> Any:
    try:
        import transformers
    except ImportError as error:
        raise InputError(
            "This needs the transformers library. Run: pip install transformers"
        ) from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


def _as_array(text: str) -> Any:
    return np.frombuffer(text.encode(), dtype=np.uint8)


@cache
def pretrained(name: str) -> Arrays:
    """An encoder by hub name or folder, as arrays: its configuration, tokeniser and weights."""
    library = _library()
    try:
        network = library.AutoModel.from_pretrained(name, dtype=torch.float32)
        tokenizer = library.AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the encoder '{name}' ({str(error).splitlines()[0]}) Check the name and "
            "the connection, or set transformer.model to a folder that holds the encoder."
        ) from error
    if len(tokenizer) <= len(tokenizer.all_special_tokens):  # it would read every word as unknown
        raise InputError(f"The encoder '{name}' has no tokeniser files. Copy them into its folder.")
    config = network.config.to_dict() | {"_name_or_path": ""}
    weights = half_weights(network)
    digest = sha256(b"".join(weight.tobytes()[:4096] for weight in weights.values())).hexdigest()
    return weights | {
        "config": _as_array(json.dumps(config)),
        "tokenizer": _as_array(tokenizer.backend_tokenizer.to_str()),
        "digest": _as_array(digest),
    }


def half_weights(network: nn.Module) -> Arrays:
    weights = network.state_dict().items()
    return nested("weights", {name: value.half().cpu().numpy() for name, value in weights})


class TextEncoder(nn.Module):
    """The mean of the last layer over a text's tokens."""

    def __init__(self, arrays: Arrays, max_tokens: int) -> None:
        super().__init__()
        library = _library()
        from tokenizers import Tokenizer

        config = library.AutoConfig.for_model(**json.loads(arrays["config"].tobytes()))
        self.network = library.AutoModel.from_config(config, dtype=torch.float32)
        weights = within("weights", arrays).items()
        self.network.load_state_dict({name: torch.tensor(value) for name, value in weights})
        self.tokenizer = Tokenizer.from_str(arrays["tokenizer"].tobytes().decode())
        self.tokenizer.no_padding()
        positions = getattr(config, "max_position_embeddings", max_tokens + 2)
        self.tokenizer.enable_truncation(min(max_tokens, positions - 2))
        self.width: int = config.hidden_size

    def tokenise(self, texts: Sequence[str]) -> Sequences:
        return Sequences.of(
            [self.tokenizer.encode(text.replace("_x000D_", " ")).ids for text in texts]
        )

    @staticmethod
    def batch(tokens: Sequences) -> tuple[Tensor, Tensor]:
        ids = tokens.padded(max(tokens.lengths.max(), 1))
        mask = np.arange(ids.shape[1]) < tokens.lengths.clip(1)[:, None]
        return torch.from_numpy(ids), torch.from_numpy(mask).long()

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        states = self.network(input_ids=ids, attention_mask=mask).last_hidden_state
        return nn.functional.normalize((states * mask.unsqueeze(2)).sum(dim=1))

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> Floats:
        self.eval()
        tokens, device = self.tokenise(texts), self.network.device
        vectors = np.empty((len(tokens), self.width), dtype=np.float32)
        for rows in length_batches(
            tokens.lengths, BATCH_TOKENS * (16 if device.type == "cuda" else 1)
        ):
            ids, mask = self.batch(tokens.take(rows))
            vectors[rows] = self(ids.to(device), mask.to(device)).cpu().numpy()
        return vectors
