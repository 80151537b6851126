"""What was over long before the death: "bitten by a snake as a young man, and recovered"."""

import numpy as np

from narrative.runtime.arrays import Ints
from narrative.text.amounts import DAYS_IN_YEAR, Amounts, values
from narrative.text.background import NEWBORN_YEARS
from narrative.text.context.reasons import Reason, Reasons
from narrative.text.kinds import Kind
from narrative.text.layout import CLAUSE, EPISODE, SENTENCE, Layout
from narrative.text.places import Places

LONG_AGO_YEARS = 2
YOUNGER_YEARS = 5
LONG_AGO_BEFORE = 2000  # the year of death is not known here


def find_long_ago(layout: Layout, amounts: Amounts) -> Places:
    """Where a time long before the death is named. For a newborn, last year is one."""
    earlier = layout.is_a(amounts.ends, Kind.AGO) | layout.is_a(amounts.starts - 1, Kind.AGO)
    years = amounts.days / DAYS_IN_YEAR
    newborn = layout.ages(amounts.units) < NEWBORN_YEARS
    dated = amounts.units[earlier & (years >= np.where(newborn, 1, LONG_AGO_YEARS))]
    found = [dated, layout.places(Kind.LONG_AGO).at, _dates_and_ages(layout)]
    return Places(np.unique(np.concatenate(found)), len(layout))


def _dates_and_ages(layout: Layout) -> Ints:
    """The numbers in "in 1998", and in "at the age of ten" or "when he was 20" of an older man."""
    at = layout.places(Kind.NUMBER).at
    numbers = values(layout, at)
    dates = layout.is_word(at - 1, "in") & (numbers > 1900) & (numbers < LONG_AGO_BEFORE)
    before = at - 1
    for word in ("about", "only", "of"):
        before[layout.is_word(before, word)] -= 1
    when = layout.is_a(before, Kind.STATE) & layout.is_word(before - 2, "when")
    when &= ~layout.is_a(before - 1, Kind.END)
    in_years = ~layout.is_a(at + 1, Kind.UNIT) | layout.is_word(at + 1, "years")
    younger = layout.ages(at) - numbers >= YOUNGER_YEARS
    return at[dates | ((when | layout.is_word(before, "<age>")) & in_years & younger)]


def set_past_aside(layout: Layout, reasons: Reasons, long_ago: Places) -> None:
    """A lasting disease counts however long ago it began, unless it was cured."""
    if not (len(long_ago) or len(layout.places(Kind.RECOVERY))):
        return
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
    starts = np.where(newborn, layout.around(at, EPISODE | Kind.SUBORDINATE)[0], starts)
    over = (passing | newborn) & ~fatal & ~ongoing
    reasons.give_between(Reason.LONG_PAST, starts[over], ends[over])

    # Whatever ended in a recovery: "had TB in 2005 and was cured".
    at = recoveries.at
    starts, _ = layout.around(at, EPISODE)
    _, ends = layout.around(at, CLAUSE)
    dated = long_ago.within(starts, ends) | layout.places(Kind.EARLIER).within(starts, ends)
    cured = layout.is_word(at, "cured") | layout.is_word(at, "<cured>")
    over = dated & (cured | ~reasons.standing(Kind.LASTING).within(starts, ends))
    over |= layout.is_word(at, "<cured>")
    reasons.give_between(Reason.LONG_PAST, starts[over], ends[over])
