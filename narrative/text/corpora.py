"""The stacked-ensemble paper's text tools: TextBlob, NLTK's stopwords and WordNet."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from narrative.runtime.errors import InputError


@contextmanager
def _installed() -> Iterator[None]:
    try:
        yield
    except (ImportError, LookupError) as error:
        raise InputError(
            "These settings need TextBlob, NLTK and two of its corpora. Run `pip install "
            "nltk textblob`, then `python -m nltk.downloader stopwords wordnet`."
        ) from error


def stopwords() -> frozenset[str]:
    with _installed():
        from nltk.corpus import stopwords as lists

        return frozenset(lists.words("english"))


def lemma(word: str) -> str:
    with _installed():
        from nltk.stem import WordNetLemmatizer

        return WordNetLemmatizer().lemmatize(word)


@lru_cache(maxsize=100_000)
def correct(word: str) -> str:
    with _installed():
        from textblob import Word

        return str(Word(word).correct())
