"""Learners by name. Each is imported only when it is asked for."""

from importlib import import_module

from narrative.learners.base import Cost, Learner
from narrative.learners.published import PublishedMethod
from narrative.runtime.errors import InputError, suggestion

ENSEMBLE = "ensemble"
INHERITED = "inherited"  # the learner that reads an earlier model's verdicts
LEARNERS = {
    "ngram": "ngram:Ngram",
    "cnn": "networks.cnn:Cnn",
    "lstm": "networks.lstm:Lstm",
    "dense": "networks.dense:Dense",
    "cues": "cues:Cues",
    "transformer": "networks.transformer:Transformer",
    "inherited": "inherited:Inherited",
    "linear": "answers:Linear",
    "trees": "trees:Trees",
    "perceptron": "networks.perceptron:Perceptron",
    "joint": "networks.perceptron:Joint",
    "joint-ngram": "ngram:JointNgram",
    "interva": "expert.trained:TrainedInterVA",
    "insilicova": "expert.trained:TrainedInSilicoVA",
    "tariff": "classic.tariff:Tariff",
    "ssp": "classic.symptom_pattern:Ssp",
    "symptom-pattern": "classic.symptom_pattern:SymptomPattern",
    "king-lu": "classic.king_lu:KingLu",
    "forest": "classic.forest:PairwiseForest",
    "naive-bayes": "classic.naive_bayes:NaiveBayes",
}


def learner_class(name: str) -> type[Learner]:
    if name not in LEARNERS:
        raise InputError(f"'{name}' is not a method. {suggestion(name, [ENSEMBLE, *LEARNERS])}")
    module, attribute = LEARNERS[name].split(":")
    return getattr(import_module(f"narrative.learners.{module}"), attribute)


def is_published(method: str) -> bool:
    """Whether the method is used as its authors defined it, and not under a meta-learner."""
    return method != ENSEMBLE and issubclass(learner_class(method), PublishedMethod)


def cost_of(method: str) -> Cost:
    return Cost() if method == ENSEMBLE else learner_class(method).cost
