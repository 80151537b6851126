"""Causes of death from verbal autopsies.

The public names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "InputError": "runtime.errors",
    "Compute": "runtime.parallel",
    "load_settings": "learners.settings",
    "Records": "records.records",
    "read": "records.reader",
    "Model": "model.model",
    "load": "model.loading",
    "train": "jobs.train",
    "validate": "jobs.validate",
    "evaluate": "jobs.evaluate",
    "csmf": "jobs.csmf",
    "report": "jobs.report",
    "write_explanations": "jobs.explain",
    "NarrativeClassifier": "jobs.estimator",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'narrative' has no attribute {name!r}")
    return getattr(import_module(f"narrative.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
