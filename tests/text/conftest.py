import numpy as np
import pytest

from narrative.text.background import Background
from narrative.text.settings import TextSettings
from narrative.text.vocabulary import Vocabulary

# Model-written. The listed clinical words are known too.
WORDS = """
accident attack baby belly bite bleed blood born breathing car chest cord cry death delivery die
drink fall fever fire headache heart hit husband kidney knife lorry motorcycle mother neck pain
pregnant pressure river road stab stomach swell truck urine weak yellow no fever no cough no vomit
"""
DENIED = "no fever. no cough. no vomit. no cry. no high blood pressure."


@pytest.fixture(scope="package")
def vocabulary():
    texts = [f"{WORDS.replace('no ', '')}. {DENIED} {'x' * copy}" for copy in range(5)]
    return Vocabulary.fit(texts, TextSettings())


@pytest.fixture(scope="package")
def background():
    def make(sex="", age=np.nan, **wording):
        return Background(np.array([sex], dtype=object), np.array([age], dtype=float), **wording)

    return make


@pytest.fixture(scope="package")
def read(vocabulary, background):
    """The set of a narrative's tokens, which `encode` and `tokens` must agree on."""

    def tokens(text, *about, **wording):
        known = background(*about, **wording)
        ids = vocabulary.encode([text], known).ids.tolist()
        assert ids == [token.id for token in vocabulary.tokens(text, known)]
        return {vocabulary.words[number] for number in ids}

    return tokens
