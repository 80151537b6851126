import numpy as np
import pytest

from narrative.features.inputs import Inputs
from narrative.learners.base import Task
from narrative.learners.registry import learner_class
from narrative.learners.settings import load_settings


@pytest.fixture(scope="session")
def fitted():
    """Fit a method on answers or inputs; keyword arguments are groups of classic settings."""

    def fit(method, answers, labels, causes=None, seed=0, **settings):
        inputs = answers if isinstance(answers, Inputs) else Inputs.of_items(answers)
        causes = causes or [f"Cause {number}" for number in range(max(labels) + 1)]
        learner = learner_class(method)(Task(tuple(causes), load_settings({"classic": settings})))
        learner.fit(inputs, np.asarray(labels), seed)
        return learner

    return fit


@pytest.fixture(scope="session")
def draw():
    """Deaths from five causes, each with four typical answers out of twenty-four."""

    def deaths(size, seed=0, mix=None):
        random = np.random.default_rng(seed)
        labels = random.choice(5, size, p=mix)
        typical = np.arange(24) // 4 == labels[:, None]
        answers = random.random((size, 24)) < np.where(typical, 0.8, 0.1)
        return Inputs.of_items(answers.astype(np.float32)), labels

    return deaths
