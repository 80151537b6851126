"""The default networks: one layer each, pooled over a narrative's words."""

import torch
from torch import Tensor, nn

from narrative.learners.inputs import PROFILE_SIZE
from narrative.learners.networks.lookup import LSTM_GAIN, PROFILE_GAIN
from narrative.learners.networks.network import Network, dense_layers


class Head(nn.Linear):
    """A linear layer with dropout on the pooled text, but not on age and sex."""

    def __init__(self, width: int, causes: int, dropout: float) -> None:
        super().__init__(width + PROFILE_SIZE, causes)
        self.width, self.dropout = width, nn.Dropout(dropout)

    def forward(self, joined: Tensor) -> Tensor:
        pooled, profile = joined[:, : self.width], joined[:, self.width :]
        return super().forward(torch.cat([self.dropout(pooled), PROFILE_GAIN * profile], dim=1))


def _strongest(features: Tensor, ids: Tensor) -> Tensor:
    """Each feature's largest positive value over a narrative's real tokens."""
    return (features * (ids > 0).unsqueeze(2)).max(dim=1).values.relu()


class Convolutional(Network):
    def __init__(
        self, words: int, dimensions: int, causes: int, width: int, dropout: float
    ) -> None:
        super().__init__(words, dimensions, Head(2 * width, causes, dropout))
        self.phrases = nn.Conv1d(dimensions, width, 3, padding=1)
        self.words = nn.Linear(dimensions, width)

    def pool(self, ids: Tensor) -> Tensor:
        vectors = self.embedding(ids)
        phrases = self.phrases(vectors.transpose(1, 2)).transpose(1, 2)
        return torch.cat([_strongest(phrases, ids), _strongest(self.words(vectors), ids)], dim=1)


class Recurrent(Network):
    """One direction, so that padding cannot reach a real token's state."""

    def __init__(
        self, words: int, dimensions: int, causes: int, width: int, dropout: float
    ) -> None:
        super().__init__(words, dimensions, Head(width // 2, causes, dropout))
        self.lstm = nn.LSTM(dimensions, width // 2, batch_first=True)

    def pool(self, ids: Tensor) -> Tensor:
        return LSTM_GAIN * _strongest(self.lstm(self.embedding(ids))[0], ids)


class Pooled(Network):
    """Summed word vectors over the root of their number, then a dense layer."""

    def __init__(
        self, words: int, dimensions: int, causes: int, width: int, dropout: float
    ) -> None:
        sizes = [dimensions + PROFILE_SIZE, 2 * width, causes]
        super().__init__(words, dimensions, dense_layers(sizes, dropout))

    def pool(self, ids: Tensor) -> Tensor:
        sums = nn.functional.embedding_bag(ids, self.embedding.weight, mode="sum", padding_idx=0)
        return sums / (ids > 0).sum(dim=1, keepdim=True).clamp(min=1).sqrt()
