"""One written word to the form that a model knows: spelling, then lemma."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from narrative.runtime.errors import InputError
from narrative.text import corpora
from narrative.text.lexicon import Lexicon
from narrative.text.settings import TextSettings
from narrative.text.spelling import Speller


@dataclass(frozen=True)
class Normaliser:
    settings: TextSettings
    lexicon: Lexicon
    speller: Speller = field(default_factory=lambda: Speller({}))
    forms: Mapping[str, str] = field(default_factory=dict)  # the training text's common words

    @classmethod
    def unfitted(cls, settings: TextSettings) -> "Normaliser":
        lexicon = Lexicon.of(settings.language)
        if not settings.negations:
            lexicon = lexicon.without_negations()
        if not (settings.context and settings.clean):
            lexicon = replace(lexicon, context={})
        if not (settings.quantities and settings.clean):
            lexicon = replace(lexicon, quantities={})
        if not (settings.glossaries and settings.clean):
            lexicon = replace(lexicon, glossaries={})
        if settings.stopwords != "builtin":
            nltk = settings.stopwords == "nltk"
            lexicon = replace(lexicon, stopwords=corpora.stopwords() if nltk else frozenset())
        protected = {word.lower() if settings.clean else word for word in settings.protected}
        return cls(settings, replace(lexicon, clinical=lexicon.clinical | protected))

    @classmethod
    def fit(cls, settings: TextSettings, narratives_with: Mapping[str, int]) -> "Normaliser":
        """Learn from the number of narratives that hold each common word."""
        plain = cls.unfitted(settings)
        common = dict(sorted(narratives_with.items()))  # another order would change the bytes
        if settings.spelling == "symspell":
            frequencies = dict.fromkeys(sorted(plain.lexicon.clinical), 1) | common
            plain = replace(plain, speller=Speller.fit(frequencies, plain.is_word))
        forms = {word: plain.form(word) for word in common}
        lexicon = plain.lexicon
        if lexicon.context:
            local = {
                form for form in forms.values() if form[0].isalpha() and not plain.is_word(form)
            }
            lexicon = replace(lexicon, local=frozenset(local))
        return replace(plain, lexicon=lexicon, forms=forms)

    def form(self, word: str) -> str:
        if word in self.forms:
            return self.forms[word]
        if self.settings.spelling == "textblob":
            word = corpora.correct(word)
        elif self.speller.frequencies and not self.is_word(word):
            word = self.speller.correct(word)
        if len(word) > 2 and not self.is_listed(word):
            word = self._lemma(word)
        return self.lexicon.variants.get(word, word)

    @cached_property
    def _listed(self) -> frozenset[str]:
        lists = self.lexicon
        groups = lists.clinical, lists.variants, lists.stopwords, lists.negations, lists.breaks
        return frozenset().union(*groups)

    def is_listed(self, word: str) -> bool:
        return word in self._listed

    def is_word(self, word: str) -> bool:
        return self.is_listed(word) or _simplemma("is_known", word, self.settings.language)

    def root(self, form: str) -> str:
        """The lemma under which the rules list a form, whichever lemmas the model reads."""
        if self.settings.lemmas == "simplemma" or self.is_listed(form):
            return form
        return str(_simplemma("lemmatize", form, self.settings.language)).lower()

    def _lemma(self, word: str) -> str:
        if self.settings.lemmas == "wordnet":
            return corpora.lemma(word)
        if self.settings.lemmas == "simplemma":
            lemma = _simplemma("lemmatize", word, self.settings.language)
            return lemma.lower() if self.settings.clean else lemma
        return word


@lru_cache(maxsize=8)  # a new word is asked about more than once, and then never again
def _simplemma(function: str, word: str, language: str) -> Any:
    import simplemma

    try:
        return getattr(simplemma, function)(word, lang=language)
    except ValueError as error:
        raise InputError(
            f"There is no dictionary for the language '{language}'. Set text.language to a "
            "two-letter code such as en, es or sw, or set both text.lemmas and text.spelling to "
            "off."
        ) from error
