"""How many model-written stories and sets of answers get their expected WHO cause.

python -m pipelines.benchmarks.written_cases WHO_2022_FORM.xlsx [--model MODEL]

The cases are those of tests/data. MODEL must give WHO's causes.
"""

import argparse
from pathlib import Path

import pandas as pd

import narrative
from narrative.learners.contracts import UNDETERMINED
from narrative.model.model import Model
from pipelines.benchmarks.answer_sets import export_of
from pipelines.phmrc import show

CASES = Path(__file__).parents[2] / "tests" / "data"


def meets(expected: str, code: str) -> bool:
    """`expected` is Undetermined, beginnings of WHO codes joined by |, or "not" such."""
    if expected == UNDETERMINED:
        return not code
    named = code.removeprefix("VAs-").startswith(tuple(expected.removeprefix("not ").split("|")))
    return not named if expected.startswith("not ") else named


def scored_stories(model: Model, path: Path) -> pd.DataFrame:
    """Each story's `id` and `kind`, and whether it `met` what is expected."""
    return _scored(model, pd.read_csv(path, dtype=str, keep_default_na=False))


def scored_answer_sets(model: Model, path: Path, form: Path) -> pd.DataFrame:
    """The same for sets of answers, which are read as a 2022 export."""
    return _scored(model, export_of(path, form))


def _scored(model: Model, cases: pd.DataFrame) -> pd.DataFrame:
    predicted = model.predict(cases.drop(columns=["kind", "expect"]))
    pairs = zip(cases["expect"], predicted["who_code"].fillna(""), strict=True)
    return predicted[["id"]].assign(kind=cases["kind"], met=[meets(*pair) for pair in pairs])


def show_cases(title: str, cases: pd.DataFrame) -> None:
    rows = [
        [kind, f"{group['met'].sum()} of {len(group)}", ", ".join(group["id"][~group["met"]])]
        for kind, group in [*cases.groupby("kind"), ("All", cases)]
    ]
    show(title, ["Kind", "Met", "Missed"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("form", type=Path, help="WHO's 2022 form, version 1.1, as an XLSForm")
    parser.add_argument("--model", default="who")
    given = parser.parse_args()

    model = narrative.load(given.model)
    for path in sorted(CASES.glob("*answer_sets.txt")):
        show_cases(path.name, scored_answer_sets(model, path, given.form))
    for path in sorted(CASES.glob("*stories.csv")):
        show_cases(path.name, scored_stories(model, path))


if __name__ == "__main__":
    main()
