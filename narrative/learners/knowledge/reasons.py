"""Why the knowledge gave a death its first cause, as data and in words."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from narrative.features.findings import wording
from narrative.features.inputs import Inputs
from narrative.learners.knowledge.conditions import Term, parse
from narrative.learners.knowledge.estimator import Knowledge, KnowledgeRule, Steps
from narrative.learners.knowledge.reader import telling_words
from narrative.runtime.arrays import Flags, Floats

_NOTABLE_POINTS = 2  # a narrative that gives fewer is not worth naming
_DECIDING_VOTE = 0.5


class DecidingStep(NamedTuple):
    step: str  # the one that chose the cause: "split", "untaught", "textbook" or "tipped"
    cause: int  # a column among the WHO causes
    trained: int  # the trained model's first cause, or for a split the pool that was divided
    probability: float  # the trained model's, of that cause
    evidence: tuple[str, ...]  # the findings and words that counted, in words

    def sentence(self, causes: Sequence[str], trained_causes: Sequence[str]) -> str:
        cause = causes[self.cause]
        start = f"The trained model gave {self.probability:.0%} to {trained_causes[self.trained]}"
        middle = {
            "split": f"Within that, clinical knowledge chose {cause}",
            "untaught": f"Clinical knowledge chose {cause}, on evidence that training lacked",
            "textbook": f"Clinical knowledge chose {cause}, since this is near a textbook case",
            "tipped": f"Clinical knowledge tipped a close call to {cause}",
        }[self.step]
        if not self.evidence:
            return f"{start}. {middle}, with nothing to point to another."
        return f"{start}. {middle}: {'; '.join(self.evidence)}."


def reasons(
    knowledge: Knowledge, inputs: Inputs, trained: Floats, evidence: Floats, steps: Steps
) -> Iterator[tuple[int, DecidingStep]]:
    """The row and the reason of each death whose first cause the knowledge chose."""
    finder = _EvidenceFinder(knowledge, inputs, np.isfinite(evidence[:, 0]))
    for row, cause in enumerate(steps.probabilities.argmax(axis=1).tolist()):
        first = int(trained[row].argmax())
        pools = [number for number, pool in enumerate(knowledge.pools) if cause in pool]
        if cause == steps.split[row].argmax() and pools:
            step, first = "split", max(pools, key=lambda number: trained[row, number])
            if len(knowledge.pools[first]) == 1:
                continue  # the trained cause, under WHO's name
        elif cause == steps.moved[row].argmax():
            step = "untaught"
        elif steps.vote[row, 0] >= _DECIDING_VOTE:
            step = "textbook"
        else:
            step = "tipped"
        found = finder.in_favour(row, cause)
        if step == "untaught":
            found += finder.against(row, int(steps.split[row].argmax()))
        yield row, DecidingStep(step, cause, first, float(trained[row, first]), tuple(found))


class _EvidenceFinder:
    """It tests the conditions only once a death needs a reason."""

    def __init__(self, knowledge: Knowledge, inputs: Inputs, possible: Flags) -> None:
        self.knowledge, self.inputs, self.possible = knowledge, inputs, possible
        self.rules_of = knowledge.signs_by_cause

    @cached_property
    def narrative_speaks(self) -> Flags:
        """Deaths by causes."""
        return self.knowledge.narrative_points(self.inputs, self.possible) >= _NOTABLE_POINTS

    @cached_property
    def terms_met(self) -> dict[Term, Flags]:
        conditions = self.knowledge.conditions
        return dict(zip(conditions.terms, conditions.terms_met(self.inputs), strict=True))

    @cached_property
    def met(self) -> Flags:
        return self.knowledge.conditions.met(self.inputs)

    def in_favour(self, row: int, cause: int) -> list[str]:
        rules = [rule for rule in self.rules_of[cause] if rule.points > 0]
        findings, words = self._behind(rules, row)
        if self.narrative_speaks[row, cause]:
            ids = self.inputs.tokens.take(np.array([row])).ids
            words += [
                self.knowledge.words[number]
                for number in telling_words(self.knowledge.reader, ids, cause)
            ]
        if words:
            quoted = ", ".join(f"“{word}”" for word in dict.fromkeys(words))
            findings.append(f"in the narrative, {quoted}")
        return findings

    def against(self, row: int, cause: int) -> list[str]:
        rules = [r for r in self.rules_of[cause] if r.kind == "untaught" and r.points < 0]
        return self._behind(rules, row)[0]

    def _behind(self, rules: list[KnowledgeRule], row: int) -> tuple[list[str], list[str]]:
        """The findings and the narrative's words that met these rules, weightiest first."""
        findings, words = {}, []
        for rule in sorted(rules, key=lambda rule: -abs(rule.points)):
            if not self.met[row, self.knowledge.condition_rows[rule.condition]]:
                continue
            for term in (term for clause in parse(rule.condition) for term in clause):
                if term.qualifier == "without" or not self.terms_met[term][row]:
                    continue
                if term.kind == "word":
                    words.append(term.subject)
                elif term.kind == "finding":
                    answer = " (no)" if term.qualifier == "no" else ""
                    findings[term] = wording(term.subject) + answer
        return list(findings.values()), words
