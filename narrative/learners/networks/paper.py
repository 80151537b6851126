"""The networks of the stacked-ensemble paper, at its sizes when `width` is 128."""

from torch import Tensor, nn

from narrative.features.inputs import PROFILE_SIZE
from narrative.learners.networks.network import Network, dense_layers

LENGTH = 250


class PaperCnn(Network):
    """Four convolutions of 128, 256, 256 and 512 filters, each pooled by three; 128 dense units."""

    length = LENGTH

    def __init__(
        self, words: int, dimensions: int, causes: int, width: int, dropout: float
    ) -> None:
        layers: list[nn.Module] = []
        channels, length = dimensions, LENGTH
        for filters in (width, 2 * width, 2 * width, 4 * width):
            layers += [nn.Conv1d(channels, filters, 3), nn.ReLU(), nn.MaxPool1d(3)]
            layers.append(nn.Dropout(dropout))
            channels, length = filters, (length - 2) // 3
        sizes = [channels * length + PROFILE_SIZE, width, causes]
        super().__init__(words, dimensions, dense_layers(sizes, dropout))
        self.layers = nn.Sequential(*layers, nn.Flatten())

    def pool(self, ids: Tensor) -> Tensor:
        return self.layers(self.embedding(ids).transpose(1, 2))


class PaperLstm(Network):
    """LSTM layers of 256 and 512 units, read at the last word, with dropout of 0.002."""

    length = LENGTH

    def __init__(
        self, words: int, dimensions: int, causes: int, width: int, dropout: float
    ) -> None:
        head = nn.Sequential(nn.Dropout(0.002), nn.Linear(4 * width + PROFILE_SIZE, causes))
        super().__init__(words, dimensions, head)
        self.lower = nn.LSTM(dimensions, 2 * width, batch_first=True)
        self.upper = nn.LSTM(2 * width, 4 * width, batch_first=True)

    def pool(self, ids: Tensor) -> Tensor:
        padded_first = ids.gather(1, (ids > 0).byte().argsort(dim=1, stable=True))  # as in Keras
        return self.upper(self.lower(self.embedding(padded_first))[0])[0][:, -1]


class PaperDense(Network):
    """Global average pooling, then 1024, 512, 128 and 64 dense units."""

    length = LENGTH

    def __init__(
        self, words: int, dimensions: int, causes: int, width: int, dropout: float
    ) -> None:
        sizes = [dimensions + PROFILE_SIZE, 8 * width, 4 * width, width, width // 2, causes]
        super().__init__(words, dimensions, dense_layers(sizes, dropout))

    def pool(self, ids: Tensor) -> Tensor:
        return self.embedding(ids).mean(dim=1)
