"""Settings of the published methods that learn from labelled answers."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from narrative.runtime.section import Section

# A pattern indexes a table of 2**size entries.
PatternSize = Annotated[int, Field(ge=1, le=20)]
Repeats = Annotated[int, Field(ge=1, le=10_000)]
Proportion = Annotated[float, Field(gt=0, le=1)]


class Cutoffs(Section):
    """When Tariff 2.0 rules a cause out for a death."""

    quantile: Proportion  # of the ranks of the cause's own training deaths
    pool_share: Proportion
    score: float


class TariffSettings(Section):
    zero_spread: Annotated[float, Field(ge=0.001, le=1)] | Literal["range"] = 0.01
    significance: Annotated[float, Field(gt=0, lt=1)] | None = 0.99
    interval: Literal["excludes-zero", "touches-zero"] = "excludes-zero"
    bootstraps: Repeats = 500
    top_items: PositiveInt | None = 40
    pool: Literal["uniform", "training"] | None = "uniform"
    cutoffs: Literal["auto", "adult", "child", "neonate"] | Cutoffs | None = "auto"
    redistribute: bool = True
    weights: dict[str, NonNegativeFloat] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.pool is None and self.cutoffs is not None:
            raise ValueError("Cut-offs apply to ranks. Choose a pool, or set cutoffs to null.")
        if self.weights is not None and not any(self.weights.values()):
            raise ValueError("Give at least one cause a weight above zero.")
        return self


class SymptomPatternSettings(Section):
    """The defaults are the original method. SSP sets the first four for itself."""

    models: Literal["joint", "per-cause"] = "joint"
    prior: Literal["king-lu", "uniform"] = "king-lu"
    top_items: PositiveInt | None = None
    cluster_size: PatternSize = 16
    partitions: Repeats = 30
    smoothing: PositiveFloat = 20

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.top_items and self.models == "joint":
            raise ValueError("top_items are chosen for each cause. Set models to per-cause.")
        return self


class KingLuSettings(Section):
    subset_size: PatternSize = 16
    subsets: Repeats = 300


class ForestSettings(Section):
    trees: Repeats = 100
    top_items: PositiveInt | None = 40
    ranks: bool = True


class NaiveBayesSettings(Section):
    smoothing: NonNegativeFloat = 0.1
    prior: Literal["training", "uniform"] = "training"


class ClassicSettings(Section):
    """One group for each method."""

    tariff: TariffSettings = Field(default_factory=TariffSettings)
    symptom_pattern: SymptomPatternSettings = Field(default_factory=SymptomPatternSettings)
    king_lu: KingLuSettings = Field(default_factory=KingLuSettings)
    forest: ForestSettings = Field(default_factory=ForestSettings)
    naive_bayes: NaiveBayesSettings = Field(default_factory=NaiveBayesSettings)
