"""Cause fractions on PHMRC: estimators, intervals and local labels. Needs `pip install quapy`.

python -m pipelines.benchmark_fractions PHMRC_FOLDER
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from narrative.fractions.estimate import Shift
from narrative.fractions.intervals import draw, interval
from narrative.jobs.csmf import csmf
from narrative.learners.settings import load_settings
from narrative.model.model import Model
from narrative.records.records import Records
from narrative.runtime.arrays import Floats, normalise
from narrative.validation.metrics import csmf_accuracy
from narrative.validation.protocols import generator, samples
from pipelines.phmrc import Study, Trial, show

DRAWS, QUAPY_DRAWS = 100, 10
LOCAL_LABELS, LOCAL_REPEATS = 200, 10
GRID = list(product([0.002, 0.005, 0.01, 0.02], [0, 0.4, 0.8, 1], [0.065, 0.08, 0.095, 0.11]))
Row = dict[str, Any]


def rivals(model: Model) -> dict[str, Callable[[Floats], Floats]]:
    """Other estimators on the same probabilities, fitted on the same out-of-fold predictions."""
    from quapy.method.aggregative import EMQ, PACC, KDEyML
    from sklearn.dummy import DummyClassifier

    (part,), (history,) = model.submodels.values(), model.history.values()
    named = DummyClassifier().fit(
        history.labels[:, None], history.labels
    )  # gives QuaPy the classes
    fitted = {"QuaPy PACC": PACC(named, False), "QuaPy KDEy": KDEyML(named, False)}
    for each in fitted.values():
        each.aggregation_fit(history.out_of_fold["ensemble"], history.labels)
    return {
        "training mix": lambda _: part.training_mix,
        "counting": lambda own: normalise(
            np.bincount(own.argmax(1), None, len(part.training_mix)) * 1.0
        ),
        "averaging": lambda own: own.mean(axis=0),
        "QuaPy EM": lambda own: EMQ.EM(part.training_mix, own)[0],
    } | {name: each.aggregate for name, each in fitted.items()}


def judge(truth: Floats, fractions: Floats, *bounds: Floats) -> Row:
    """Causes that training lacked stand last in `truth`, and are estimated at exactly zero."""
    fractions, *rest = (np.pad(own, (0, len(truth) - len(own))) for own in (fractions, *bounds))
    row = {"csmf_accuracy": float(csmf_accuracy(truth, fractions))}
    if not rest:
        return row
    lower, upper = rest
    missed = (lower - truth).clip(0) + (truth - upper).clip(0)
    width = (upper - lower).mean()
    return row | {
        "coverage": (missed == 0).mean(),
        "width": width,
        "score": width + 40 * missed.mean(),
    }


def mix_intervals(train: Records, causes: tuple[str, ...], protocol: str) -> tuple[Floats, Floats]:
    """What is known without reading the deaths: the protocol's own law, or the sites' spread."""
    random = np.random.default_rng(0)
    counts = pd.crosstab(train.sites, train.causes)[list(causes)].to_numpy(float)
    mix = normalise(counts.sum(axis=0))
    if protocol == "dirichlet":
        return interval(mix, random.dirichlet(np.ones(len(mix)), 2000))
    spread = np.sqrt(normalise(counts)).var(axis=0, ddof=1)
    return interval(mix, draw(np.tile(mix, (10_000, 1)), spread, random))


def measure(protocol: str, trial: Trial) -> list[Row]:
    warnings.simplefilter("ignore")
    model, test = trial.fit(load_settings(), "default"), trial.test
    (part,), others, rows = model.submodels.values(), rivals(model), []
    causes = list(dict.fromkeys([*part.causes, *test.causes]))
    labels, inputs = np.array([causes.index(cause) for cause in test.causes]), part.encode(test)
    scores, random = part.score(inputs), generator(0, "draws", trial.name, trial.module)
    unread = mix_intervals(trial.train, part.causes, protocol)
    for number, chosen in enumerate(samples(labels, protocol, DRAWS, random)):
        truth = np.bincount(labels[chosen], minlength=len(causes)) / len(chosen)
        own, own_scores = inputs.take(chosen), scores.take(chosen)
        shifts: dict[Any, Shift] = {"default": Shift.measure(part, own, own_scores)}
        for half, share, error in GRID if protocol == "site" else ():
            shifts[half, share, error] = replace(
                shifts["default"], half_drift=half, portable_share=share, site_error=error
            )
        found = {"training mix, intervals": judge(truth, part.training_mix, *unread)}
        for name, shift in shifts.items():
            adjusted = shift.adjust(part, own, own_scores)
            mean = adjusted.mean(axis=0)
            draws = draw(
                adjusted, shift.root_variances(part, own_scores, mean), np.random.default_rng(0)
            )
            found[name] = judge(truth, mean, *interval(mean, draws)) | {"drift": shift.drift}
        if number < QUAPY_DRAWS:
            found |= {
                name: judge(truth, each(own_scores.probabilities)) for name, each in others.items()
            }
            found["default, same draws"] = {"csmf_accuracy": found["default"]["csmf_accuracy"]}
        rows += [{"estimator": name} | row for name, row in found.items()]
    rows += with_local_labels(model, test) if protocol == "site" else []
    return [row | {"module": trial.module, "split": trial.name} for row in rows]


def with_local_labels(model: Model, site: Records) -> list[Row]:
    """Estimate a site's other deaths from a random 200, where at least 100 others remain."""
    rows = []
    for seed in range(LOCAL_REPEATS if len(site) >= LOCAL_LABELS + 100 else 0):
        order = np.random.default_rng(seed).permutation(len(site))
        sample, rest = site.take(order[:LOCAL_LABELS]), site.take(order[LOCAL_LABELS:])
        table = pd.DataFrame(
            {
                "truth": pd.Series(rest.causes).value_counts(normalize=True),
                "local: no labels": csmf(model, rest).set_index("cause")["fraction"],
                "local: labels alone": pd.Series(sample.causes).value_counts(normalize=True),
                "local: both": csmf(model, rest, labelled=sample).set_index("cause")["fraction"],
            }
        ).fillna(0)
        truth = table.pop("truth").to_numpy()
        rows += [{"estimator": name} | judge(truth, own.to_numpy()) for name, own in table.items()]
    return rows


