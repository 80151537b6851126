"""The question of a death's own form that each of its encoded answers came from."""

from collections.abc import Container

from narrative.features.encoder import Encoder
from narrative.features.findings import sources
from narrative.features.maps import vocabulary


def questions_behind(
    encoder: Encoder, layout: str, module: str, answered: Container[str]
) -> list[str | None]:
    """A column of `Records` for each column of the items, the quantities and the findings.

    `answered` has the columns that the death answered. None stands for a finding without one.
    """

    def question(finding: str) -> str | None:
        for column in sources(layout, module).get(finding, ()):
            if column in answered:
                return column
        # A no that is only implied (no cough, so no long cough) rests on the question before it.
        needs = vocabulary()[finding].needs
        gates = (name for name in (needs.names if needs else ()) if name in vocabulary())
        return next(filter(None, map(question, gates)), None)

    questions: list[str | None] = []
    if encoder.answers:
        rules = encoder.answers.rules
        questions += [*map(question, encoder.answers.findings), *rules.sources, *rules.scales]
    return [*questions, *map(question, encoder.findings)]
