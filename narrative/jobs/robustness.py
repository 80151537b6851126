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
from narrative.validation.summary import one_table


def robustness(
    model: Model,
    records: Records,
    out: str | Path,
    repeats: int = 20,
    seed: int = 0,
    compute: Compute = SERIAL,
) -> pd.DataFrame:
    """Code the deaths again with disturbed probbases, and return the table of robustness.csv.

    Args:
        model: InterVA or InSilicoVA, built in or trained.
        records: The deaths. They need no known causes.
        out: A folder for robustness.csv, runs.csv and report.html.
        repeats: Runs for each of the six settings.
        seed: Decides which cells are disturbed.
        compute: Where the runs are made.
    """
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
    for routed in model.by_submodel(records.take(records.statuses == "")):
        method, inputs = methods[routed.module], routed.submodel.encode(routed.records)
        if np.isin(method.score(inputs).statuses, (CODED, INDETERMINATE)).any():
            experiments[routed.module] = run_experiment(method, inputs, repeats, seed, compute)
    if not experiments:
        raise InputError(
            f"{model.method} can use none of these deaths. `narrative predict` with the same model "
            "gives the reason for each."
        )

    table = one_table({module: found.table() for module, found in experiments.items()})
    runs = one_table({module: found.run_table() for module, found in experiments.items()})
    with output.draft() as draft:
        write_table(table.round(6), draft / "robustness.csv")
        write_table(runs.round(6), draft / "runs.csv")
        page = robustness_page(model.name or model.method, experiments, seed)
        (draft / "report.html").write_text(page, "utf-8")
    return table