def chosen_elsewhere(table: pd.DataFrame) -> pd.DataFrame:
    """Each site's results under the grid point that does best on the other sites, in all modules.

    Best is the highest CSMF accuracy, then the best interval score that covers 85% in each module.
    """
    grid, found = table[table["estimator"].isin(GRID)], []
    for site in grid["split"].unique():
        others = grid[grid["split"] != site]
        means = others.groupby("estimator")[["csmf_accuracy", "score"]].mean()
        least = (
            others.groupby(["estimator", "module"])["coverage"].mean().groupby("estimator").min()
        )
        order = means.assign(enough=least >= 0.85, score=-means["score"])
        best = order.sort_values(["csmf_accuracy", "enough", "score"]).index[-1]
        found.append(grid[(grid["split"] == site) & grid["estimator"].isin([best])])
        print(f"Without {site}, the best half drift, portable share and site error are {best}.")
    return pd.concat(found).assign(estimator="default, constants from the other sites")


def main() -> None:
    study, _ = Study.from_arguments(argparse.ArgumentParser(description=__doc__))
    for protocol in ("dirichlet", "site"):
        runs = [
            study.each(partial(measure, protocol), module, protocol) for module in study.modules
        ]
        table = pd.DataFrame([row for module in runs for trial in module for row in trial])
        if protocol == "site":
            table = pd.concat([table[~table["estimator"].isin(GRID)], chosen_elsewhere(table)])
        measures = {
            name: (name, "mean") for name in ("csmf_accuracy", "coverage", "width", "score")
        }
        extremes = {"least_drift": ("drift", "min"), "most_drift": ("drift", "max")}
        means = table.groupby(["module", "estimator"]).agg(**measures, **extremes).reset_index()
        show(f"{protocol}: means", list(means), means.astype(object).fillna("").to_numpy())


if __name__ == "__main__":
    main()
