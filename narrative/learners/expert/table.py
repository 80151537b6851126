"""What InterVA and InSilicoVA share: a table of how likely each item is under each cause."""

from collections.abc import Sequence
from typing import Any

from narrative.learners.base import Classifier
from narrative.learners.contracts import Scores
from narrative.learners.published import PublishedMethod
from narrative.runtime.arrays import Strings


class ProbbaseMethod(PublishedMethod, Classifier):
    """`state["table"]` holds the prior, then a row for each item. Its first columns are causes.

    Where the table is made of grades, `state["steps"]` has the grade of each cell.
    """

    def result_columns(self, scores: Scores, ranked: Sequence[Strings]) -> dict[str, Any]:
        """The columns of the reference program's own result file, if it writes one.

        `ranked` has each death's first, second and third cause.
        """
        return {}
