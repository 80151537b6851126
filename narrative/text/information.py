"""What can be told of narratives without a model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narrative.runtime.arrays import Flags
from narrative.text.background import Background
from narrative.text.negation import UNKNOWN
from narrative.text.normaliser import Normaliser
from narrative.text.reading import NarrativeReader
from narrative.text.settings import TextSettings
from narrative.text.symbols import STRANGE


@dataclass(frozen=True)
class Survey:
    says_nothing: Flags  # blank, or wholly understood and with no evidence
    unreadable: Flags  # in a language that has no glossary
    unread_words: Counter[str]  # in no dictionary or glossary, by distinct narratives


def survey(texts: Sequence[str], background: Background | None = None) -> Survey:
    """A person may get something from words that cannot be read here, so those say something."""
    background = background or Background.unknown(len(texts))
    normaliser = Normaliser.unfitted(TextSettings())
    reader = NarrativeReader(normaliser, lambda form: 1, background.language, background.glossary)
    read = reader.read(texts, background)
    symbols, stream = read.symbols, read.stream
    strange = (symbols.english[stream.ids] == STRANGE) & symbols.is_word[stream.ids]
    distinct = np.array([*{text: row for row, text in enumerate(texts)}.values()], dtype=np.int64)
    unread = stream.keep(strange).take(distinct)
    words = [symbols.words[symbol] for symbol in unread.ids.tolist()]
    held = dict.fromkeys(zip(unread.owners.tolist(), words, strict=True))
    silent = read.codes.count((read.codes.ids > UNKNOWN) | strange) == 0
    return Survey(silent, read.unread, Counter(word for _, word in held))


def says_nothing(texts: Sequence[str], background: Background | None = None) -> Flags:
    return survey(texts, background).says_nothing
