"""Accuracy of narratives joined with answers, on each PHMRC module.

python -m pipelines.benchmark_fusion PHMRC_FOLDER [--config accurate] [--protocol site]
"""

import argparse
from dataclasses import replace
from functools import partial

from narrative.learners.settings import load_settings
from narrative.validation.evaluation import evaluate
from narrative.validation.results import Result
from narrative.validation.summary import pool
from pipelines.phmrc import SET_ASIDE, Study, Trial, show

DRAWS = 100
MEASURES = ("accuracy", "ccc", "csmf_accuracy")
SUBSETS = {"new_text": "narrative not in training", "no_certificate": "no certificate quoted"}


def measure(config: str, protocol: str, trial: Trial) -> list[Result]:
    model, test = trial.fit(load_settings(config), config), trial.test
    given = {
        "narratives and answers": test,
        "answers alone": test.without_narratives(),
        "narratives alone": test.without_answers(),
    }
    return [
        replace(result, method=label)
        for label, deaths in given.items()
        for result in evaluate(model, trial.train, deaths, protocol, DRAWS, 0, trial.name, False)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", default="default")
    parser.add_argument("--protocol", default="dirichlet", choices=["dirichlet", "site", SET_ASIDE])
    study, given = Study.from_arguments(parser)
    by_site = given.protocol == "site"
    function = partial(measure, given.config, "site" if by_site else "dirichlet")
    ending = "_mean" if by_site else ""
    for module in study.modules:
        pooled = pool(
            [own for found in study.each(function, module, given.protocol) for own in found]
        )
        rows = [
            (each.method, *(each.summary[name + ending] for name in MEASURES)) for each in pooled
        ]
        rows += [
            (label, *(pooled[0].summary[f"{name}_{subset}{ending}"] for name in MEASURES))
            for subset, label in SUBSETS.items()
        ]
        show(f"{module}, {given.config}, {given.protocol}", ["test deaths", *MEASURES], rows)


if __name__ == "__main__":
    main()
