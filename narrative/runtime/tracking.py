"""MLflow runs that hold no user name or path, and whose failure costs no result."""

import logging
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

log = logging.getLogger(__name__)

_SQLITE = "sqlite:///"
# Without this tag, MLflow's interface opens an experiment on its traces, of which we have none.
_KIND, _TRAINING = "mlflow.experimentKind", "custom_model_development"


def tracking_is_on() -> bool:
    return os.environ.get("NARRATIVE_TRACKING", "on").lower() != "off"


def import_mlflow() -> Any:
    """MLflow, with its telemetry off and its patience for a dead server cut from minutes."""
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "1")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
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

    def log_model(self, folder: Path, name: str) -> None:
        """Log a folder in MLflow's model format, as a model that this run produced."""
        mlflow = import_mlflow()
        model_id = self.client.create_logged_model(self.experiment, name, self.id).model_id
        status = "FAILED"
        try:
            description = mlflow.models.Model.load(folder)
            description.run_id, description.model_id = self.id, model_id
            description.save(folder / "MLmodel")
            self.client.log_model_artifacts(model_id, str(folder))
            self.client.log_outputs(self.id, [mlflow.entities.LoggedModelOutput(model_id, 0)])
            status = "READY"
        finally:
            self.client.finalize_logged_model(model_id, status)

    @contextmanager
    def child(self, name: str) -> Iterator["Run"]:
        with _open(self.client, self.experiment, name, {"mlflow.parentRunId": self.id}) as run:
            yield run


@contextmanager
def _open(client: Any, experiment: str, name: str, tags: dict[str, str]) -> Iterator[Run]:
    # Unlike `mlflow.start_run`, the client adds no tag with the user, script or repository.
    run = Run(client, experiment, client.create_run(experiment, None, tags, name).info.run_id)
    status = "FAILED"
    try:
        yield run
        status = "FINISHED"
    finally:
        client.set_terminated(run.id, status)


def _experiment(client: Any, database: Path | None) -> str:
    title = os.environ.get("MLFLOW_EXPERIMENT_NAME", "narrative")
    if found := client.get_experiment_by_name(title):
        if _KIND not in found.tags:
            client.set_experiment_tag(found.experiment_id, _KIND, _TRAINING)
        return found.experiment_id
    files = database.with_name("mlruns").as_uri() if database else None
    return client.create_experiment(title, files, {_KIND: _TRAINING})


def _address(database: Path, query: Mapping[str, Any] | None = None) -> str:
    """SQLAlchemy writes the URL, so that a `%20` in a folder's name stays what it is."""
    from sqlalchemy import URL

    return URL.create("sqlite", database=str(database), query=query or {}).render_as_string()


def _create(database: Path) -> None:
    """Build a new store aside. That takes seconds, and a rival or a kill would break it."""
    database.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".mlflow", ".", database.parent, ignore_cleanup_errors=True) as aside:
        draft = Path(aside, "draft.db")
        client = import_mlflow().MlflowClient(_address(draft))
        _experiment(client, database)
        client._tracking_client.store.engine.dispose()  # Windows moves no open file
        if not database.exists():
            draft.replace(database)


@contextmanager
def start_run(name: str) -> Iterator[Run]:
    """A run at MLFLOW_TRACKING_URI, or else in mlflow.db of the current folder."""
    uri, database = os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}mlflow.db", None
    if uri.startswith(_SQLITE):
        from sqlalchemy import make_url

        url = make_url(uri)
        database = Path(str(url.database)).resolve()
        uri = _address(database, url.query)
        if not database.exists():
            _create(database)
    client = import_mlflow().MlflowClient(uri)
    experiment = _experiment(client, database)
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
