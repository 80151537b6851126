"""MLflow runs that hold no user name or path, and whose failure costs no result."""

import logging
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)

_SQLITE = "sqlite:///"


def tracking_is_on() -> bool:
    return os.environ.get("NARRATIVE_TRACKING", "on").lower() != "off"


def import_mlflow() -> Any:
    """MLflow, with its telemetry off and its patience for a dead server cut from minutes."""
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "1")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    import mlflow

    return mlflow


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        name = prefix + re.sub(r"[^\w. -]", "_", key)
        if isinstance(value, Mapping):
            yield from _flat(value, f"{name}.")
        else:
            yield name, value


@dataclass(frozen=True)
class Run:
    """An open run. The names of nested values are joined with dots."""

    client: Any
    experiment: str
    id: str

    def log_params(self, values: Mapping[str, Any]) -> None:
        param = import_mlflow().entities.Param
        self.client.log_batch(self.id, params=[param(name, str(v)) for name, v in _flat(values)])

    def log_metrics(self, values: Mapping[str, Any]) -> None:
        """Log numbers, and lists of numbers as steps from 1. Anything else is passed over."""
        metric, now = import_mlflow().entities.Metric, int(time.time() * 1000)
        batch = []
        for name, value in _flat(values):
            steps = enumerate(value, 1) if isinstance(value, Sequence) else [(0, value)]
            batch += [metric(name, v, now, step) for step, v in steps if isinstance(v, int | float)]
        self.client.log_batch(self.id, metrics=batch)

    def log_text(self, text: str, name: str) -> None:
        self.client.log_text(self.id, text, name)

    def log_folder(self, folder: Path, name: str | None = None) -> None:
        self.client.log_artifacts(self.id, str(folder), name)

    @contextmanager
    def child(self, name: str) -> Iterator["Run"]:
        with _open(self.client, self.experiment, name, {"mlflow.parentRunId": self.id}) as run:
            yield run


@contextmanager
def _open(client: Any, experiment: str, name: str, tags: dict[str, str]) -> Iterator[Run]:
    # The client, unlike `mlflow.start_run`, adds no tag with the user, the script or the repository.
    run = Run(client, experiment, client.create_run(experiment, None, tags, name).info.run_id)
    status = "FAILED"
    try:
        yield run
        status = "FINISHED"
    finally:
        client.set_terminated(run.id, status)


@contextmanager
def start_run(name: str) -> Iterator[Run]:
    """A run at MLFLOW_TRACKING_URI, or else in mlflow.db of the current folder."""
    mlflow = import_mlflow()
    uri = os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}{Path('mlflow.db').resolve()}"
    client = mlflow.MlflowClient(uri)
    title = os.environ.get("MLFLOW_EXPERIMENT_NAME", "narrative")
    if found := client.get_experiment_by_name(title):
        experiment = found.experiment_id
    else:
        beside = Path(uri.removeprefix(_SQLITE)).resolve().with_name("mlruns").as_uri()
        experiment = client.create_experiment(title, beside if uri.startswith(_SQLITE) else None)
    with _open(client, experiment, name, {}) as run:
        yield run
    log.info("Logged to MLflow as run %s.", run.id)


@contextmanager
def forgiving() -> Iterator[None]:
    """Turn a failure of tracking into a warning. Use it after the results are safely written."""
    try:
        yield
    except Exception as error:
        problem = re.sub(r"//\S*@", "//", " ".join(str(error).split()))[:300]
        log.warning(
            "The results are saved, but could not be logged to MLflow (%s: %s). Check "
            "MLFLOW_TRACKING_URI, or set NARRATIVE_TRACKING=off.",
            type(error).__name__,
            problem,
        )
