"""Run the probbase perturbation experiment on a model, and write its table and report."""

from pathlib import Path

import numpy as np
import pandas as pd

from narrative.ensemble.model import Model
from narrative.learners.base import CODED
from narrative.learners.expert.checks import INDETERMINATE
from narrative.learners.expert.insilicova import InSilicoVA
from narrative.learners.expert.interva import InterVA
from narrative.records.records import Records
from narrative.records.writing import write_table
from narrative.reports.robustness import robustness_page
from narrative.runtime.errors import InputError
from narrative.runtime.outputs import check_replaceable, whole_folder
from narrative.runtime.parallel import SERIAL, Compute
from narrative.validation.robustness import Experiment, run_experiment


def robustness(
    model: Model,
    records: Records,
    out: str | Path,
    repeats: int = 20,
    seed: int = 0,
    compute: Compute = SERIAL,
) -> pd.DataFrame:
    """Write `robustness.csv` and `report.html` into the folder `out`, and give the table."""
    learners = [own for part in model.parts.values() for own in part.learners.values()]
    if not all(isinstance(learner, InterVA | InSilicoVA) for learner in learners):
        raise InputError(
            f"This experiment disturbs a probbase, and the {model.method} method has none. Give "
            "--model interva4, interva5 or insilicova, or a model trained with --method interva "
            "or insilicova."
        )
    check_replaceable(Path(out))

    modules = {id(part): module for module, part in model.parts.items()}
    experiments: dict[str, Experiment] = {}
    for part, _, own in model.by_part(records):
        (learner,) = part.learners.values()
        inputs = part.encode(own).take(np.flatnonzero(own.statuses == ""))
        if np.isin(learner.score(inputs).statuses, (CODED, INDETERMINATE)).any():
            experiments[modules[id(part)]] = run_experiment(learner, inputs, repeats, seed, compute)
    if not experiments:
        raise InputError(
            f"{model.method} can use none of these deaths. `narrative predict` with the same model "
            "gives the reason for each."
        )

    tables = {module: experiment.table() for module, experiment in experiments.items()}
    table = pd.concat(tables, names=["module"]).reset_index(level=0).reset_index(drop=True)
    with whole_folder(Path(out)) as draft:
        write_table(table.round(6), draft / "robustness.csv")
        page = robustness_page(model.method, experiments, seed)
        (draft / "report.html").write_text(page, "utf-8")
    return table
