"""Run the probbase perturbation experiment on a model, and write its table and report."""

from pathlib import Path

import numpy as np
import pandas as pd

from narrative.learners.contracts import CODED
from narrative.learners.expert.checks import INDETERMINATE
from narrative.model.model import Model
from narrative.records.records import Records
from narrative.records.writing import write_table
from narrative.reports.robustness import robustness_page
from narrative.runtime.destinations import OutputFolder
from narrative.runtime.errors import InputError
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
    methods = {
        module: submodel.probbase_method
        for module, submodel in model.submodels.items()
        if submodel.probbase_method
    }
    if not methods:
        raise InputError(
            f"This experiment disturbs a probbase, and the {model.method} method has none. Give "
            "the model interva4, interva5 or insilicova, or one trained with the method interva "
            "or insilicova."
        )
    output = OutputFolder(Path(out), "robustness")

    experiments: dict[str, Experiment] = {}
    for module, submodel, _, deaths, _ in model.by_submodel(records.take(records.statuses == "")):
        method, inputs = methods[module], submodel.encode(deaths)
        if np.isin(method.score(inputs).statuses, (CODED, INDETERMINATE)).any():
            experiments[module] = run_experiment(method, inputs, repeats, seed, compute)
    if not experiments:
        raise InputError(
            f"{model.method} can use none of these deaths. `narrative predict` with the same model "
            "gives the reason for each."
        )

    tables = {module: experiment.table() for module, experiment in experiments.items()}
    table = pd.concat(tables, names=["module"]).reset_index(level=0).reset_index(drop=True)
    with output.draft() as draft:
        write_table(table.round(6), draft / "robustness.csv")
        page = robustness_page(model.method, experiments, seed)
        (draft / "report.html").write_text(page, "utf-8")
    return table
