import json
import shutil
from pathlib import Path

import pytest

from narrative import csmf, read
from narrative.ensemble.training import fit_model
from narrative.model.loading import load
from narrative.runtime.errors import InputError
from tests.synthetic import TINY, make_deaths

FILES = ["model.json", "vocabulary.json", "all.safetensors", "common.safetensors"]


@pytest.fixture
def copy(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "copy")


def test_reloading_changes_nothing(model, model_folder):
    new, loaded = make_deaths(30, seed=1), load(model_folder)
    assert loaded.predict(new, probabilities=True).equals(model.predict(new, probabilities=True))
    assert loaded.fingerprint == model.fingerprint


def test_the_folder_holds_no_pickle_narrative_or_id(model_folder, deaths):
    assert {file.name for file in model_folder.glob("[!.]*")} == {*FILES, "README.md"}
    stored = b"".join(file.read_bytes() for file in model_folder.iterdir()).lower()
    assert not [
        text for text in [*deaths.ids, *deaths.narratives] if text.lower().encode() in stored
    ]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("harm", ["missing", "cut", "changed"])
def test_damage_is_named(copy, name, harm):
    content = (file := copy / name).read_bytes()
    file.unlink()
    if harm != "missing":
        file.write_bytes(content[:-40] if harm == "cut" else content.replace(b"5", b"6"))
    with pytest.raises(InputError, match=f"{name} is (missing|damaged). Copy the folder again"):
        load(copy)


def test_windows_line_ends_are_no_damage(copy, model):
    for file in copy.glob("*.json"):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert load(copy).causes == model.causes


def test_a_later_format_asks_for_an_upgrade(copy):
    index = json.loads((copy / "model.json").read_text())
    (copy / "model.json").write_text(json.dumps(index | {"format": 99}))
    with pytest.raises(InputError, match="Upgrade narrative"):
        load(copy)


def test_a_misspelt_name_offers_the_built_in_one():
    with pytest.raises(InputError, match="Did you mean 'phmrc'"):
        load("phmcr")


STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("name", ["model-1", "model-2"])
def test_a_stored_model_still_gives_its_probabilities(name):
    expected = json.loads((STORED / f"{name}.json").read_text())
    model, deaths = load(STORED / name), read(STORED / f"{name}-deaths.csv")
    assert list(model.causes) == expected["causes"]
    for row, wanted in zip(model.predict_proba(deaths), expected["probabilities"], strict=True):
        assert row == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("name", ["model-1", "model-2"])
@pytest.mark.parametrize("estimator", ["adaptive", "averaging"])
def test_a_stored_model_still_gives_its_fractions(name, estimator):
    expected = json.loads((STORED / f"{name}-fractions.json").read_text())[estimator]
    table = csmf(load(STORED / name), STORED / f"{name}-deaths.csv", estimator=estimator)
    assert table.set_index("cause")["fraction"].to_dict() == pytest.approx(expected, abs=1e-4)


def test_a_model_of_format_1_can_be_saved_again_and_adapted(tmp_path):
    old, deaths = load(STORED / "model-1"), read(STORED / "model-1-deaths.csv")
    old.save(tmp_path / "again")
    assert load(tmp_path / "again").predict_proba(deaths) == pytest.approx(
        old.predict_proba(deaths)
    )
    settings, new = TINY.changed(learners=["ngram"]), make_deaths(60, seed=1)
    adapted = fit_model(make_deaths(40), "ensemble", settings, source=old)
    assert (adapted.predict(new)["cause"] == new.causes).mean() > 0.9
