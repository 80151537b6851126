"""Scores as the table that users get."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from narrative.causes.cause import Cause
from narrative.learners.contracts import CODED, UNDETERMINED, Scores
from narrative.records.records import Records
from narrative.runtime.arrays import Floats, Ints

DECIMALS = 6
RANKS = 3


def leading(probabilities: Floats, count: int) -> list[tuple[Ints, Floats]]:
    """The column and probability at each rank; column -1 once the possible causes run out."""
    left, rows, ranks = probabilities.copy(), np.arange(len(probabilities)), []
    for _ in range(count):
        columns = left.argmax(axis=1)
        values = left[rows, columns]
        left[rows, columns] = 0
        ranks.append((np.where(values > 0, columns, -1), values))
    return ranks


def prediction_table(
    records: Records, scores: Scores, causes: Sequence[Cause], probabilities: bool
) -> pd.DataFrame:
    def fact(name: str, columns: Ints, otherwise: str = "") -> Any:
        """That fact of the cause in each column, and `otherwise` for column -1."""
        facts = [*(getattr(cause, name) for cause in causes), otherwise]
        by_death = pa.array(facts, pa.large_string()).take(columns % len(facts))
        return pd.array(by_death, dtype="str")

    ranks, coded = leading(scores.probabilities, RANKS), scores.statuses == CODED
    assigned = np.where(coded, ranks[0][0], -1)
    table: dict[str, Any] = {
        "id": records.ids,
        "cause": fact("name", assigned, UNDETERMINED),
        "status": scores.statuses,
    }
    for rank, (columns, values) in enumerate(ranks, 1):
        table[f"cause_{rank}"] = fact("name", columns)
        table[f"prob_{rank}"] = values.round(DECIMALS)
    table |= {"icd10": fact("icd10", assigned), "note": scores.notes}
    table |= {"who_code": fact("who_code", assigned), "icd11": fact("icd11", assigned)}
    table |= {"module": records.known_modules(), "sex": records.sexes}
    table["age"] = np.where(records.infants, 0, records.ages.round(3))
    for name, column in scores.details.items():
        table[name] = [
            round(cell, DECIMALS) if isinstance(cell, float) else cell for cell in column
        ]
    if probabilities:
        by_cause = scores.probabilities.round(DECIMALS + 3).T
        table |= {f"p_{cause.name}": shares for cause, shares in zip(causes, by_cause, strict=True)}
    return pd.DataFrame(table)
