"""Which rows each fitted step sees. Every death has its own age, to know it by."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import narrative
from narrative.ensemble import ensemble, training
from narrative.ensemble.training import fit_model
from narrative.features.inputs import encode_profile
from narrative.features.items import ItemRules
from narrative.learners.base import Classifier
from narrative.learners.networks import training as networks
from narrative.learners.registry import learner_class
from narrative.model import training as submodel_training
from narrative.text.vocabulary import Vocabulary
from narrative.validation.protocols import splits
from tests.synthetic import TINY, make_deaths

SIZE = 160
DEATHS = make_deaths(SIZE)
DEATHS = replace(
    DEATHS,
    ages=20 + np.arange(SIZE) / 4,
    narratives=np.array([f"{text} {row}" for row, text in enumerate(DEATHS.narratives)], object),
)
ROW_OF = {own.tobytes(): row for row, own in enumerate(encode_profile(DEATHS.sexes, DEATHS.ages))}


def rows_of(profile):
    return {ROW_OF[own.tobytes()] for own in np.asarray(profile)}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """Every call of a fitted step during one validation split, in order."""
    calls = []
    with pytest.MonkeyPatch.context() as patch:

        def spy(owner, name, label, rows):
            original = getattr(owner, name)

            def spying(*arguments):
                calls.append((label, rows(*arguments)))
                return original(*arguments)

            patch.setattr(owner, name, spying)

        # A subclass's `fit` calls its parent's, so only the direct subclasses are watched.
        kinds = (kind for name in TINY.learners for kind in learner_class(name).mro())
        owners = {kind for kind in kinds if Classifier in kind.__bases__}
        for owner in owners:
            spy(owner, "fit", "fit", lambda _, inputs, *rest: rows_of(inputs.profile))
            spy(owner, "predict_proba", "vote", lambda _, inputs: rows_of(inputs.profile))
        spy(Vocabulary, "fit", "words", lambda texts, *_: {int(t.split()[-1]) for t in texts})
        spy(training, "word_vectors", "vectors", lambda _, tokens, *rest: len(tokens))
        spy(ItemRules, "fit", "items", lambda records: {int(name[-4:]) for name in records.ids})
        spy(ensemble, "fit_stack", "stack", lambda votes, labels, _: len(labels))
        spy(
            submodel_training,
            "fit_reference",
            "reference",
            lambda _, inputs, *rest: rows_of(inputs.profile),
        )
        spy(networks._Epochs, "__init__", "learn", lambda _, inputs, *rest: rows_of(inputs.profile))
        spy(networks, "Balancer", "smote", lambda documents, *_: len(documents))
        step = networks._NetworkTraining.validation_step

        def validation_step(self, batch):
            calls.append(("stop", rows_of(batch[1])))
            step(self, batch)

        patch.setattr(networks._NetworkTraining, "validation_step", validation_step)
        out = tmp_path_factory.mktemp("validation") / "out"
        serial = narrative.Compute(workers=1)
        narrative.validate(DEATHS, out, config=TINY, protocol="holdout", splits=1, compute=serial)
    return calls


def test_no_fitted_step_sees_a_test_row(seen):
    train = set(splits(DEATHS, "holdout")[0].train.tolist())
    assert len(train) == 120
    by_step = {label: [rows for own, rows in seen if own == label] for label, _ in seen}
    assert by_step["words"] == by_step["items"] == by_step["reference"] == [train]
    assert set(by_step["vectors"] + by_step["stack"]) == {len(train)}
    assert all(rows <= train for step in ("fit", "learn", "stop") for rows in by_step[step])


def test_a_fold_votes_only_on_rows_that_its_learner_smote_and_stopping_never_saw(seen):
    starts = [place for place, (label, _) in enumerate(seen) if label == "fit"]
    folds = TINY.folds * len(TINY.learners)
    assert len(starts) == folds + len(TINY.learners)
    stopped = 0
    for start, end in pairwise(starts[: folds + 1]):
        steps = dict(seen[start:end])
        assert not steps["fit"] & steps["vote"]
        assert len(steps["fit"] | steps["vote"]) == 120
        if "learn" in steps:
            stopped += 1
            assert steps["learn"] | steps["stop"] == steps["fit"]
            assert not steps["learn"] & steps["stop"]
            assert steps["smote"] == len(steps["learn"])
    assert stopped == 3 * TINY.folds


def test_shuffled_labels_stay_at_chance():
    random = np.random.default_rng(0)
    deaths, new = (
        replace(
            make_deaths(size, seed),
            causes=random.permutation(np.resize(list("ABCD"), size)).astype(object),
        )
        for size, seed in [(400, 0), (800, 1)]
    )
    model = fit_model(deaths, "ensemble", TINY)
    history, predicted = model.history["all"], model.predict(new)
    for probabilities in history.out_of_fold.values():
        assert (probabilities.argmax(axis=1) == history.labels).mean() < 0.25 + 0.09
    assert (predicted["cause_1"] == new.causes).mean() == pytest.approx(0.25, abs=0.05)
    assert predicted["prob_1"].mean() < 0.35
