import os

import pytest

from narrative.ensemble.training import fit_model
from narrative.learners.base import Task
from narrative.learners.registry import learner_class
from narrative.learners.settings import load_settings
from narrative.model.loading import load
from narrative.runtime.errors import InputError
from narrative.text import corpora
from tests.synthetic import make_deaths

PAPER = load_settings("paper")


@pytest.mark.parametrize(
    ("name", "units"),
    [
        ("cnn", [128, 256, 256, 512, 128, 12]),
        ("lstm", [256, 512, 12]),
        ("dense", [1024, 512, 128, 64, 12]),
    ],
)
def test_networks_have_the_papers_sizes(name, units):
    learner = learner_class(name)(Task(tuple("abcdefghijkl"), PAPER))
    network = learner.build(50, 128)
    layers = [layer for layer in network.modules() if layer not in set(network.head.modules())]
    kinds = ("out_channels", "hidden_size", "out_features")
    found = [
        getattr(layer, k) for layer in [*layers, *network.head] for k in kinds if hasattr(layer, k)
    ]
    assert (found, network.length) == (units, 250)
    assert learner.members == (100 if name == "dense" else 1)


@pytest.mark.slow
def test_trains_at_reduced_size_with_the_real_corpora(tmp_path):

    try:
        corpora.stopwords()
    except InputError:
        if os.environ.get("CI"):
            raise
        pytest.skip("NLTK's corpora are not installed: set NLTK_DATA")
    network = {"width": 4, "members": 2, "epochs": 25, "batch_size": 16, "learning_rate": 0.01}
    small = PAPER.changed(folds=2, vectors={"dimensions": 16}, network=network)
    fit_model(make_deaths(160), "ensemble", small).save(tmp_path / "model")
    model, new = load(tmp_path / "model"), make_deaths(60, seed=1)
    words = [
        token.word for token in model.vocabulary.tokens("No feverr; the doctors could not speak")
    ]
    assert words == ["fever", "doctor", "could", "speak"]
    assert (model.predict(new)["cause"] == new.causes).mean() > 0.6
