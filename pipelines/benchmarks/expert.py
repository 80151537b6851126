"""InterVA and InSilicoVA against the reference programs: agreement, speed and PHMRC accuracy.

    OMP_NUM_THREADS=1 python -m pipelines.benchmarks.expert REFERENCE [--phmrc FOLDER]

REFERENCE holds the reference programs' inputs and outputs, in interva4/, interva5/ and insilicova/.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import narrative
from narrative.ensemble.training import fit_model
from narrative.learners.expert.builtin import expert_learner
from narrative.learners.expert.insilicova import InSilicoVA
from narrative.model.model import Model
from narrative.validation import protocols
from narrative.validation.evaluation import evaluate
from narrative.validation.summary import summarise

PROBBASES = {"interva4": "interva4/probbase_4.03.csv", "interva5": "interva5/probbase_v19.csv"}
INPUTS = {"hiv": "randomva5.csv", "allages": "allages.csv", "first300": "randomva1.csv"}
# One core: InterVA-5 in Python on 1,000 deaths, and InSilicoVA in R and Java on 200.
REFERENCE_SECONDS = {"interva5": (1000, 22), "insilicova": (200, 80)}


def load(folder: Path, name: str, hiv: str = "h", malaria: str = "h") -> Model:
    if name == "insilicova":
        return narrative.load(name, probbase=folder / PROBBASES["interva5"])
    return narrative.load(name, hiv, malaria, folder / PROBBASES[name])


def interva_agreement(folder: Path) -> None:
    for path in sorted(folder.glob("interva?/*_prob.csv")):
        words = path.stem.split("_")
        model = load(folder, path.parent.name, words[-4], words[-2])
        top, csmf = (pd.read_csv(str(path).replace("_prob", end)) for end in ("_top", "_csmf"))
        records = narrative.read(path.with_name(INPUTS[words[0]])).take(slice(len(top)))
        (routed,) = model.by_submodel(records)
        method, inputs = routed.submodel.probbase_method, routed.submodel.encode(routed.records)
        assert method is not None
        scores = method.score(inputs)
        estimate = method.fractions(inputs, scores)
        gap = np.abs(scores.probabilities - pd.read_csv(path)[list(model.causes)].to_numpy()).max()
        first = top["CAUSE1"].fillna("").str.strip().replace("", "Undetermined")
        same = (model.predict(records)["cause"] == first).sum()
        shift = (np.append(estimate.fractions, estimate.undetermined) - csmf["interva_rule"]).abs()
        print(
            f"{path.parent.name} {path.stem}: probabilities within {gap:.1e}, {same} of {len(top)} "
            f"first causes equal, fractions within {shift.max():.4f}"
        )


def insilicova_agreement(folder: Path, seeds: int) -> None:
    results = [str(folder / "insilicova" / f"seed{seed}") for seed in (1, 2)]
    expected = np.mean([pd.read_csv(f"{stem}_csmf.csv")["mean"] for stem in results], axis=0)
    tops = [pd.read_csv(f"{stem}_top.csv")["cause"] for stem in results]
    records = narrative.read(folder / "interva5" / INPUTS["hiv"])
    (routed,) = load(folder, "insilicova").by_submodel(records)
    inputs, causes = routed.submodel.encode(routed.records), np.array(routed.submodel.causes)
    changes = [{"seed": seed} for seed in range(seeds)]
    for change in [*changes, {"expert": {"insilicova": {"midpoints": False}}}]:
        settings = narrative.load_settings(change)
        learner = expert_learner("insilicova", None, None, folder / PROBBASES["interva5"], settings)
        assert isinstance(learner, InSilicoVA)
        scores = learner.score(inputs)
        estimate = learner.fractions(inputs, scores)
        gap = np.abs(estimate.fractions - expected).max()
        first = causes[scores.probabilities.argmax(axis=1)]
        same = " and ".join(f"{np.mean(first == top):.1%}" for top in tops)
        diagnostics = estimate.diagnostics
        print(f"insilicova {change}: fractions within {gap:.4f}, top causes {same}, {diagnostics}")


def speed(folder: Path, repeats: int) -> None:
    """Time loading the probbase, reading a table of text and predicting, after the imports."""
    table = pd.read_csv(folder / "interva5" / INPUTS["hiv"], dtype=str)
    for name, (size, theirs) in REFERENCE_SECONDS.items():
        deaths = pd.concat([table] * (size // len(table))).assign(ID=np.arange(size).astype(str))
        times = []
        for _ in range(repeats):
            start = time.perf_counter(), time.process_time()
            load(folder, name).predict(narrative.read(deaths))
            times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
        wall, cpu = np.median(times, axis=0)
        print(
            f"{name}, {size} deaths: {wall:.3f} s ({theirs / wall:.0f} times the reference), "
            f"{cpu:.3f} s of CPU ({theirs / cpu:.0f} times)"
        )


def conversions(folder: Path, draws: int) -> None:
    """Compare the three ways to turn learned rates into a probbase, on one split."""
    for file in ("adult_indicators", "child_release", "neonate_release"):
        records = protocols.usable(narrative.read(folder / f"{file}.csv"))
        (split,) = protocols.splits(records, "dirichlet", 1)
        train, test = records.take(split.train), records.take(split.test)
        for method in ("interva", "insilicova"):
            for conversion in ("empirical", "fixed", "quantile"):
                settings = narrative.load_settings({"expert": {method: {"conversion": conversion}}})
                model = fit_model(train, method, settings)
                found = summarise(evaluate(model, train, test, draws=draws, split=split.name))
                ccc, accuracy = (found[method][key] for key in ("ccc", "csmf_accuracy"))
                print(f"{file} {method} {conversion}: CCC {ccc:.1%}, CSMF accuracy {accuracy:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--phmrc", type=Path, help="also compare the learned probbases on PHMRC")
    arguments = parser.parse_args()
    interva_agreement(arguments.reference)
    insilicova_agreement(arguments.reference, seeds=5)
    speed(arguments.reference, repeats=5)
    if arguments.phmrc:
        conversions(arguments.phmrc, draws=8)


if __name__ == "__main__":
    main()
