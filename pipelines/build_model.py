"""Build the shipped model from PHMRC's narratives and answers, with held-out accuracy on its card.

python -m pipelines.build_model PHMRC_FOLDER [--out models/phmrc] [--held-out results/held-out]

A twin is trained without the fifth of the deaths that is set aside, and scored on them. It is kept
in the --held-out folder, where the benchmarks can use it.
"""

import argparse
from pathlib import Path

import numpy as np

import narrative
from narrative.model.model import Model
from narrative.model.who import on_who_list
from narrative.records.records import MODULES
from pipelines.benchmarks.who import first_causes, labelled_export
from pipelines.phmrc import SHIPPED_SETTINGS, all_deaths, is_set_aside

CREDIT = (
    "The narratives, answers, ages and sexes of {deaths:,} deaths: 80% of the Population Health "
    "Metrics Research Consortium's gold standard. The consortium established their causes from "
    "medical records at six sites in India, Mexico, the Philippines and Tanzania. The narratives "
    "(Flaxman et al. 2018, doi:10.12688/gatesopenres.12812.1) are published as open data. The "
    "answers (Murray et al. 2011, doi:10.1186/1478-7954-9-27) are published by IHME, which limits "
    "them to non-commercial use. The narrative learners were also trained on a model-written "
    "corpus, on which no accuracy is measured."
)
METHOD = (
    "The share of deaths given their true cause on PHMRC's lists, with Undetermined as a miss. The "
    "deaths are a fifth of the training data, laid out as a WHO 2022 export and scored by a twin "
    "of this model that was trained without them. They come from the training sites; expect less "
    "elsewhere."
)
LIMITS = [
    "It was trained on translated interviews about deaths in hospital.",
    "Its first cause is often wrong, as the table shows. Read the three likeliest causes together.",
]


def held_out_scores(twin: Model, data: Path) -> dict[str, dict[str, float]]:
    export, scores = labelled_export(data / "as_who", "who2022"), {}
    for module in MODULES:
        deaths = export.take(export.modules == module)
        sources = {
            "narrative and answers": deaths,
            "answers alone": deaths.without_narratives(),
            "narrative alone": deaths.without_answers(),
        }
        scores[module] = {
            name: float(np.mean(first_causes(twin, given) == deaths.causes))
            for name, given in sources.items()
        }
    return scores


def unchecked_causes(model: Model) -> str:
    submodels = on_who_list(model).submodels
    by_module = [
        f"{name}: {'; '.join(sorted(sub.knowledge_only))}." for name, sub in submodels.items()
    ]
    return (
        "As `who`, model-written clinical knowledge carries these weights to WHO's list. No real "
        "death has checked the following causes, which rest on that knowledge alone.\n  - "
    ) + "\n  - ".join(by_module)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the PHMRC files")
    parser.add_argument("--out", type=Path, default=Path("models/phmrc"))
    parser.add_argument("--held-out", type=Path, default=Path("results/held-out"))
    given = parser.parse_args()
    deaths = all_deaths(given.data)
    twin = narrative.train(deaths.take(~is_set_aside(deaths)), config=SHIPPED_SETTINGS)
    twin.save(given.held_out)
    model = narrative.train(deaths, config=SHIPPED_SETTINGS)
    model.facts |= {
        "credit": CREDIT.format(deaths=len(deaths)),
        "scores": held_out_scores(twin, given.data),
        "scores_method": METHOD,
        "limits": [*LIMITS, unchecked_causes(model)],
    }
    model.save(given.out)
    print((given.out / "README.md").read_text("utf-8"))


if __name__ == "__main__":
    main()
