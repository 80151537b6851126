"""Accuracy on the adults' narratives alone, and what each part of the ensemble adds.

python -m pipelines.benchmark_narratives PHMRC_FOLDER
"""

import argparse
from dataclasses import replace
from typing import Any

from narrative.learners.settings import load_settings
from narrative.validation.evaluation import evaluate
from narrative.validation.results import Result
from narrative.validation.summary import pool
from pipelines.phmrc import Study, Trial, show

ABLATIONS: dict[str, dict[str, Any]] = {
    "SMOTE": {"network": {"smote": False}},
    "spelling correction": {"text": {"spelling": "off"}},
    "GloVe initialisation": {"vectors": {"source": "random"}},
}
MEASURES = (
    "accuracy",
    "top3",
    "ccc",
    "calibration_error",
    "accuracy_groups",
    "top3_groups",
    "ccc_groups",
)


def measure(trial: Trial) -> list[Result]:
    train, test = trial.train.without_answers(), trial.test.without_answers()
    default = load_settings()
    model = trial.fit(default, "default", train)
    results = evaluate(model, train, test, "holdout", split=trial.name)
    learners = list(model.submodels[trial.module].learners)
    variants = {
        name: (default.changed(learners=[other for other in learners if other != name]), "default")
        for name in learners
    } | {name: (default.changed(**change), name) for name, change in ABLATIONS.items()}
    for name, (settings, variant) in variants.items():
        found = evaluate(
            trial.fit(settings, variant, train), train, test, "holdout", learners=False
        )
        results += [replace(own, method=f"without {name}", split=trial.name) for own in found]
    return results


def main() -> None:
    study, _ = Study.from_arguments(argparse.ArgumentParser(description=__doc__))
    pooled = pool([own for found in study.each(measure, "adult", "holdout") for own in found])
    rows = [(each.method, *(each.summary[name] for name in MEASURES)) for each in pooled]
    show("Adults, narratives alone: medians", ["method", *MEASURES], rows)


if __name__ == "__main__":
    main()
