import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from narrative.web.review.statistics import Agreement, agreement, opinion, summarise
from narrative.web.review.workflow import Choice, decide, reveal
from tests.web.review.studies import code, join


def test_kappa_equals_scikit_learns():
    random = np.random.default_rng(0)
    first = random.choice(list("abcd"), 200, p=[0.5, 0.3, 0.1, 0.1])
    second = np.where(random.random(200) < 0.6, first, random.choice(list("abe"), 200))
    result = agreement(list(zip(first, second, strict=True)))
    assert result.kappa == pytest.approx(cohen_kappa_score(first, second))
    assert result.share == np.mean(first == second)


def test_undefined_figures_are_left_out():
    assert agreement([]) == Agreement(0)
    assert agreement([("a", "a")] * 3) == Agreement(3, 1.0, None)
    assert opinion([]).mean is None
    assert (opinion([4]).mean, opinion([4]).lower) == (4, None)


def test_the_opinion_score_has_students_interval():
    score = opinion([3, 4, 4, 5, 4])  # standard error 0.3162; t(4) = 2.776
    assert (score.mean, score.lower, score.upper) == pytest.approx((4, 3.122, 4.878), abs=1e-3)
    assert opinion([4, 5]).upper == 5


def test_the_summary_of_a_study(study):
    store = study(size=5, sampled=[1])
    ann, bob = join(store, "A", "B")
    code(store, ann, "Stroke")
    code(store, ann, "Drowning", "Stroke", "Stroke", rating=2)
    code(store, bob, "Stroke", "Drowning", "Pneumonia")
    decide(store, ann, 2, Choice("Drowning", rating=5), seen=1)
    summary = summarise(store)
    assert list(summary.progress.values()) == [2, 1, 1, 1]
    assert [(one.name, one.coded) for one in summary.reviewers] == [("A", 4), ("B", 3)]
    physicians, with_model, blind, sample = summary.agreement.values()
    assert physicians == Agreement(3, pytest.approx(2 / 3), pytest.approx(0.5))
    assert (with_model.deaths, with_model.share, blind.deaths, sample.deaths) == (2, 0.5, 1, 1)
    assert summary.opinion.mean == 3
    assert "Add a third reviewer" in summary.as_text()
    join(store, "C")
    assert summarise(store).warnings == []


def test_a_finer_cause_agrees_with_the_models_broader_one(study):
    causes = {"Other Infectious Diseases": "B99", "Pneumonia": "J22", "Stroke": "I64"}
    store = study(coders=1, model_cause="Other Infectious Diseases", causes=causes)
    code(store, *join(store, "A"), "Measles", "Tetanus", "Asthma", "Pneumonia")
    assert summarise(store).agreement["Final cause and model, all deaths"].share == 0.5


def test_being_swayed_by_the_model_is_not_agreement_between_physicians(study):
    store = study(blind=True)
    for person, cause in zip(join(store, "A", "B"), ["Drowning", "Pneumonia"], strict=True):
        code(store, person, cause)
        reveal(store, person, 1)
        decide(store, person, 1, Choice("Stroke"), seen=1)
    assert summarise(store).agreement["First and second physician"].share == 0
