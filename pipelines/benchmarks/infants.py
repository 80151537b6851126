"""Accuracy on infants whose age is recorded only as 0 years, from their narratives.

python -m pipelines.benchmarks.infants PHMRC_FOLDER MODEL

MODEL is on PHMRC's lists, and was trained without the fifth of the deaths that is set aside.
"""

import argparse
from pathlib import Path

import numpy as np

import narrative
from narrative.records.records import Records
from pipelines.phmrc import all_deaths, is_set_aside, show


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the PHMRC files")
    parser.add_argument("model", type=Path)
    given = parser.parse_args()
    model, deaths = narrative.load(given.model), all_deaths(given.data)
    deaths = deaths.take(is_set_aside(deaths))
    groups = {
        "newborns": deaths.take(deaths.modules == "neonate"),
        "older infants": deaths.take((deaths.modules == "child") & (deaths.ages < 1)),
    }
    rows = []
    for name, group in groups.items():
        infants = np.ones(len(group), dtype=bool)
        aged_0 = Records.of(
            len(group), narratives=group.narratives, sexes=group.sexes, infants=infants
        )
        table = model.predict(aged_0)
        right, coded = table["cause_1"] == group.causes, table["status"] == "coded"
        rows.append((name, len(group), right.mean(), coded.mean(), right[coded].mean()))
    show("Aged 0", ["", "deaths", "first cause right", "coded", "right, of the coded"], rows)


if __name__ == "__main__":
    main()
