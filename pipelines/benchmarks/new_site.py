"""What a new site gets from a raw WHO export, and what adapting on its own deaths adds.

python -m pipelines.benchmarks.new_site PHMRC_FOLDER [--probbase probbaseV5_19.csv] [--adapt]

For each site, a twin of the shipped model is trained on the other five. Figures are means over the
sites, with Undetermined as a miss.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import narrative
from narrative.causes.lists import cause_list
from narrative.ensemble.training import fit_model
from narrative.model.model import Model
from narrative.model.who import on_who_list
from narrative.records.records import Records
from pipelines.benchmarks.who import accuracy, first_causes, labelled_export
from pipelines.phmrc import SHIPPED_SETTINGS, PhmrcStudy, Trial, show

SAMPLE_SIZES = (50, 200, 500)
LEAST_TEST_DEATHS = 100


def _export_of(data: Path, form: str, trial: Trial) -> Records:
    export = labelled_export(data / "as_who", form, set_aside=False)
    return export.take((export.modules == trial.module) & (export.sites == trial.test.sites[0]))


def _share_right(model: Model, deaths: Records) -> float:
    return float(np.mean(first_causes(model, deaths) == deaths.causes))


def with_no_labels(data: Path, probbase: Path | None, trial: Trial) -> dict[str, float]:
    twin, module = trial.fit(SHIPPED_SETTINGS, "shipped"), trial.module
    who, interva = on_who_list(twin), narrative.load("interva5", "h", "h", probbase)
    who_list = list(cause_list("who").of_module(module))
    interva_list = list(cause_list("interva5").of_module(module))
    of_2016, of_2022 = (_export_of(data, form, trial) for form in ("who2016", "who2022"))
    return {
        "phmrc, 2022 form": _share_right(twin, of_2022),
        "phmrc, 2016 form": _share_right(twin, of_2016),
        "phmrc, 2022 form, blank narratives": _share_right(twin, of_2022.without_narratives()),
        "who, 2022 form, mapped back": accuracy(who, of_2022, module, who_list),
        "who, 2016 form, mapped back": accuracy(who, of_2016, module, who_list),
        "interva5, 2016 form, mapped back": accuracy(interva, of_2016, module, interva_list),
        "who, undetermined": float(np.mean(first_causes(who, of_2016) == "Undetermined")),
        "interva5, undetermined": float(np.mean(first_causes(interva, of_2016) == "Undetermined")),
    }


def with_local_labels(data: Path, trial: Trial) -> list[tuple[str, int, float, float]]:
    """For each size of random local sample, the accuracy on the rest before and after adapting."""
    twin, deaths = trial.fit(SHIPPED_SETTINGS, "shipped"), _export_of(data, "who2022", trial)
    order, rows = np.random.default_rng(0).permutation(len(deaths)), []
    for size in SAMPLE_SIZES:
        if len(deaths) >= size + LEAST_TEST_DEATHS:
            sample, rest = deaths.take(order[:size]), deaths.take(order[size:])
            adapted = fit_model(sample, "ensemble", narrative.load_settings(), source=twin)
            rows.append((trial.name, size, _share_right(twin, rest), _share_right(adapted, rest)))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--probbase", type=Path, help="InterVA-5's, which is otherwise downloaded")
    parser.add_argument("--adapt", action="store_true", help="measure adapting instead")
    study, given = PhmrcStudy.from_arguments(parser)
    for module in study.modules:
        if given.adapt:
            by_site = study.each(partial(with_local_labels, study.data), module, "site")
            rows = [row for site in by_site for row in site]
            show(module, ["site", "local deaths", "before", "after"], rows)
        else:
            by_site = study.each(
                partial(with_no_labels, study.data, given.probbase), module, "site"
            )
            show(module, ["", "mean over sites"], pd.DataFrame(by_site).mean().items())


if __name__ == "__main__":
    main()
