"""All the rules of context, in their order."""

from typing import Any

import numpy as np

from narrative.runtime.arrays import Ints
from narrative.text.amounts import Amounts
from narrative.text.context.doubts import set_ruled_out_aside
from narrative.text.context.figures import set_figures_aside
from narrative.text.context.journeys import set_journeys_aside
from narrative.text.context.past import find_long_ago, set_past_aside
from narrative.text.context.people import set_others_aside
from narrative.text.context.reasons import Reasons
from narrative.text.context.relevance import set_irrelevant_aside
from narrative.text.layout import Layout


def set_aside(
    layout: Layout, amounts: Amounts, quantities: Ints, rules: dict[str, Any]
) -> np.ndarray:
    """The `Reason` of each word. The later rules see what the earlier ones have left standing."""
    reasons, long_ago = Reasons(layout), find_long_ago(layout, amounts)
    set_others_aside(layout, reasons, rules["kin"], long_ago)
    set_figures_aside(layout, reasons)
    set_past_aside(layout, reasons, long_ago)
    set_ruled_out_aside(layout, reasons)
    set_journeys_aside(layout, reasons)
    set_irrelevant_aside(layout, reasons, quantities)
    return reasons.by_word
