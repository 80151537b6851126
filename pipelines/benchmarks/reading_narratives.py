"""How narratives are read: stray sentences, translations and short stories.

python -m pipelines.benchmarks.reading_narratives PHMRC_FOLDER [--stories CSV...] [--model MODEL]

MODEL must have been trained without the deaths whose newid divides by 5, and is tested on those
alone. Without it, a model is trained here on the narratives of all but those and the translated
deaths. Undetermined counts as a miss, and as a change of cause.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import narrative
from narrative.ensemble.training import fit_model
from narrative.learners.settings import Settings
from narrative.model.model import Model
from narrative.model.who import on_who_list
from narrative.records.records import MODULES, Records
from narrative.text.strays import stray_templates, with_strays
from pipelines.benchmarks.who import first_causes
from pipelines.benchmarks.written_cases import scored_stories, show_cases
from pipelines.phmrc import is_set_aside, show

STRAYS = Path(__file__).with_name("strays.txt")


def translations_of(deaths: Records, folder: Path) -> pd.DataFrame:
    """Each translation, with the `row` of its death and whether it is in the `unseen` half.

    Only every other translation of a language was looked at while its glossary was written.
    """
    table = pd.read_csv(folder / "translated.csv", dtype=str)
    table["unseen"] = table.groupby("language").cumcount() % 2 == 1
    rows = pd.DataFrame({"module": deaths.modules, "newid": deaths.ids, "row": range(len(deaths))})
    return table.assign(module=table["module"].str.lower()).merge(rows)


def show_strays(model: Model, deaths: Records) -> None:
    templates, rows = stray_templates(STRAYS.read_text("utf-8")), []
    for module in MODULES:
        real = deaths.take((deaths.modules == module) & (deaths.narratives != ""))
        strayed = replace(
            real, narratives=with_strays(real.narratives, real.sexes, 1, 0, templates)
        )
        before, after = first_causes(model, real), first_causes(model, strayed)
        accuracy = np.mean(before == real.causes)
        lost, changed = accuracy - np.mean(after == real.causes), np.mean(before != after)
        rows.append([module, len(real), f"{accuracy:.3f}", f"{lost:.3f}", f"{changed:.1%}"])
    show("One stray sentence", ["Module", "Deaths", "Accuracy", "Lost", "Causes changed"], rows)


def show_translations(model: Model, deaths: Records, table: pd.DataFrame) -> None:
    english = deaths.take(table["row"].to_numpy())
    translated = replace(english, narratives=table["translation"].to_numpy(object))
    table = table.assign(
        english=first_causes(model, english) == english.causes,
        translated=first_causes(model, translated) == english.causes,
    )
    groups = [*table.groupby("language"), ("All", table), ("Unseen half", table[table["unseen"]])]
    rows = []
    for name, group in groups:
        original, glossed = group["english"].mean(), group["translated"].mean()
        share = f"{glossed / original:.0%}" if original else ""
        rows.append([name, len(group), f"{original:.3f}", f"{glossed:.3f}", share])
    show("Translations", ["Language", "Deaths", "English", "Translated", "Share kept"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the PHMRC files")
    parser.add_argument("--stories", type=Path, nargs="+", default=[], help="as in tests/data")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--learners", nargs="+", help="to train, in place of the default ones")
    given = parser.parse_args()

    deaths = narrative.read(given.data / "narratives.csv")
    table, set_aside = translations_of(deaths, given.data), is_set_aside(deaths)
    if given.model:
        model, table = narrative.load(given.model), table[set_aside[table["row"]]]
    else:
        held_out = set_aside | np.isin(np.arange(len(deaths)), table["row"])
        settings = Settings().changed(learners=given.learners) if given.learners else Settings()
        model = fit_model(deaths.take(~held_out), "ensemble", settings)
    show_strays(model, deaths.take(set_aside))
    show_translations(model, deaths, table)
    for path in given.stories:
        show_cases(path.name, scored_stories(on_who_list(model), path))


if __name__ == "__main__":
    main()
