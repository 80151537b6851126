"""Narratives that say nothing about the death, told without a model."""

from collections.abc import Sequence

from narrative.runtime.arrays import Flags
from narrative.text.background import Background
from narrative.text.negation import UNKNOWN
from narrative.text.normaliser import Normaliser
from narrative.text.reading import Reader
from narrative.text.settings import TextSettings
from narrative.text.symbols import STRANGE


def says_nothing(texts: Sequence[str], background: Background | None = None) -> Flags:
    """Whether each narrative is blank, or is wholly understood and holds no evidence.

    A person may get something from words that cannot be read here, so those say something.
    """
    background = background or Background.unknown(len(texts))
    normaliser = Normaliser.unfitted(TextSettings())
    reader = Reader(normaliser, lambda form: 1, background.language, background.glossary)
    read = reader.read(texts, background)
    strange = read.symbols.english[read.stream.ids] == STRANGE
    return read.codes.count((read.codes.ids > UNKNOWN) | strange) == 0
