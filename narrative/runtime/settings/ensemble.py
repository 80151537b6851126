"""Settings of the text pipeline and of the ensemble's own learners."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from narrative.runtime.settings.section import Section

Share = Annotated[float, Field(ge=0, lt=1)]


class TextSettings(Section):
    language: str = "en"
    clean: bool = True
    spelling: Literal["symspell", "textblob", "off"] = "symspell"
    lemmas: Literal["simplemma", "wordnet", "off"] = "simplemma"
    stopwords: Literal["builtin", "nltk", "off"] = "builtin"
    min_narratives: PositiveInt = 5
    max_tokens: PositiveInt = 400


class VectorSettings(Section):
    source: Literal["glove", "file", "transformer", "random"] = "glove"
    file: str | None = None
    dimensions: PositiveInt = 128
    window: PositiveInt = 5
    epochs: PositiveInt = 60


class NetworkSettings(Section):
    architecture: Literal["compact", "paper"] = "compact"
    width: Annotated[int, Field(ge=2)] = 128
    dropout: Share = 0.4
    learning_rate: PositiveFloat = 0.004
    optimiser: Literal["adam", "adamw", "rmsprop", "sgd"] = "adamw"
    initialisation: Literal["default", "xavier", "kaiming", "orthogonal"] = "default"
    batch_size: PositiveInt = 128
    epochs: PositiveInt = 12
    patience: PositiveInt = 2
    smote: bool = True
    l1: NonNegativeFloat = 0
