"""Training deaths as other questionnaires would have recorded them."""

from dataclasses import replace

import numpy as np

from narrative.features.answers import AnswerEncoder, form_of
from narrative.features.findings import reported_by
from narrative.features.inputs import Inputs
from narrative.records.records import Records

OTHER_LAYOUTS = ("who2016-v153", "who2022", "phmrc-release")


def with_findings_hidden(
    inputs: Inputs, records: Records, encoder: AnswerEncoder, share: float, seed: int
) -> Inputs:
    """A random `share` of the deaths keep only what one of the other forms would have asked."""
    trained_forms = set(map(form_of, set(records.known_layouts())))
    if trained_forms & {"phmrc-indicators", "phmrc-shortened"}:
        trained_forms.add("phmrc-release")
    layouts = [layout for layout in OTHER_LAYOUTS if form_of(layout) not in trained_forms]
    if not (encoder.findings and layouts):
        return inputs
    random, modules = np.random.default_rng(seed), records.known_modules()
    chosen, drawn = random.random(len(inputs)) < share, random.choice(layouts, len(inputs))
    items, quantities = inputs.items.copy(), inputs.quantities.copy()
    for layout in layouts:
        for module in set(modules):
            asked = reported_by(layout, module)
            lacking = [name not in asked for name in encoder.findings]
            lacking += [True] * len(encoder.rules.names)
            items[np.ix_(chosen & (drawn == layout) & (modules == module), lacking)] = np.nan
    quantities[chosen] = np.nan
    return replace(inputs, items=items, quantities=quantities)
