"""The journey to care: "we took her by motorcycle but she died on the road"."""

from narrative.text.context.reasons import Reason, Reasons
from narrative.text.kinds import Kind
from narrative.text.layout import SENTENCE, Layout


def set_journeys_aside(layout: Layout, reasons: Reasons) -> None:
    """Vehicles and rivers are not evidence where they only tell how care was reached."""
    at = layout.places(Kind.VEHICLE | Kind.TERRAIN).at
    if not len(at):
        return
    starts, ends = layout.around(at, SENTENCE)
    harms = reasons.standing(Kind.HARM)
    carried = layout.places(Kind.CARRY).within(starts, ends)
    persons = layout.places(Kind.SUBJECT | Kind.OBJECT)
    family = persons.where(layout.is_word(persons.at, "we") | layout.is_word(persons.at, "us"))
    illness = reasons.standing(Kind.SYMPTOM | Kind.DIAGNOSIS | Kind.BIRTH)
    only_ill = layout.in_narrative(at, illness) & ~layout.in_narrative(at, harms)

    by_vehicle = layout.is_a(at, Kind.VEHICLE) & (carried | only_ill | family.within(starts, ends))
    # "We pulled him from the river and took him to hospital" is no journey across it.
    across = (carried & only_ill) | layout.is_word(at - 1, "<journey>")
    reasons.give(Reason.JOURNEY, at[(by_vehicle | across) & ~harms.within(starts, ends)])
