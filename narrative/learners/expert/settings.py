"""Settings of InterVA and InSilicoVA."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from narrative.runtime.section import Section

# How learned rates become a probbase: in 15 bands, as the nearest expert grade, or as they are.
Conversion = Literal["quantile", "fixed", "empirical"]


class InterVASettings(Section):
    conversion: Conversion = "empirical"
    prior: Literal["uniform", "training"] = "uniform"
    fractions: Literal["rule", "probabilities"] = "rule"


class InSilicoVASettings(Section):
    conversion: Conversion = "empirical"
    midpoints: bool = True  # the reference's rule for a level that the data push out of order
    chains: Annotated[int, Field(ge=2)] = 4
    warm_up: Annotated[int, Field(ge=40)] = 100
    draws: Annotated[int, Field(ge=100)] = 400  # of each chain, before the first check
    max_draws: PositiveInt = 30_000
    max_rhat: Annotated[float, Field(gt=1)] = 1.02
    min_ess: PositiveInt = 400
    max_spread: PositiveFloat = 5  # the bound on the standard deviation of the log fractions


class ExpertSettings(Section):
    """One group for each method."""

    interva: InterVASettings = Field(default_factory=InterVASettings)
    insilicova: InSilicoVASettings = Field(default_factory=InSilicoVASettings)
