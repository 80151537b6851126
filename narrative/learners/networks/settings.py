"""Settings of the networks."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from narrative.runtime.section import Section
from narrative.text.encoder_settings import EncoderSettings

Share = Annotated[float, Field(ge=0, lt=1)]


class NetworkSettings(Section):
    architecture: Literal["compact", "paper"] = "compact"
    width: Annotated[int, Field(ge=2)] = 128
    dropout: Share = 0.4
    learning_rate: PositiveFloat = 0.004
    optimiser: Literal["adam", "adamw", "rmsprop", "sgd"] = "adamw"
    initialisation: Literal["default", "xavier", "kaiming", "orthogonal"] = "default"
    batch_size: PositiveInt = 128
    epochs: PositiveInt = 15
    patience: PositiveInt = 2
    smote: bool = True
    l1: NonNegativeFloat = 0
    averaging: Share = 0.95
    seeds: PositiveInt = 1
    members: PositiveInt = 1


class PerceptronSettings(Section):
    width: PositiveInt = 256
    dropout: Share = 0.5
    learning_rate: PositiveFloat = 0.004
    epochs: PositiveInt = 15


class TransformerSettings(EncoderSettings):
    max_tokens: Annotated[int, Field(ge=8)] = 256
    fine_tune: bool = False
    epochs: PositiveInt = 4
    learning_rate: PositiveFloat = 1e-4
    batch_size: PositiveInt = 32
