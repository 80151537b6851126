"""Narratives that say nothing about the death, told without a model."""

from collections.abc import Iterable

from narrative.runtime.arrays import Flags
from narrative.text.normaliser import Normaliser
from narrative.text.reading import UNKNOWN, Reader
from narrative.text.settings import TextSettings


def says_nothing(texts: Iterable[str], language: str = "en") -> Flags:
    """Whether each narrative is blank or filler, such as thanks for the service."""
    normaliser = Normaliser.unfitted(TextSettings(language=language))
    filler = normaliser.lexicon.filler
    codes = Reader(normaliser, lambda form: UNKNOWN if form in filler else 1).codes(texts)
    return codes.count(codes.ids > UNKNOWN) == 0
