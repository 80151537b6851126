"""The model-written narratives, as further training deaths for the causes that they map to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd

from narrative.causes.cause import Cause
from narrative.causes.maps import covering
from narrative.causes.matching import describe
from narrative.records.records import Records, modules_of
from narrative.runtime.arrays import strings


@cache
def corpus_table() -> pd.DataFrame:
    """A row for each narrative: who_code, detail, sex, age and narrative."""
    folder = files("narrative.text") / "corpus"
    names = sorted(file.name for file in folder.iterdir() if file.name.endswith(".tsv"))
    tables = [
        pd.read_csv(str(folder / name), sep="\t", keep_default_na=False, dtype={"detail": str})
        for name in names
    ]
    return pd.concat(tables, ignore_index=True)


def written_deaths(causes: Sequence[Cause], real: Records) -> Records:
    """The corpus's deaths in the age groups of the `real` ones, labelled with these causes."""
    table = corpus_table()
    ages = table["age"].to_numpy(float)
    modules = modules_of(strings(len(table)), ages)
    kinds = list(zip(table["who_code"], table["detail"], strict=True))
    # A cause that is itself a detail, such as stomach cancer, takes only that detail's narratives.
    details = {describe(detail).icd10 for _, detail in set(kinds) if detail}
    labels = {kind: _label(*kind, causes, details) for kind in set(kinds)}
    deaths = Records.of(
        len(table),
        narratives=table["narrative"],
        causes=[labels[kind] for kind in kinds],
        sexes=table["sex"].map({"m": "male", "f": "female"}),
        ages=ages,
        modules=modules,
    )
    real_modules = set(real.known_modules()) - {""} or {"adult"}
    deaths = deaths.take((deaths.causes != "") & np.isin(modules, list(real_modules)))
    # What the real deaths lack would only tell the two kinds apart.
    if np.isnan(real.ages).all():
        deaths = replace(deaths, ages=np.full(len(deaths), np.nan))
    if not any(real.sexes):
        deaths = replace(deaths, sexes=strings(len(deaths)))
    return deaths


def _label(who_code: str, detail: str, causes: Sequence[Cause], details: set[str]) -> str:
    """The one cause that such a death has in this list, or ""."""
    candidates = [cause for cause in covering(who_code, causes) if cause.icd10 not in details]
    if detail:
        code = describe(detail).icd10
        exact = [cause for cause in causes if cause.icd10 == code and who_code in cause.who_codes]
        candidates = exact or candidates
    return candidates[0].name if len(candidates) == 1 else ""
