"""Records to the numbers that one sub-model's learners read."""

from dataclasses import dataclass

import numpy as np

from narrative.learners.inputs import Inputs, encode_profile
from narrative.records.items import ItemRules
from narrative.records.records import Records
from narrative.runtime.arrays import Flags
from narrative.text.sequences import Sequences
from narrative.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Encoder:
    vocabulary: Vocabulary | None
    rules: ItemRules | None

    def encode(self, records: Records) -> Inputs:
        size = len(records)
        tokens = Sequences.from_lengths(np.zeros(0, dtype=np.int64), np.zeros(size, dtype=np.int64))
        items = quantities = np.zeros((size, 0), dtype=np.float32)
        if self.vocabulary:
            tokens = self.vocabulary.encode(records.narratives)
        if self.rules is not None:
            self.rules.check(records, required=self.vocabulary is None)
            items, quantities = self.rules.items(records), self.rules.quantities(records)
        profile = encode_profile(records.sexes, records.ages)
        return Inputs(tokens, records.narratives, profile, items, quantities)

    def told(self, inputs: Inputs) -> Flags:
        """Whether each narrative has a known word that says something about the death."""
        if self.vocabulary is None:
            return np.zeros(len(inputs), dtype=bool)
        return self.vocabulary.informative(inputs.tokens)

    def unread(self, inputs: Inputs, told: Flags) -> Flags:
        """Whether each narrative tells nothing only because its words are unknown."""
        flags = np.zeros(len(inputs), dtype=bool)
        if self.vocabulary:
            flags[~told] = self.vocabulary.unread(inputs.narratives[~told])
        return flags
