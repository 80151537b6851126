"""Every trained method on the PHMRC answers, beside the published figures, as Markdown."""

import json
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import narrative
from narrative.model.card import markdown_table
from narrative.records.records import MODULES, Records
from narrative.runtime.outputs import whole_file
from pipelines.benchmarks.tariff_gap import PUBLISHED_BY_CAUSE, ccc_by_cause

FILES = {
    "adult": "adult_indicators.csv",
    "child": "child_release.csv",
    "neonate": "neonate_release.csv",
    "dar": "adult_release_dar.csv",
}
# Splits, and test populations drawn from each.
DESIGNS = {
    "tariff": (100, 5),
    "ssp": (25, 20),
    "symptom-pattern": (3, 20),
    "king-lu": (3, 20),
    "forest": (5, 100),
    "naive-bayes": (25, 20),
    "interva": (25, 20),
    "insilicova": (3, 20),
}


def _uncorrected(*corrected: float) -> tuple[float, ...]:
    """CSMF accuracies from their chance-corrected form."""
    return tuple(1 - (1 - value) / np.e for value in corrected)


# (method, health-care experience): CCC, then CSMF accuracy, each for adult, child and neonate.
# docs/classic-methods.md gives the sources. SSP's neonate figures are for 11 causes, not 6.
PUBLISHED: dict[tuple[str, bool], tuple[tuple[Any, ...], ...]] = {
    ("tariff", True): ((0.505, 0.525, 0.451), _uncorrected(0.376, 0.411, 0.531)),
    ("tariff", False): ((0.378, 0.446, 0.423), _uncorrected(0.231, 0.305, 0.492)),
    ("insilicova", True): ((0.341, 0.384, 0.379), _uncorrected(0.139, 0.224, 0.344)),
    ("insilicova", False): ((0.285, 0.388, 0.378), _uncorrected(0.021, 0.223, 0.376)),
    ("ssp", True): ((0.458, 0.515, 0.325), (0.710, 0.739, 0.751)),
    ("king-lu", True): ((None, None, None), (0.669, 0.698, 0.795)),
}


@dataclass(frozen=True)
class Setup:
    method: str
    module: str
    hce: bool = True
    words: bool | None = None  # None: as in the main tables
    settings: dict[str, Any] = field(default_factory=dict)
    design: tuple[int, int] | None = None
    rebuilt: bool = False  # word items from the narratives, even where the file has its own

    @property
    def has_words(self) -> bool:
        """Word items count as health-care experience. InSilicoVA's paper seems to lack them."""
        usual = self.hce and self.module != "adult" and self.method != "insilicova"
        return usual if self.words is None else self.words


@cache
def deaths(folder: Path, file: str, hce: bool, words: bool, rebuilt: bool = False) -> Records:
    records = narrative.read(folder / FILES[file], hce=hce, word_items=words and not rebuilt)
    if file == "dar":  # a rarer cause has too few test deaths for a CCC
        sizes = pd.Series(records.causes).value_counts()
        records = records.take(np.isin(records.causes, sizes.index[sizes >= 10]))
    if words and (rebuilt or file == "adult"):
        return with_rebuilt_words(records, folder, file)
    return records


def word_items(records: Records) -> pd.DataFrame:
    return records.answers.filter(regex="^word_") == 1


def with_rebuilt_words(records: Records, folder: Path, file: str) -> Records:
    """Find the release's stems in the narratives, since the adult indicator file lacks them."""
    from nltk.stem.snowball import EnglishStemmer

    names = word_items(deaths(folder, "dar" if file == "adult" else file, True, True)).columns
    told = narrative.read(folder / "narratives.csv", module="adult" if file == "dar" else file)
    texts = pd.Series(told.narratives, index=told.ids).reindex(records.ids, fill_value="")
    stem = cache(EnglishStemmer().stem)
    found = [
        {f"word_{stem(w)}" for w in words} for words in texts.str.lower().str.findall("[a-z]+")
    ]
    items = pd.DataFrame([[name in own for name in names] for own in found], columns=names)
    return replace(records, answers=records.answers.join(items.astype(np.float32)))


