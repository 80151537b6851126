"""What all networks on word vectors share: pool a narrative to one vector, then classify it."""

from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from narrative.features.inputs import PROFILE_SIZE
from narrative.learners.networks.batches import BATCH_TOKENS, padded
from narrative.learners.networks.device import scoring_device
from narrative.learners.settings import Settings
from narrative.runtime.arrays import Arrays, Floats
from narrative.text.sequences import Sequences, length_batches

PROFILE_GAIN = 4.0  # age and sex are few beside the pooled features, and would learn too slowly


class Network(nn.Module):
    length: int | None = None  # every narrative is cut or padded to this; None pads the least

    def __init__(self, words: int, dimensions: int, head: nn.Module) -> None:
        super().__init__()
        self.embedding, self.head = nn.Embedding(words, dimensions, padding_idx=0), head

    def pool(self, ids: Tensor) -> Tensor:
        raise NotImplementedError

    def classify(self, pooled: Tensor, profile: Tensor) -> Tensor:
        return self.head(torch.cat([pooled, profile], dim=1))

    def forward(self, ids: Tensor, profile: Tensor) -> Tensor:
        return self.classify(self.pool(ids), profile)

    def restored(self, weights: Arrays, settings: Settings) -> Self:
        self.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
        return self.eval().to(scoring_device(settings))

    @torch.inference_mode()
    def logits(self, tokens: Sequences, profile: Floats) -> Floats:
        device = self.embedding.weight.device
        batches = list(length_batches(tokens.lengths + (self.length or 0), BATCH_TOKENS))
        found = [
            self(
                padded(tokens.take(rows), self.length).to(device),
                torch.tensor(profile[rows], device=device),
            )
            for rows in batches
        ]
        return torch.cat(found).cpu().numpy()[np.argsort(np.concatenate(batches))]


class Head(nn.Linear):
    """A linear layer with dropout on the pooled text, but not on age and sex."""

    def __init__(self, width: int, causes: int, dropout: float) -> None:
        super().__init__(width + PROFILE_SIZE, causes)
        self.width, self.dropout = width, nn.Dropout(dropout)
        self.gain = nn.Buffer(torch.tensor([PROFILE_GAIN]))

    def forward(self, joined: Tensor) -> Tensor:
        pooled, profile = joined[:, : self.width], joined[:, self.width :]
        return super().forward(torch.cat([self.dropout(pooled), self.gain * profile], dim=1))


def strongest(features: Tensor, ids: Tensor) -> Tensor:
    """Each feature's largest positive value over a narrative's real tokens."""
    return (features * (ids > 0).unsqueeze(2)).max(dim=1).values.relu()


def dense_layers(sizes: list[int], dropout: float) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise(sizes[:-1]):
        layers += [nn.Linear(before, after), nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers, nn.Linear(sizes[-2], sizes[-1]))
