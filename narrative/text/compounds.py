"""An ailment with its organ, in any order and wording: "cancer in the throat", "kidneys failed"."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from narrative.text.kinds import Kind
from narrative.text.layout import CLAUSE, Layout
from narrative.text.quantities import Quantity

REACH = 5  # words between the two


def compound_terms(rules: dict[str, Any]) -> set[str]:
    ailments = rules.get("ailments", {})
    return {f"{organ} {name}" for name in ailments for organ in ailments[name]["organs"].split()}


def find_compounds(layout: Layout, rules: dict[str, Any]) -> Iterator[Quantity]:
    """Each ailment goes with the nearest organ of its clause."""
    organs, ailments = rules["organs"], rules["ailments"]
    named = layout.affirmed(Kind.COMPOUND)
    organ_of = layout.look_up(named.at, "organs", lambda: list(organs.values()))
    ailment_of = layout.look_up(
        named.at, "ailments", lambda: [a["words"] for a in ailments.values()]
    )
    at, ailment_of = named.at[ailment_of >= 0], ailment_of[ailment_of >= 0]
    places, organ_of = named.where(organ_of >= 0), organ_of[organ_of >= 0]
    if not (len(at) and len(places)):
        return
    starts, ends = layout.around(at, CLAUSE)
    before, after = places.previous(at), places.next(at + 1)
    back = np.where(before >= starts, at - before, np.inf)
    forward = np.where(after < ends, after - at, np.inf)
    near = np.minimum(back, forward) <= REACH
    nearest = np.where(back <= forward, before, after)[near]
    first, last = np.minimum(at[near], nearest), np.maximum(at[near], nearest)
    pairs = ailment_of[near] * len(organs) + organ_of[places.at.searchsorted(nearest)]
    for pair in np.unique(pairs).tolist():
        ailment, organ = list(ailments)[pair // len(organs)], list(organs)[pair % len(organs)]
        if organ in ailments[ailment]["organs"].split():
            yield Quantity(
                f"{organ} {ailment}", first[pairs == pair], last[pairs == pair] + 1, False
            )
