"""The causes that a death cannot have had, whatever the learners say."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from narrative.causes.cause import Cause
from narrative.features.encoder import Encoder
from narrative.features.inputs import Inputs
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints

_PREGNANCY = ("pregnant_or_recently", "pregnancy_ended_6_weeks_to_1_year_before")
_SIGNS = {
    "VAs-12.08": ("self_inflicted", "mentioned_suicide", "violence"),
    "VAs-12.09": ("inflicted_by_other", "violence"),
}
# An encoder gives these to the rules.
DECIDING_FINDINGS = ("born_dead", *_PREGNANCY, *dict.fromkeys(sum(_SIGNS.values(), ())))

# A word or answer is evidence of a cause if this many of the training deaths that have it died of
LEAST_DEATHS = 3
LEAST_SHARE = 0.3  # that cause, and they are this share of them,
LEAST_LIFT = 2  # and this many times the cause's usual share.


class Rule(NamedTuple):
    deaths: Flags
    causes: Flags  # barred for those deaths
    reason: str
    by_answer: bool = False  # a narrative could contradict it


@dataclass(frozen=True)
class Restrictions:
    """`evidence` has the "words" and the "items" that count as evidence of each cause.

    Only a cause that sets off an inquiry has any, and it is barred for a death without one.
    """

    causes: tuple[Cause, ...]
    encoder: Encoder
    evidence: Arrays = field(default_factory=dict)

    def possible(self, inputs: Inputs, trust_answers: bool = True) -> Flags:
        """Deaths by causes. A rule that would leave a death no cause is passed over."""
        possible = np.ones((len(inputs), len(self.causes)), dtype=bool)
        for rule in self.rules(inputs):
            if trust_answers or not rule.by_answer:
                rows = np.flatnonzero(rule.deaths)
                left = possible[rows] & ~rule.causes
                some_left = left.any(axis=1)
                possible[rows[some_left]] = left[some_left]
        return possible

    def rules(self, inputs: Inputs) -> Iterator[Rule]:
        """Those that bar some cause for some of these deaths, the surest first."""
        every = (*self._by_sex_and_age(inputs), *self._by_answers(inputs), *self._inquiries(inputs))
        return (rule for rule in every if rule.deaths.any() and rule.causes.any())

    def _finding(self, inputs: Inputs, name: str) -> Floats:
        if name not in self.encoder.findings:
            return np.full(len(inputs), np.nan)
        return inputs.findings[:, self.encoder.findings.index(name)]

    def _by_sex_and_age(self, inputs: Inputs) -> Iterator[Rule]:
        sexes = np.array([cause.sex for cause in self.causes])
        yield Rule(inputs.female, sexes == "male", "the deceased was female")
        yield Rule(inputs.male, sexes == "female", "the deceased was male")
        youngest = np.array([cause.youngest for cause in self.causes], dtype=float)
        oldest = np.array([cause.oldest for cause in self.causes], dtype=float)
        for age in np.unique(youngest[~np.isnan(youngest)]):
            too_young = (inputs.ages < age) | (inputs.infants & (age >= 1))
            yield Rule(too_young, youngest == age, "the deceased was too young")
        for age in np.unique(oldest[~np.isnan(oldest)]):
            yield Rule(inputs.ages > age, oldest == age, "the deceased was too old")

    def _by_answers(self, inputs: Inputs) -> Iterator[Rule]:
        born = np.array([cause.born for cause in self.causes])
        born_dead = self._finding(inputs, "born_dead")
        if (born == "dead").any():
            yield Rule(born_dead == 1, born != "dead", "the answers say born dead", True)
            yield Rule(born_dead == 0, born == "dead", "the answers say born alive", True)
        recently, earlier = (self._finding(inputs, name) for name in _PREGNANCY)
        maternal = np.array([cause.maternal for cause in self.causes])
        not_pregnant = (recently == 0) & (earlier != 1) & ~inputs.male
        yield Rule(not_pregnant, maternal, "the answers say that she was not pregnant", True)

    def _inquiries(self, inputs: Inputs) -> Iterator[Rule]:
        if not self.evidence:
            return
        words, items = self.evidence["words"], self.evidence["items"]
        for column, cause in enumerate(self.causes):
            if not (words[:, column].any() or items[:, column].any()):
                continue
            shown = inputs.tokens.count(words[:, column][inputs.tokens.ids]) > 0
            shown |= (inputs.items[:, items[:, column]] == 1).any(axis=1)
            for finding in _signs_of(cause):
                shown |= self._finding(inputs, finding) == 1
            if self.encoder.vocabulary:  # a learner may read words that the vocabulary lacks
                shown |= inputs.unread & ~inputs.answered
            barred = np.arange(len(self.causes)) == column
            yield Rule(~shown, barred, "nothing in the record is evidence of it")


def _signs_of(cause: Cause) -> list[str]:
    if cause.maternal:
        return list(_PREGNANCY)
    return [finding for code in cause.who_codes for finding in _SIGNS.get(code, ())]


def known_evidence(causes: tuple[Cause, ...], encoder: Encoder) -> Arrays:
    """The evidence that needs no training: each cause's cue words and its deciding findings."""
    words = np.zeros((len(encoder.words), len(causes)), dtype=bool)
    items = np.zeros((len(encoder.items), len(causes)), dtype=bool)
    for column, cause in enumerate(causes):
        if cause.needs_evidence:
            words[:, column] = np.isin(encoder.words, [*cause.strong_cues, *cause.weak_cues])
            items[:, column] = np.isin(encoder.items, _signs_of(cause))
    return {"words": words, "items": items}


def fit_evidence(
    causes: tuple[Cause, ...], encoder: Encoder, inputs: Inputs, labels: Ints
) -> Arrays:
    """The known evidence, and the words and answers that go with each cause in these deaths."""
    members = np.eye(len(causes), dtype=np.float32)[labels]
    guarded = np.array([cause.needs_evidence for cause in causes])
    least_shares = np.maximum(LEAST_SHARE, LEAST_LIFT * members.mean(axis=0))
    holders = {"words": inputs.tokens.counts(len(encoder.words)) > 0, "items": inputs.items == 1}
    evidence = known_evidence(causes, encoder)
    for kind, held in holders.items():
        deaths = held.T @ members
        shares = deaths / deaths.sum(axis=1, keepdims=True).clip(1)
        evidence[kind] |= guarded & (deaths >= LEAST_DEATHS) & (shares >= least_shares)
    return evidence
