"""What training and validation log to MLflow: settings, hashes, scores, plots and the model."""

from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from narrative.jobs.logged_model import log_model
from narrative.learners.settings import Settings
from narrative.model.model import Model
from narrative.records.records import Records
from narrative.reports import plots
from narrative.runtime.arrays import Floats, Ints, normalise
from narrative.runtime.tracking import Run, forgiving, start_run, tracking_is_on
from narrative.validation import metrics
from narrative.validation.measures import RankedDeaths
from narrative.validation.runner import ValidationPlan
from narrative.validation.summary import MethodResults


def run_name(work: str, records: Records, data: object = None) -> str:
    """Name a run by its data. Of a path only the file's name is used: a folder may name a user."""
    source = Path(data).resolve().name if isinstance(data, str | Path) else records.digest()[:7]
    return f"{work} on {source} ({len(records):,} deaths)"


def log_inputs(run: Run, settings: Settings, records: Records, **more: Any) -> None:
    data = {"hash": records.digest(), "deaths": len(records), "layout": records.layout}
    about = {"data": data, "version": version("narrative-va")}
    run.log_params(settings.shareable() | about | more)


def log_training(
    model: Model, settings: Settings, folder: Path, records: Records, data: object = None
) -> None:
    """Log a model just fitted on `records`, which came from `data`, and saved in `folder`."""
    if not tracking_is_on():
        return
    with forgiving(), start_run(run_name(f"train {model.method}", records, data)) as run:
        log_inputs(run, settings, records, method=model.method)
        for module, history in model.history.items():
            submodel, curves = model.submodels[module], history.curves
            if curves:
                run.log_metrics({module: {"epochs": curves}})
                run.log_text(plots.learning_curves(curves), f"plots/{module}-learning-curves.svg")
            for name, probabilities in history.out_of_fold.items():
                scores = out_of_fold_scores(history.labels, probabilities, submodel.training_mix)
                run.log_metrics({module: {name: scores}})
            if (best := history.out_of_fold.get("ensemble")) is not None:
                counts = metrics.confusion(
                    history.labels, best.argmax(axis=1), len(submodel.causes)
                )
                picture = plots.confusion_matrix(counts, submodel.causes)
                run.log_text(picture, f"plots/{module}-confusion.svg")
        log_model(run, model, folder)


def out_of_fold_scores(labels: Ints, probabilities: Floats, prior: Floats) -> dict[str, float]:
    ranked = RankedDeaths.of(labels, len(prior), probabilities, normalise(probabilities / prior))
    bins = metrics.calibration_bins(ranked.ranking.confidence, ranked.ranking.ranks == 0)
    scores = ranked.headline(np.arange(len(labels)))
    return scores | {"calibration_error": metrics.calibration_error(bins)}


def log_validation(
    pooled: list[MethodResults],
    plan: ValidationPlan,
    settings: Settings,
    records: Records,
    out: Path,
    data: object,
) -> None:
    """One run with the output files, and a nested one with each method's scores."""
    if not tracking_is_on():
        return
    with forgiving(), start_run(run_name(f"validate {plan.protocol}", records, data)) as run:
        design = asdict(plan) | {"splits": max(len(method.results) for method in pooled)}
        log_inputs(run, settings, records, validation=design)
        run.log_folder(out)
        for method in dict.fromkeys(results.method for results in pooled):
            with run.child(method) as child:
                child.log_params({"method": method, "validation": design})
                of_method = [results for results in pooled if results.method == method]
                child.log_metrics({results.module: results.summary for results in of_method})
