"""The presentations of presentations.tsv, as deaths whose answers are named as findings."""

from pathlib import Path

import numpy as np
import pandas as pd

from narrative.features.findings import reported_by
from narrative.features.maps import vocabulary
from narrative.records.records import Records

# Each finding implies those after it.
LADDERS = [
    [name for name in reversed(vocabulary()) if name.startswith(stem) and name.endswith("or_more")]
    for stem in ("illness", "fever", "cough", "difficult_breathing", "swollen_abdomen")
]
LADDERS.append([f"diarrhoea_{n}_or_more" for n in ("4_weeks", "2_weeks", "5_days", "3_days")])
UNLESS_SAID_OTHERWISE = {"neonate": ["ever_cried", "ever_moved", "ever_breathed"]}


def implied(names):
    found, waiting = set(), list(names)
    while waiting:
        name = waiting.pop()
        if name not in found and name != "female":
            found.add(name)
            waiting += [n for steps in LADDERS if name in steps for n in steps[steps.index(name) :]]
            needs = vocabulary()[name].needs
            waiting += [n for n in (needs.names if needs else ()) if n != "born_dead"]
    return found


def presentations():
    """The deaths, with WHO codes as their causes."""
    table = pd.read_csv(Path(__file__).with_suffix(".tsv"), sep="\t", comment="#", dtype=str)
    deaths = Records.of(
        len(table),
        ages=table["age"].to_numpy(float),
        sexes=table["sex"].map({"m": "male", "f": "female"}).to_numpy(object),
        causes=("VAs-" + table["code"]).to_numpy(object),
    )
    rows = []
    for module, text in zip(deaths.known_modules(), table["findings"], strict=True):
        reported = text.split()
        if "born_dead" not in reported:
            reported += UNLESS_SAID_OTHERWISE.get(module, [])
        denied = dict.fromkeys(reported_by("who2022", module), 0)
        rows.append(denied | dict.fromkeys(implied(reported), 1))
    answers = pd.DataFrame(rows, columns=list(vocabulary()), dtype=np.float32)
    return Records.of(
        len(table), ages=deaths.ages, sexes=deaths.sexes, causes=deaths.causes, answers=answers
    )
