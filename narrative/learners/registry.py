"""Learners by name. Each is imported only when it is asked for."""

from importlib import import_module

from narrative.learners.base import Learner
from narrative.runtime.errors import InputError, suggestion

LEARNERS = {
    "ngram": "ngram:Ngram",
    "cnn": "networks.learners:Cnn",
    "lstm": "networks.learners:Lstm",
    "dense": "networks.learners:Dense",
    "cues": "cues:Cues",
    "transformer": "networks.transformer:Transformer",
    "inherited": "inherited:Inherited",
    "linear": "answers:Linear",
    "trees": "answers:Trees",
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
        raise InputError(f"'{name}' is not a method. {suggestion(name, ['ensemble', *LEARNERS])}")
    module, attribute = LEARNERS[name].split(":")
    return getattr(import_module(f"narrative.learners.{module}"), attribute)
