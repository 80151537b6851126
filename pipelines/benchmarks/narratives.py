"""Accuracy on the adults' narratives alone, and what each part of the ensemble adds.

python -m pipelines.benchmarks.narratives PHMRC_FOLDER [--refit SMOTE ...]

Leaving out a learner needs no new fits. Each part that --refit names needs them all again.
"""

import argparse
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from narrative.learners.settings import load_settings
from narrative.validation.evaluation import evaluate
from narrative.validation.results import Result
from narrative.validation.summary import pool
from pipelines.phmrc import PhmrcStudy, Trial, show

NETWORKS = ("lstm", "cnn", "dense")
ABLATIONS: dict[str, dict[str, Any]] = {
    "corpus": {"corpus": False},
    "strays": {"strays": 0},
    "SMOTE": {"network": {"smote": False}},
    "spelling": {"text": {"spelling": "off"}},
    "GloVe": {"vectors": {"source": "random"}},
}
MEASURES = (
    "accuracy",
    "top3",
    "ccc",
    "calibration_error",
)


def measure(refit: list[str], trial: Trial) -> list[Result]:
    train, test = trial.train.without_answers(), trial.test.without_answers()
    default = load_settings()
    model = trial.fit(default, "default", train)
    results = evaluate(model, train, test, "holdout", split=trial.name)
    learners = list(model.submodels[trial.module].learners)
    left_out = {name: (name,) for name in learners} | {"all three networks": NETWORKS}
    variants = {
        label: (default.changed(learners=[n for n in learners if n not in names]), "default")
        for label, names in left_out.items()
    }
    variants |= {name: (default.changed(**ABLATIONS[name]), name) for name in refit}
    for label, (settings, variant) in variants.items():
        model = trial.fit(settings, variant, train)
        for result in evaluate(model, train, test, "holdout", learners=False):
            results.append(replace(result, method=f"without {label}", split=trial.name))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--refit", nargs="*", choices=ABLATIONS, default=list(ABLATIONS))
    study, given = PhmrcStudy.from_arguments(parser)
    by_split = study.each(partial(measure, given.refit), "adult", "holdout")
    pooled = pool(list(chain.from_iterable(by_split)))
    rows = [(result.method, *map(result.summary.get, MEASURES)) for result in pooled]
    show("Adults, narratives alone: medians", ["method", *MEASURES], rows)


if __name__ == "__main__":
    main()
