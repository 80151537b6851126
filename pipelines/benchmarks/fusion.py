"""Accuracy of narratives joined with answers, on each PHMRC module.

python -m pipelines.benchmarks.fusion PHMRC_FOLDER [--config accurate] [--protocol set-aside]
"""

import argparse
from dataclasses import replace
from functools import partial
from itertools import chain

from narrative.learners.settings import load_settings
from narrative.validation.evaluation import evaluate
from narrative.validation.results import Result
from narrative.validation.summary import pool
from pipelines.phmrc import SET_ASIDE, PhmrcStudy, Trial, show

DRAWS = 100
MEASURES = ("accuracy", "ccc", "csmf_accuracy", "calibration_error")
SUBSETS = {"new_text": "narrative not in training", "no_certificate": "no certificate quoted"}


def measure(config: str, trial: Trial) -> list[Result]:
    model, test = trial.fit(load_settings(config), config), trial.test
    given = {
        "narratives and answers": test,
        "answers alone": test.without_narratives(),
        "narratives alone": test.without_answers(),
    }
    return [
        replace(result, method=label)
        for label, deaths in given.items()
        for result in evaluate(model, trial.train, deaths, "dirichlet", DRAWS, 0, trial.name, False)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", default="default")
    parser.add_argument("--protocol", default="dirichlet", choices=["dirichlet", SET_ASIDE])
    study, given = PhmrcStudy.from_arguments(parser)
    for module in study.modules:
        by_split = study.each(partial(measure, given.config), module, given.protocol)
        pooled = pool(list(chain.from_iterable(by_split)))
        rows = [(result.method, *map(result.summary.get, MEASURES)) for result in pooled]
        for subset, label in SUBSETS.items():
            rows.append(
                (label, *(pooled[0].summary.get(f"{name}_{subset}", "") for name in MEASURES))
            )
        show(f"{module}, {given.config}, {given.protocol}", ["test deaths", *MEASURES], rows)


if __name__ == "__main__":
    main()
