"""One death's answers with some of them left blank."""

from itertools import compress

import numpy as np

from narrative.explain.variants import STAYS, copies_of, spread
from narrative.features.inputs import Inputs
from narrative.runtime.arrays import Flags


class AnswerVariants:
    """One encoded death with some of its questions left unanswered.

    `questions` has the question behind each column of its items, quantities and findings. Those in
    `fixed` are never taken out.
    """

    most: int | None = None
    settled = 0.95

    def __init__(self, death: Inputs, questions: list[str | None], fixed: set[str]) -> None:
        self.death = death
        values = np.concatenate([death.items[0], death.quantities[0], death.findings[0]])
        answered = dict.fromkeys(compress(questions, ~np.isnan(values)))
        self.columns = [question for question in answered if question and question not in fixed]
        numbers = {column: number for number, column in enumerate(self.columns)}
        self._owners = np.array([numbers.get(question or "", STAYS) for question in questions])

    def __len__(self) -> int:
        return len(self.columns)

    def defined(self, variants: Flags) -> Flags:
        return np.ones_like(variants)

    def inputs(self, variants: Flags) -> Inputs:
        copies = copies_of(self.death, len(variants))
        tables = copies.items, copies.quantities, copies.findings
        ends = np.cumsum([table.shape[1] for table in tables[:-1]])
        blanks = np.hsplit(~spread(variants, self._owners), ends)
        for table, blank in zip(tables, blanks, strict=True):
            table[blank] = np.nan
        return copies
