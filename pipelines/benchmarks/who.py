"""Accuracy on raw WHO exports, on PHMRC's cause lists and on WHO's, beside InterVA-5.

python -m pipelines.benchmarks.who PHMRC_FOLDER MODEL [--probbase probbaseV5_19.csv]

The test deaths are those of as_who/ whose newid divides by 5. MODEL is a model folder on PHMRC's
lists that was trained without them.
"""

import argparse
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import narrative
from narrative.causes.cause import Cause
from narrative.causes.lists import cause_list
from narrative.causes.maps import common_classes
from narrative.model.model import Model
from narrative.model.who import on_who_list
from narrative.records.records import DONT_KNOW, MODULES, Records
from narrative.runtime.arrays import Strings
from pipelines.phmrc import show

FORMS = ("who2016", "who2022")


@cache
def labelled_export(folder: Path, form: str, set_aside: bool = True) -> Records:
    """The deaths of one form with their causes: the fifth that is set aside, or else all."""
    deaths = narrative.read(folder / f"{form}.csv")
    labels = pd.read_csv(folder / "causes.csv", index_col="id").loc[deaths.ids]
    modules = labels["module"].str.lower().to_numpy(object)
    deaths = replace(
        deaths,
        causes=labels["cause"].to_numpy(object),
        modules=modules,
        sites=labels["site"].to_numpy(object),
    )
    return deaths.take(labels["newid"].to_numpy() % 5 == 0) if set_aside else deaths


def first_causes(model: Model, deaths: Records) -> Strings:
    return model.predict(deaths)["cause"].to_numpy(object)


def accuracy(model: Model, deaths: Records, module: str, compared: list[Cause]) -> float:
    """On the classes that PHMRC's list and `compared` can both tell apart. Undetermined misses."""
    lists = [cause_list("phmrc").of_module(module).causes, compared]
    phmrc_class, compared_class = common_classes(lists, module)
    class_of = compared_class if set(model.causes) >= set(compared_class) else phmrc_class
    given = [class_of.get(cause) for cause in first_causes(model, deaths)]
    return float(np.mean(np.array(given) == [phmrc_class[cause] for cause in deaths.causes]))


def with_plain_no(deaths: Records) -> Records:
    """One module's deaths, with a no for each "don't know" to a question that PHMRC lacks."""
    never_answered = deaths.answers.isna().all()
    dont_know = deaths.unknown.reindex(columns=deaths.answers.columns) == DONT_KNOW
    return replace(deaths, answers=deaths.answers.mask(dont_know & never_answered, 0))


def measure(deaths: Records, module: str, phmrc: Model, who: Model) -> dict[str, float]:
    phmrc_list = list(cause_list("phmrc").of_module(module))
    who_list = list(cause_list("who").of_module(module))
    found: dict[str, float] = {}
    for label, given in {"": deaths, ", blank narratives": deaths.without_narratives()}.items():
        changed = first_causes(who, with_plain_no(given)) != first_causes(who, given)
        found |= {
            f"phmrc{label}": accuracy(phmrc, given, module, phmrc_list),
            f"phmrc, on the common classes{label}": accuracy(phmrc, given, module, who_list),
            f"who, mapped back{label}": accuracy(who, given, module, who_list),
            f"who, first causes changed by a plain no{label}": float(changed.mean()),
        }
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the PHMRC files")
    parser.add_argument("model", type=Path)
    parser.add_argument("--probbase", type=Path, help="InterVA-5's, which is otherwise downloaded")
    given = parser.parse_args()
    phmrc = narrative.load(given.model)
    who = on_who_list(phmrc)
    interva = narrative.load("interva5", hiv="h", malaria="h", probbase=given.probbase)
    for form in FORMS:
        export, by_module = labelled_export(given.data / "as_who", form), {}
        for module in MODULES:
            deaths = export.take(export.modules == module)
            found = by_module[module] = measure(deaths, module, phmrc, who)
            if form == "who2016":  # InterVA-5 cannot read the 2022 form
                interva_list = list(cause_list("interva5").of_module(module))
                found["interva5, mapped back"] = accuracy(interva, deaths, module, interva_list)
        show(
            f"{form}, {len(export):,} deaths", ["", *MODULES], pd.DataFrame(by_module).itertuples()
        )


if __name__ == "__main__":
    main()
