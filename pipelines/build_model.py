"""Build the shipped model from the PHMRC narratives, with held-out accuracy on its card.

python -m pipelines.build_model PHMRC_FOLDER [--out models/phmrc]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import narrative

SPLITS = 3
MEASURES = ("accuracy", "top3", "ccc", "calibration_error", "undetermined")
CREDIT = (
    "The narratives, ages and sexes of {deaths:,} deaths: 80% of the Population Health Metrics "
    "Research Consortium's narrative release (Flaxman et al. 2018, doi:10.12688/gatesopenres."
    "12812.1). The consortium established their causes from medical records at six sites in India, "
    "Mexico, the Philippines and Tanzania (Murray et al. 2011, doi:10.1186/1478-7954-9-27)."
)
METHOD = (
    f"Medians of {SPLITS} stratified 75/25 splits, each trained afresh with these settings. ccc is "
    "the mean chance-corrected concordance under a uniform prior. Undetermined deaths are scored "
    "by their first-ranked cause. The test deaths come from the training sites; expect less "
    "elsewhere."
)
LIMITS = [
    "It reads English, and was trained on translated interviews about deaths in hospital.",
    "It reads the narrative, age and sex, and no closed question.",
    "Its first cause is often wrong, as the table shows. Read the three likeliest causes together.",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the PHMRC files")
    parser.add_argument("--out", type=Path, default=Path("models/phmrc"))
    given = parser.parse_args()
    deaths = narrative.read(given.data / "narratives.csv")
    with TemporaryDirectory() as folder:
        out = Path(folder, "validation")
        scores = narrative.validate(deaths, out, protocol="holdout", splits=SPLITS)["ensemble"]
    model = narrative.train(deaths)
    model.facts |= {
        "credit": CREDIT.format(deaths=len(deaths)),
        "scores": {
            module: {name: own[name] for name in MEASURES} for module, own in scores.items()
        },
        "scores_method": METHOD,
        "limits": LIMITS,
    }
    model.save(given.out)
    print((given.out / "README.md").read_text("utf-8"))


if __name__ == "__main__":
    main()
