"""PHMRC's ODK answers for a stored model whose columns were typed by their contents.

Models of format 1 were trained so: a list of injuries that only ever held the code 1 was a yes/no
answer to them, and other codes could be numbers.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from narrative.records.names import key
from narrative.records.records import DONT_KNOW, REFUSED, Records


def retyped(records: Records, kind: str, names: Collection[str]) -> Records:
    """The records with the columns that have these keys in `answers` or `quantities` too."""
    columns = dict(getattr(records, kind).items())
    for name, column in {**records.answers, **records.quantities, **records.choices}.items():
        if key(name) not in names or name in columns:
            continue
        codes = pd.to_numeric(column, errors="coerce")
        if kind == "answers":
            columns[name] = codes.where(codes.isin([0, 1]))
        else:
            columns[name] = codes.fillna(records.unknown[name].map({REFUSED: 8, DONT_KNOW: 9}))
    tables: dict[str, Any] = {kind: pd.DataFrame(columns, range(len(records)), dtype=np.float32)}
    return replace(records, **tables)
