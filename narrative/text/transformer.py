"""A Hugging Face encoder that turns a text into one vector, and travels inside a model folder."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from narrative.runtime.arrays import Arrays, Floats, Ints, within
from narrative.text.pretrained import transformers_library, without_decoder
from narrative.text.sequences import Sequences, length_batches

BATCH_TOKENS = 2048
GPU_BATCH_TOKENS = 16 * BATCH_TOKENS
_FORMAT_1_USAGE: dict[str, Any] = {"pooling": "mean", "prefix": "", "reads_all": False}


class TextEncoder(nn.Module):
    """Pools the last layer into a vector of unit length. `arrays` come from `pretrained`.

    A text of more than `max_tokens` is read in windows of that size, whose vectors are averaged.
    """

    def __init__(self, arrays: Arrays, max_tokens: int) -> None:
        super().__init__()
        library = transformers_library()
        from tokenizers import Tokenizer

        config = library.AutoConfig.for_model(**json.loads(arrays["config"].tobytes()))
        self.network = without_decoder(library.AutoModel.from_config(config, dtype=torch.float32))
        weights = within("weights", arrays).items()
        self.network.load_state_dict({name: torch.tensor(value) for name, value in weights})
        self.tokenizer = Tokenizer.from_str(arrays["tokenizer"].tobytes().decode())
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.usage = _FORMAT_1_USAGE
        if "usage" in arrays:
            self.usage = json.loads(arrays["usage"].tobytes())
        self.width: int = config.hidden_size

        positions = getattr(config, "max_position_embeddings", max_tokens + 2)
        self._prefix = self.tokenizer.encode(
            self.usage["prefix"].rstrip(), add_special_tokens=False
        )
        fixed = len(self._prefix) + self.tokenizer.num_special_tokens_to_add(False)
        self._room = max(min(max_tokens, positions - 2) - fixed, 1)

    def _windows(self, text: str) -> list[list[int]]:
        """Each has the prefix and the special tokens."""
        from tokenizers import Encoding

        prefix = self.usage["prefix"]
        # Some tokenisers join a word to the space before it, so the prefix's last one moves on.
        spaced = prefix[len(prefix.rstrip()) :] + text.replace("_x000D_", " ")
        first = self.tokenizer.encode(spaced, add_special_tokens=False)
        first.truncate(self._room)
        parts = [first, *first.overflowing] if self.usage["reads_all"] else [first]
        return [self.tokenizer.post_process(Encoding.merge([self._prefix, p])).ids for p in parts]

    def tokenise(self, texts: Sequence[str]) -> tuple[Sequences, Ints]:
        """The windows of all the texts, and the number of the text that each is from."""
        by_text = [self._windows(text) for text in texts]
        owners = np.repeat(np.arange(len(texts)), [len(windows) for windows in by_text])
        return Sequences.of([window for windows in by_text for window in windows]), owners

    @staticmethod
    def batch(tokens: Sequences) -> tuple[Tensor, Tensor]:
        ids = tokens.padded(max(tokens.lengths.max(), 1))
        mask = np.arange(ids.shape[1]) < tokens.lengths.clip(1)[:, None]
        return torch.from_numpy(ids), torch.from_numpy(mask).long()

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        states = self.network(input_ids=ids, attention_mask=mask).last_hidden_state
        match self.usage["pooling"]:
            case "cls":
                pooled = states[:, 0]
            case "last":
                pooled = states[torch.arange(len(ids), device=ids.device), mask.sum(dim=1) - 1]
            case "max":
                pooled = states.masked_fill(mask.unsqueeze(2) == 0, -torch.inf).amax(dim=1)
            case _:
                pooled = (states * mask.unsqueeze(2)).sum(dim=1)
        return nn.functional.normalize(pooled)

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> Floats:
        self.eval()
        (tokens, owners), device = self.tokenise(texts), self.network.device
        most = GPU_BATCH_TOKENS if device.type == "cuda" else BATCH_TOKENS
        sums = np.zeros((len(texts), self.width), dtype=np.float32)
        for rows in length_batches(tokens.lengths, most):
            ids, mask = self.batch(tokens.take(rows))
            vectors = self(ids.to(device), mask.to(device)).cpu().numpy()
            np.add.at(sums, owners[rows], vectors * mask.sum(dim=1, keepdim=True).numpy())
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)
