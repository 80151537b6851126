"""The journey to care: "we took her by motorcycle but she died on the road"."""

from narrative.text.context.reasons import Reason, Reasons
from narrative.text.kinds import Kind
from narrative.text.layout import SENTENCE, Layout


def set_journeys_aside(layout: Layout, reasons: Reasons) -> None:
    """Vehicles and roads are evidence only beside an injury."""
    at = layout.places(Kind.VEHICLE | Kind.TERRAIN).at
    starts, ends = layout.around(at, SENTENCE)
    harms = reasons.standing(Kind.HARM)
    travelling = layout.places(Kind.CARRY).within(starts, ends)
    # With no injury anywhere, a vehicle can only have carried someone. A river can still drown.
    unharmed = layout.is_a(at, Kind.VEHICLE) & ~layout.in_narrative(at, harms)
    aside = ~harms.within(starts, ends) & (travelling | unharmed)
    reasons.give(Reason.JOURNEY, at[aside])