@dataclass(frozen=True)
class Comparison:
    folder: Path
    work: Path

    def measure(self, cell: Setup) -> dict[str, Any]:
        """The cell's metrics, which are kept under a hash of its data, settings and design."""
        records = deaths(self.folder, cell.module, cell.hce, cell.has_words, cell.rebuilt)
        settings = narrative.load_settings({"classic": cell.settings})
        splits, draws = cell.design or DESIGNS[cell.method]
        used = settings.model_dump_json(include={"seed", "classic", "expert"})
        name = sha256(f"{records.digest()} {used} {splits} {draws}".encode()).hexdigest()[:12]
        out = self.work / f"{cell.method}-{cell.module}-{name}"
        if not (kept := out.with_suffix(".json")).exists():
            start = time.process_time()
            found = narrative.validate(
                records,
                out,
                cell.method,
                settings,
                splits=splits,
                draws=draws,
                compute=narrative.Compute(workers=1),
            )[cell.method]
            with whole_file(kept) as draft:
                draft.write_text(json.dumps(found | {"cpu_seconds": time.process_time() - start}))
        result = json.loads(kept.read_text())
        click.echo(f"{cell}: {shown(result)}, {result['cpu_seconds']:.0f} s of CPU", err=True)
        return result

    def main_table(self, methods: tuple[str, ...], hce: bool) -> str:
        rows = []
        for method in methods:
            results = [self.measure(Setup(method, module, hce)) for module in MODULES]
            rows.append([f"`{method}`", "{} x {}".format(*DESIGNS[method]), *map(shown, results)])
            if published := PUBLISHED.get((method, hce)):
                figures = [pair(*both) for both in zip(*published, strict=True)]
                rows.append(["*published*", "500 x 1", *(f"*{both}*" for both in figures)])
        return markdown_table(["Method", "Splits x draws", *map(str.title, MODULES)], rows)

    def words_table(self) -> str:
        top = {"models": "per-cause", "top_items": 40, "prior": "uniform", "cluster_size": 10}
        cases = [
            *((f"`{method}`", Setup(method, "adult")) for method in ("tariff", "forest", "ssp")),
            (
                "SSP on the top 40 items",
                Setup("symptom-pattern", "adult", True, None, {"symptom_pattern": top}, (25, 20)),
            ),
            *(("`insilicova`", Setup("insilicova", module)) for module in ("child", "neonate")),
        ]
        rows = [
            [label, cell.module]
            + [shown(self.measure(replace(cell, words=words))) for words in (False, True)]
            for label, cell in cases
        ]
        return markdown_table(["Method", "Module", "Without word items", "With"], rows)

    def rebuilding_table(self) -> str:
        """What rebuilding loses, in the files that have the real word items."""
        rows = []
        for file in ("child", "neonate", "dar"):
            real, found = (
                word_items(deaths(self.folder, file, True, True, rebuilt)).to_numpy()
                for rebuilt in (False, True)
            )
            for method in ("tariff", "ssp"):
                cells = [
                    Setup(method, file, words=words, design=(50, 10), rebuilt=rebuilt)
                    for words, rebuilt in ((False, False), (True, True), (True, False))
                ]
                results = [shown(self.measure(cell)) for cell in cells]
                rows.append([file, f"{found[real].mean():.0%}", f"`{method}`", *results])
        header = ["Deaths", "Real words found", "Method", "No words", "Rebuilt", "Real"]
        return markdown_table(header, rows)

    def causes_table(self) -> str:
        """The adult causes on which Tariff is furthest below its paper."""
        table = ccc_by_cause(deaths(self.folder, "adult", True, True))
        table["published"] = pd.Series(PUBLISHED_BY_CAUSE)
        worst = (table["published"] - table["training"]).nlargest(8).index
        plain = ccc_by_cause(deaths(self.folder, "adult", False, False)).mean()
        parts = {
            **dict(table.loc[worst].iterrows()),
            "The other causes": table.drop(worst).mean(),
            "All causes": table.mean(),
            "All, without health-care experience": [*plain, 100 * PUBLISHED["tariff", False][0][0]],
        }
        rows = [[name, *(f"{ccc:.1f}" for ccc in own)] for name, own in parts.items()]
        header = ["Cause", "Items chosen on training deaths", "On all deaths (leaks)", "Published"]
        return markdown_table(header, rows)

    def readings_table(self) -> str:
        rows = []
        for label, method, settings, design in readings():
            cells = [Setup(method, own, settings=settings, design=design) for own in MODULES]
            rows.append(
                [label, "{} x {}".format(*design), *(shown(self.measure(c)) for c in cells)]
            )
        return markdown_table(["Setting", "Splits x draws", *map(str.title, MODULES)], rows)


def readings() -> Iterator[tuple[str, str, dict[str, Any], tuple[int, int]]]:
    """Defaults that depart from another program's, and Symptom Pattern's twelve variants."""
    for method, key, value in [
        ("tariff", "zero_spread", "range"),
        ("tariff", "interval", "touches-zero"),
        ("naive-bayes", "smoothing", 0),
        ("forest", "top_items", None),
    ]:
        group = method.replace("-", "_")
        label = f"`{group}.{key}: {'null' if value is None else value}`"
        yield label, method, {group: {key: value}}, DESIGNS[method]
    models = [("joint", None), ("per-cause", None), ("per-cause", 40)]
    for (model, top), prior, size in product(models, ["uniform", "king-lu"], [10, 1]):
        variant = {"models": model, "top_items": top, "prior": prior, "cluster_size": size}
        label = f"{model}, {f'top {top}' if top else 'all'} items, {prior}, clusters of {size}"
        yield label, "symptom-pattern", {"symptom_pattern": variant}, (3, 10)


def pair(ccc: float | None, csmf_accuracy: float | None) -> str:
    return f"{'-' if ccc is None else f'{100 * ccc:.1f}'} / {csmf_accuracy:.3f}"


def shown(result: dict[str, Any]) -> str:
    return pair(result["ccc"], result["csmf_accuracy"])


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", required=True, type=Path, help="Keeps each cell's report for later runs.")
@click.option("--method", "methods", multiple=True, type=click.Choice(list(DESIGNS)))
@click.option("--details", is_flag=True, help="Add the tables of gaps and other settings.")
def main(data: Path, out: Path, methods: tuple[str, ...], details: bool) -> None:
    """DATA holds the folder phmrc/. After a change to a method's code, delete its files in OUT."""
    os.environ["NARRATIVE_TRACKING"] = "off"  # logging would count in each cell's time
    out.mkdir(parents=True, exist_ok=True)
    comparison = Comparison(data / "phmrc", out)
    for hce, title in ((True, "With"), (False, "Without")):
        table = comparison.main_table(methods or tuple(DESIGNS), hce)
        click.echo(f"{title} health-care experience\n\n{table}\n")
    if details:
        click.echo(f"{comparison.words_table()}\n\n{comparison.rebuilding_table()}\n")
        click.echo(f"{comparison.causes_table()}\n\n{comparison.readings_table()}")


if __name__ == "__main__":
    main()
