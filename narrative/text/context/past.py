"""What was over long before the death: "bitten by a snake as a young man, and recovered"."""

import numpy as np

from narrative.text.amounts import DAYS_IN_YEAR, Amounts
from narrative.text.context.reasons import Reason, Reasons
from narrative.text.kinds import Kind
from narrative.text.layout import CLAUSE, EPISODE, SENTENCE, Layout
from narrative.text.places import Places

LONG_AGO_YEARS = 2
NEWBORN_YEARS = 0.1


def find_long_ago(layout: Layout, amounts: Amounts) -> Places:
    """Where a time long before the death is named. For a newborn, last year is one."""
    earlier = layout.is_a(amounts.ends, Kind.AGO) | layout.is_a(amounts.starts - 1, Kind.AGO)
    years = amounts.days / DAYS_IN_YEAR
    newborn = layout.ages(amounts.units) < NEWBORN_YEARS
    dated = amounts.units[earlier & (years >= np.where(newborn, 1, LONG_AGO_YEARS))]
    return Places(np.union1d(dated, layout.places(Kind.LONG_AGO).at), len(layout))


def set_past_aside(layout: Layout, reasons: Reasons, long_ago: Places) -> None:
    """A lasting disease counts however long ago it began, unless it was cured."""
    at = long_ago.at
    starts, ends = layout.around(at, EPISODE | Kind.CONTRAST)
    recoveries = layout.places(Kind.RECOVERY)
    failed = layout.near(recoveries.at, Kind.NOT, 4, 0, CLAUSE)
    recoveries, failures = recoveries.where(~failed), recoveries.where(failed)
    # A newborn cannot have died long ago, so that death was another baby's.
    newborn = layout.ages(at) < NEWBORN_YEARS
    deaths = layout.affirmed(Kind.DEATH)
    deaths = deaths.where(~layout.near(deaths.at, Kind.AGO, 2, 0, SENTENCE))  # "before his death"
    fatal = deaths.within(starts, ends) & ~newborn
    ongoing = layout.places(Kind.SINCE).within(starts, ends)
    ongoing |= failures.within(*layout.around(at, SENTENCE))
    passing = layout.places(Kind.PASSING | Kind.HARM | Kind.BIRTH).within(starts, ends)
    passing &= ~reasons.standing(Kind.LASTING).within(starts, ends)
    over = (passing | newborn) & ~fatal & ~ongoing
    reasons.give_between(Reason.LONG_PAST, starts[over], ends[over])

    # Whatever ended in a recovery: "had TB in 2005 and was cured".
    at = recoveries.at
    starts, _ = layout.around(at, EPISODE)
    _, ends = layout.around(at, CLAUSE)
    dated = long_ago.within(starts, ends) | layout.places(Kind.EARLIER).within(starts, ends)
    over = dated | layout.is_word(at, "<cured>")
    reasons.give_between(Reason.LONG_PAST, starts[over], ends[over])
