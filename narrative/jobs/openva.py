"""Predictions in the columns that openVA's programs write."""

from typing import Any

import numpy as np
import pandas as pd

from narrative.ensemble.model import DECIMALS, Model, leading
from narrative.ensemble.priors import Prior
from narrative.learners.base import CODED, UNDETERMINED, Scores
from narrative.learners.expert.checks import INDETERMINATE, NO_POSSIBLE_CAUSE
from narrative.learners.expert.interva import InterVA, percent
from narrative.learners.expert.labels import PREGNANCY
from narrative.learners.expert.methods import ExpertInterVA, InterVA5
from narrative.records.records import Records
from narrative.runtime.arrays import Floats, Strings, strings

_PREGNANCY_4 = dict(zip(PREGNANCY.values(), ("nrp", "pr6w", "preg"), strict=True))


def openva_table(
    model: Model, records: Records, prior: Prior = "training", probabilities: bool = False
) -> pd.DataFrame:
    """InterVA's result file for an InterVA model, and `getTopCOD`'s table for any other.

    openVA drops the deaths that it cannot use. Here they stay, and `status` and `note` follow
    openVA's columns. With `probabilities` a column for each cause comes before those two.
    """
    scores = model.score(records, prior)
    learner = next(own for part in model.parts.values() for own in part.learners.values())
    names = np.array([*model.causes, ""], dtype=object)
    ranked = [(names[columns], values) for columns, values in leading(scores.probabilities, 3)]
    table: dict[str, Any] = {"ID": records.ids}
    if isinstance(learner, InterVA) and model.method.startswith("interva"):
        table |= _interva_columns(learner, scores, [causes for causes, _ in ranked])
    else:
        coded = scores.statuses == CODED
        for rank, (causes, values) in enumerate(ranked, 1):
            table[f"cause{rank}"] = np.where(coded, causes, UNDETERMINED if rank == 1 else "")
            table[f"prob{rank}"] = np.where(coded, values.round(DECIMALS), np.nan)
    if probabilities:
        table |= dict(zip(model.causes, scores.probabilities.T, strict=True))
    return pd.DataFrame(table | {"status": scores.statuses, "note": scores.notes})


def _whole(numbers: Floats) -> Any:
    return pd.array(numbers, dtype="Int64")


def _interva_columns(learner: InterVA, scores: Scores, ranked: list[Strings]) -> dict[str, Any]:
    size = len(scores.statuses)
    read = np.isin(scores.statuses, (CODED, INDETERMINATE, NO_POSSIBLE_CAUSE))

    def label(name: str) -> Strings:
        return np.where(read, scores.details.get(name, strings(size)), "")

    def likelihood(name: str) -> Floats:
        return percent(np.where(read, scores.details.get(name, np.nan), np.nan).astype(float))

    likelihoods = percent(learner.named(scores.probabilities, scores.statuses))
    causes: dict[str, Any] = {}
    for rank, (names, own) in enumerate(zip(ranked, likelihoods.T, strict=True), 1):
        causes |= {f"CAUSE{rank}": np.where(np.isnan(own), "", names), f"LIK{rank}": _whole(own)}
    levels = (learner.malaria, learner.hiv) if isinstance(learner, ExpertInterVA) else ("", "")
    prevalence = {"MALPREV": strings(size, levels[0]), "HIVPREV": strings(size, levels[1])}

    if isinstance(learner, InterVA5):
        return {
            **prevalence,
            "PREGSTAT": label("pregnancy"),
            "PREGLIK": _whole(likelihood("pregnancy_prob")),
            **causes,
            "INDET": _whole(100 - np.nansum(likelihoods, axis=1)),
            "COMCAT": label("circumstance"),
            "COMNUM": _whole(likelihood("circumstance_prob")),
        }
    return {
        **prevalence,
        "PREGSTAT": [_PREGNANCY_4.get(state, "Indet") for state in label("pregnancy")],
        "PREGLIK": _whole(np.nan_to_num(likelihood("pregnancy_prob"))),
        "PRMAT": _whole(likelihood("maternal_prob")),
        "INDET": np.where(scores.statuses == CODED, "", "Indet"),
        **causes,
    }
