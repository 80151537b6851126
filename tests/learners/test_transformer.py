"""These download small encoders from Hugging Face."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from narrative.ensemble.training import fit_model
from narrative.explain.explainer import explain_records
from narrative.learners.base import Task
from narrative.model.loading import load
from narrative.runtime.errors import InputError
from tests.synthetic import TINY, make_deaths

pytestmark = pytest.mark.slow

DEATHS, NEW = (make_deaths(size, seed).without_answers() for size, seed in [(96, 0), (40, 1)])
FROZEN = TINY.changed(learners=["ngram", "transformer"])


def accuracy(model, deaths=NEW):
    return (model.predict(deaths)["cause"] == deaths.causes).mean()


@pytest.fixture(scope="module")
def small_encoder(tmp_path_factory):
    """MiniLM's first layer, in a folder."""
    from transformers import AutoModel, AutoTokenizer

    folder, name = tmp_path_factory.mktemp("encoder"), TINY.transformer.model
    AutoModel.from_pretrained(name, num_hidden_layers=1).save_pretrained(folder)
    AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    return folder


def tuned(folder, **changes):
    own = {"model": str(folder), "fine_tune": True, "epochs": 3, "batch_size": 8}
    return TINY.changed(transformer=own, **changes)


def test_a_frozen_encoder_travels_in_the_model_folder(tmp_path, monkeypatch):
    model = fit_model(DEATHS, "ensemble", FROZEN)
    model.save(tmp_path / "model")
    monkeypatch.setattr("transformers.AutoModel.from_pretrained", None)
    assert accuracy(reloaded := load(tmp_path / "model")) > 0.9
    assert reloaded.predict_proba(NEW) == pytest.approx(model.predict_proba(NEW), abs=1e-5)


def test_distilled_vectors_know_words_that_the_corpus_does_not_relate():
    settings = TINY.changed(learners=["dense"], vectors={"source": "transformer"})
    model = fit_model(DEATHS, "ensemble", settings)
    drown, swim, cough = (
        model.vectors[model.vocabulary.words.index(w)] for w in ("drown", "swim", "cough")
    )
    assert drown @ swim > drown @ cough
    assert accuracy(model) > 0.8


def test_a_multilingual_encoder_trained_on_english_reads_spanish():
    name = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    model = fit_model(DEATHS, "ensemble", FROZEN.changed(transformer={"model": name}))
    spanish = {  # model-written
        "Cayó al río, no sabía nadar y se ahogó.": "Drowning",
        "Estaba embarazada y sangró mucho después del parto.": "Maternal",
        "Tenía tos, fiebre y respiraba muy rápido.": "Pneumonia",
        "Quedó paralizado de un lado y ya no podía hablar.": "Stroke",
    }
    assert model.predict(list(spanish))["cause"].tolist() == list(spanish.values())


@pytest.mark.parametrize("devices", [1, 2])
def test_fine_tuning_changes_the_encoder(small_encoder, tmp_path, devices):
    from narrative.text.pretrained import pretrained

    settings = tuned(small_encoder, devices=devices, accelerator="cpu")
    fit_model(DEATHS, "transformer", settings).save(tmp_path / "model")
    model, weight = load(tmp_path / "model"), "weights/encoder.layer.0.output.dense.weight"
    after = model.submodels["all"].learners["transformer"].state[f"encoder/{weight}"]
    assert not np.array_equal(after, pretrained(settings.transformer)[weight])
    assert accuracy(model) > 0.8
    assert str(small_encoder.parent) not in (tmp_path / "model" / "model.json").read_text()


def test_fine_tuning_resumes_from_its_checkpoint(small_encoder, tmp_path, model, monkeypatch):
    from narrative.learners.networks import fine_tuning

    part, epochs = model.submodels["all"], []
    task = Task(part.causes, tuned(small_encoder), checkpoint=tmp_path / "fit.ckpt")
    arguments = part.encode(DEATHS), np.unique(DEATHS.causes, return_inverse=True)[1], 0
    whole, _ = fine_tuning.fine_tune(replace(task, checkpoint=None), *arguments)

    def preempted(module):
        epochs.append(module.current_epoch)
        if epochs == [0, 1, 2]:
            raise TimeoutError

    monkeypatch.setattr(fine_tuning._FineTuning, "on_train_epoch_start", preempted)
    with pytest.raises(TimeoutError):
        fine_tuning.fine_tune(task, *arguments)
    resumed, _ = fine_tuning.fine_tune(task, *arguments)
    assert epochs == [0, 1, 2, 2]
    assert resumed["weights"] == pytest.approx(whole["weights"], abs=1e-5)


def test_a_folder_without_a_tokeniser_is_refused(small_encoder, tmp_path):
    bare = shutil.copytree(
        small_encoder, tmp_path / "bare", ignore=shutil.ignore_patterns("tok*", "vocab*")
    )
    with pytest.raises(InputError, match="tokeniser"):
        fit_model(DEATHS, "transformer", tuned(bare))


def test_estimated_votes_explain_as_real_ones_do(small_encoder, monkeypatch):
    model = fit_model(DEATHS, "ensemble", FROZEN.changed(transformer={"model": str(small_encoder)}))
    story = (  # model-written
        "He had a cough and fever for days, then walked to the river at night, fell in the water "
        "and drowned before his brother came back from the market with medicine."
    )
    death = replace(NEW.take(np.array([0])), narratives=np.array([story], dtype=object))

    def weights():
        (explanation,) = explain_records(model, death)
        return [word.weight for word in sorted(explanation.words, key=lambda word: word.word)]

    estimated = weights()
    monkeypatch.setattr("narrative.text.nearby.FEW_WORDS", 1000)
    real = weights()
    assert estimated != real and np.corrcoef(estimated, real)[0, 1] > 0.95
