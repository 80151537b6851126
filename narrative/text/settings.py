"""Settings of the text pipeline and of the word vectors."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt

from narrative.runtime.section import Section

# YAML reads a bare `off` as false.
_OFF = BeforeValidator(lambda value: "off" if value is False else value)


class TextSettings(Section):
    language: Annotated[str, Field(pattern="^[a-z]{2,3}$")] = "en"
    clean: bool = True
    spelling: Annotated[Literal["symspell", "textblob", "off"], _OFF] = "symspell"
    lemmas: Annotated[Literal["simplemma", "wordnet", "off"], _OFF] = "simplemma"
    stopwords: Annotated[Literal["builtin", "nltk", "off"], _OFF] = "builtin"
    negations: bool = True
    context: bool = True
    quantities: bool = True
    glossaries: bool = True
    protected: tuple[str, ...] = ()
    min_narratives: PositiveInt = 5
    max_tokens: PositiveInt | None = None


class VectorSettings(Section):
    source: Literal["glove", "transformer", "random"] = "glove"
    file: str | None = None
    dimensions: PositiveInt = 128
    window: PositiveInt = 5
    epochs: PositiveInt = 40
    shrinkage: NonNegativeFloat = 0.5
