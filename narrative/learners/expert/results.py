"""The columns of the result files that InterVA-4 and InterVA-5 write."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from narrative.learners.contracts import CODED, Scores
from narrative.learners.expert.checks import INDETERMINATE, NO_POSSIBLE_CAUSE
from narrative.learners.expert.labels import PREGNANCY
from narrative.runtime.arrays import Floats, Strings, strings

_PREGNANCY_4 = dict(zip(PREGNANCY.values(), ("nrp", "pr6w", "preg"), strict=True))


def percent(probabilities: Floats) -> Floats:
    """Whole percentages, with a half going to the even side whatever its last bit."""
    return np.round(np.round(100 * probabilities, 7))


def _whole(numbers: Floats) -> Any:
    return pd.array(numbers, dtype="Int64")


def _detail(scores: Scores, name: str, blank: Any) -> Any:
    """One of the scores' details, blank for the deaths that InterVA could not read."""
    read = np.isin(scores.statuses, (CODED, INDETERMINATE, NO_POSSIBLE_CAUSE))
    return np.where(read, scores.details.get(name, blank), blank)


def _likelihood(scores: Scores, name: str) -> Floats:
    return percent(_detail(scores, name, np.nan).astype(float))


def _causes(ranked: Sequence[Strings], named: Floats) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for rank, (causes, likelihoods) in enumerate(zip(ranked, percent(named).T, strict=True), 1):
        columns[f"CAUSE{rank}"] = np.where(np.isnan(likelihoods), "", causes)
        columns[f"LIK{rank}"] = _whole(likelihoods)
    return columns


def _prevalence(size: int, levels: tuple[str, str]) -> dict[str, Any]:
    return {"MALPREV": strings(size, levels[0]), "HIVPREV": strings(size, levels[1])}


def interva4_columns(
    scores: Scores, ranked: Sequence[Strings], named: Floats, prevalence: tuple[str, str]
) -> dict[str, Any]:
    """`named` has the probabilities of the causes that InterVA names, and NaN for the others."""
    return {
        **_prevalence(len(named), prevalence),
        "PREGSTAT": [
            _PREGNANCY_4.get(state, "Indet") for state in _detail(scores, "pregnancy", "")
        ],
        "PREGLIK": _whole(np.nan_to_num(_likelihood(scores, "pregnancy_prob"))),
        "PRMAT": _whole(_likelihood(scores, "maternal_prob")),
        "INDET": np.where(scores.statuses == CODED, "", "Indet"),
        **_causes(ranked, named),
    }


def interva5_columns(
    scores: Scores, ranked: Sequence[Strings], named: Floats, prevalence: tuple[str, str]
) -> dict[str, Any]:
    return {
        **_prevalence(len(named), prevalence),
        "PREGSTAT": _detail(scores, "pregnancy", ""),
        "PREGLIK": _whole(_likelihood(scores, "pregnancy_prob")),
        **_causes(ranked, named),
        "INDET": _whole(100 - np.nansum(percent(named), axis=1)),
        "COMCAT": _detail(scores, "circumstance", ""),
        "COMNUM": _whole(_likelihood(scores, "circumstance_prob")),
    }
