"""A stored model's results depend on its folder alone."""

import json
import sys

import pytest

from narrative import csmf, load
from narrative.learners.base import Learner
from narrative.learners.registry import LEARNERS, learner_class
from narrative.learners.settings import Settings
from tests.synthetic import make_deaths

FOLDERS = ("narrative.learners", "narrative.ensemble", "narrative.features", "narrative.model")
NEW = make_deaths(60, seed=1)


def results(folder):
    model = load(folder)
    return model.predict_proba(NEW), csmf(model, NEW).set_index("cause")["fraction"].to_dict()


def tuned_constants():
    """Every fractional constant of the code that trains and scores. Whole numbers are sizes."""
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith(FOLDERS):
            for name, value in vars(module).items():
                if name.isupper() and not name.startswith("_") and isinstance(value, float):
                    yield module, name, value * 0.3
                if name.isupper() and hasattr(value, "_fields"):
                    yield module, name, type(value)(*(0.3 * number for number in value))


def test_changing_a_constant_changes_no_stored_model(model_folder, monkeypatch):
    probabilities, fractions = results(model_folder)
    constants = list(tuned_constants())
    assert {"REGULARISATION", "SHARPNESS", "FLOOR", "SMOOTHING"} <= {c[1] for c in constants}
    for constant in constants:
        monkeypatch.setattr(*constant)
    changed = results(model_folder)
    assert changed[0] == pytest.approx(probabilities, abs=1e-12)
    assert changed[1] == pytest.approx(fractions, abs=1e-12)


def test_the_training_settings_are_only_a_record(model, tmp_path, monkeypatch):
    monkeypatch.setitem(model.facts, "settings", {"a_setting_since_renamed": 1})
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").predict_proba(NEW) == pytest.approx(model.predict_proba(NEW))
    stored = json.loads((tmp_path / "model" / "model.json").read_text())["submodels"]["all"]
    assert set(stored["learners"]["cnn"]) == {"architecture", "width", "accelerator"}


@pytest.mark.parametrize("name", LEARNERS)
def test_each_stored_setting_has_a_place(name):
    kind = learner_class(name)
    assert issubclass(kind, Learner)
    for path in kind.stored_settings.values():
        group = Settings().model_dump()
        for key in path.split("."):
            group = group[key]
