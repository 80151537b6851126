"""Symptom Pattern (Murray and others, 2007) and its simplified form (Murray and others, 2011).

Bayes' theorem on the joint answers S to each of some random clusters of items:

    P(cause | answers) ∝ P(cause) Π over clusters of P(S | cause) / P(S | comparison)

The comparison is all deaths in the joint model, and the other causes' deaths in the per-cause
models, whose prior is then the odds. The logarithm of the product is averaged over partitions.
"""

from math import ceil
from typing import ClassVar

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.base import Cost
from narrative.learners.classic.base import ClassicClassifier, endorsed
from narrative.learners.classic.king_lu import KingLu, king_lu
from narrative.learners.classic.patterns import PatternMethod, Patterns
from narrative.learners.classic.settings import SymptomPatternSettings
from narrative.learners.classic.tariff_matrix import telling_items
from narrative.runtime.arrays import Flags, Floats, Ints, softmax

# King-Lu gives some causes exactly zero. They keep a place in the order.
_LEAST_PRIOR = 1e-6


class SymptomPattern(PatternMethod, ClassicClassifier):
    title = "Symptom Pattern"
    cost = Cost(slow_per_population=True)
    stored_settings: ClassVar = {
        "models": "classic.symptom_pattern.models",
        "prior": "classic.symptom_pattern.prior",
        "top_items": "classic.symptom_pattern.top_items",
        "cluster_size": "classic.symptom_pattern.cluster_size",
        "partitions": "classic.symptom_pattern.partitions",
        "smoothing": "classic.symptom_pattern.smoothing",
        "zero_spread": "classic.tariff.zero_spread",
        **KingLu.stored_settings,
    }

    @property
    def variant(self) -> SymptomPatternSettings:
        return self.settings.symptom_pattern

    @property
    def on_population(self) -> bool:
        return self.variant.prior == "king-lu"

    def _weigh(self, inputs: Inputs) -> Floats:
        """Posteriors of the joint model, or the posterior odds of the per-cause models, scaled."""
        yes = endorsed(inputs)
        evidence = self._evidence(yes)
        if self.on_population:
            prior = king_lu(
                self.training, yes[inputs.answered], self.settings.king_lu, self._random()
            ).clip(_LEAST_PRIOR, 1 - _LEAST_PRIOR)
            evidence += np.log(prior if self.variant.models == "joint" else prior / (1 - prior))
        return softmax(evidence)

    def _evidence(self, yes: Flags) -> Floats:
        training, top = self.training, self.variant.top_items
        patterns, random = Patterns(training, yes), self._random()
        if top is None:
            items = np.flatnonzero(training.counts.any(axis=0))
            return self._log_ratios(patterns, items, training.labels, random)
        by_cause = []
        for cause, items in enumerate(telling_items(training, self.settings.tariff, top)):
            is_cause = (training.labels == cause).astype(int)  # two groups: the rest, and the cause
            by_cause.append(self._log_ratios(patterns, items, is_cause, random)[:, 1])
        return np.column_stack(by_cause)

    def _log_ratios(
        self, patterns: Patterns, items: Ints, groups: Ints, random: np.random.Generator
    ) -> Floats:
        """Deaths by groups: log likelihood ratios, summed over the clusters of a random partition
        of the items and averaged over partitions."""
        variant, sizes = self.variant, np.bincount(groups)
        total = np.zeros((patterns.targets, len(sizes)))
        if not len(items):
            return total
        clusters = ceil(len(items) / variant.cluster_size)
        # With one cluster, or one for each item, every partition is the same.
        partitions = variant.partitions if 1 < clusters < len(items) else 1
        for _ in range(partitions):
            for cluster in np.array_split(random.permutation(items), clusters):
                counts, rows = patterns.match(cluster, groups, len(sizes))
                total += self._table(counts, sizes).take(rows, axis=0)
        return total / partitions

    def _table(self, counts: Ints, sizes: Ints) -> Floats:
        """Each pattern's log likelihood ratios. A pattern never seen is no evidence."""
        smoothing, seen = self.variant.smoothing, counts[1:]
        in_all_groups = seen.sum(axis=1, keepdims=True)
        against = in_all_groups / sizes.sum()
        borrowed = smoothing * against
        of_group = (seen + borrowed) / (sizes + smoothing)
        if self.variant.models == "per-cause":
            against = (in_all_groups - seen + borrowed) / (sizes.sum() - sizes + smoothing)
        return np.vstack([np.zeros(len(sizes)), np.log(of_group / against)])


class Ssp(SymptomPattern):
    """Simplified Symptom Pattern: the variant that its authors chose from the twelve."""

    title = "Simplified Symptom Pattern"
    cost = Cost()

    @property
    def variant(self) -> SymptomPatternSettings:
        chosen = {"models": "per-cause", "prior": "uniform", "top_items": None, "cluster_size": 10}
        return super().variant.model_copy(update=chosen)
