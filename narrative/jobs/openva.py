"""Predictions in the columns that openVA's programs write."""

from typing import Any

import numpy as np
import pandas as pd

from narrative.learners.contracts import CODED, UNDETERMINED
from narrative.model.model import Model
from narrative.model.predictions import DECIMALS, leading
from narrative.model.priors import Prior
from narrative.records.records import Records


def openva_table(
    model: Model, records: Records, prior: Prior = "training", probabilities: bool = False
) -> pd.DataFrame:
    """InterVA's result file for an InterVA model, and `getTopCOD`'s table for any other.

    openVA drops the deaths that it cannot use. Here they stay, and `status` and `note` follow
    openVA's columns. With `probabilities` a column for each cause comes before those two.
    """
    scores = model.score(records, prior)
    names = np.array([*model.causes, ""], dtype=object)
    ranked = [(names[columns], values) for columns, values in leading(scores.probabilities, 3)]
    table: dict[str, Any] = {"ID": records.ids}
    method = next(iter(model.submodels.values())).probbase_method
    if method and (columns := method.result_columns(scores, [causes for causes, _ in ranked])):
        table |= columns
    else:
        coded = scores.statuses == CODED
        for rank, (causes, values) in enumerate(ranked, 1):
            table[f"cause{rank}"] = np.where(coded, causes, UNDETERMINED if rank == 1 else "")
            table[f"prob{rank}"] = np.where(coded, values.round(DECIMALS), np.nan)
    if probabilities:
        table |= dict(zip(model.causes, scores.probabilities.T, strict=True))
    return pd.DataFrame(table | {"status": scores.statuses, "note": scores.notes})
