"""Whose illness it was: "her husband died of AIDS", "my neighbour had TB"."""

from typing import Any

import numpy as np

from narrative.runtime.arrays import Flags, Ints
from narrative.text.context.reasons import Reason, Reasons
from narrative.text.kinds import MEDICAL, Kind
from narrative.text.layout import CLAUSE, EPISODE, SENTENCE, STATEMENT, Layout
from narrative.text.places import Places

INFANT_YEARS = 1  # until then a mother's health is her child's too
PASSED_ON_YEARS = 12  # and until then an infection that she can pass on
CHILDBEARING_YEARS = (12, 55)
_MODIFIERS = 3  # "her late elder half brother"
_REACH, _TELLER_REACH = 10, 4  # words from a person to what ails them
_HEALTH = MEDICAL | Kind.HARM | Kind.DEATH | Kind.ILL
_OWNER = Kind.MINE | Kind.THEIRS | Kind.DECEASED | Kind.TELLER


def set_others_aside(
    layout: Layout, reasons: Reasons, kin: list[dict[str, Any]], long_ago: Places
) -> None:
    people = _People(layout, kin)
    starts, ends = people.starts, people.scope_ends()
    others = people.is_subject() & ~people.is_deceased(long_ago) & ~people.shares_health(ends)
    others &= ~people.acts_on_deceased(ends)
    ends = np.minimum(ends, layout.places(Kind.ACT).next(people.at))  # "... and said that ..."
    # A subject that does no more than speak or help is not worth a mark.
    others &= layout.places(_HEALTH).within(people.at, ends)
    reasons.give_between(Reason.SOMEONE_ELSE, starts[others], ends[others])


class _People:
    """Each mention of a relative, a neighbour or the teller."""

    def __init__(self, layout: Layout, kin: list[dict[str, Any]]) -> None:
        self.layout = layout
        at = layout.places(Kind.KIN).at
        self.at = at = at[~layout.is_a(at + 1, Kind.KIN)]  # "brother's wife" is the wife
        rows = {word: row for row, group in enumerate(kin) for word in group["words"].split()}
        groups = layout.look_up(at, rows, 0)

        def column(name: str, missing: object) -> np.ndarray:
            return np.array([group.get(name, missing) for group in kin])[groups]

        self.male, self.female = column("sex", "") == "male", column("sex", "") == "female"
        self.role, self.bare = column("role", ""), column("bare", True)
        self.ages = layout.ages(at)
        self.dead_male, self.dead_female = layout.sexes(at)
        too_young, too_old = self.ages < column("from", 0), self.ages >= column("below", np.inf)
        other_sex = (self.male & self.dead_female) | (self.female & self.dead_male)
        self.fits = ~(too_young | too_old | other_sex) & column("may_be_deceased", True)

        before, self.another = at - 1, np.zeros(len(at), dtype=bool)
        for _ in range(_MODIFIERS):
            passed = layout.is_a(before, Kind.MODIFIER | Kind.ANOTHER | Kind.KIN)
            passed &= ~layout.is_a(before, _OWNER)
            self.another |= passed & layout.is_a(before, Kind.ANOTHER)
            before -= passed
        owned = layout.is_a(before, _OWNER)
        self.starts = np.where(owned, before, before + 1)
        # The owner follows in Swahili, and in "the mother of the deceased".
        after = at + 1
        for word in ("of", "the"):
            after += layout.is_word(after, word)
        follows = ~owned & layout.is_a(after, _OWNER) & ~layout.is_a(after + 1, Kind.KIN)
        follows &= (after > at + 1) | layout.is_a(after, Kind.RELATIVE)
        self.owners = np.where(owned, before, np.where(follows, after, at))
        self.verbs = np.where(follows, after, at) + 1

    def is_subject(self) -> Flags:
        """ "Her son had ..." or "her son, who ...", but not "by her son" or "he and his son"."""
        layout, before = self.layout, self.starts - 1
        verbs = self.verbs + layout.is_a(self.verbs, Kind.ALSO)
        # "One of her sons" and "a cousin of his" open a clause as "her son" does.
        some_of = layout.is_word(before, "of") & layout.is_a(before - 1, Kind.NUMBER)
        before = np.where(some_of, before - 2, before)
        opens = layout.is_a(before, CLAUSE) & layout.near(self.at, _HEALTH, 0, _REACH, EPISODE)
        stated = layout.is_a(verbs, Kind.STATE | Kind.DEATH) & ~layout.is_a(before, Kind.LINK)
        relative = layout.is_word(verbs + layout.is_a(verbs, Kind.COMMA), "who")
        persons = Kind.SUBJECT | Kind.DECEASED
        together = layout.is_a(before, Kind.JOIN) & layout.is_a(before - 1, persons)
        together |= layout.is_a(self.verbs, Kind.JOIN) & layout.is_a(self.verbs + 1, persons)
        # Tellers say much in the first person. Only a disease of their own is set aside.
        diagnosed = stated & layout.near(self.at, Kind.DIAGNOSIS, 0, _TELLER_REACH, CLAUSE)
        return np.where(self.role == "teller", diagnosed, opens | stated | relative) & ~together

    def is_deceased(self, long_ago: Places) -> Flags:
        """The teller's relative of the right sex and age is taken to be the one who died."""
        layout, owners = self.layout, self.owners
        starts, ends = layout.around(self.at, SENTENCE)
        theirs = layout.is_a(owners, Kind.THEIRS | Kind.DECEASED) & (owners != self.at)
        heard = layout.places(Kind.SUBORDINATE).within(starts, self.starts)  # "when she heard ..."
        # In "the respondent said that her son ...", he is the respondent's son.
        reported = layout.places(Kind.TELLER).within(starts, self.starts)
        spoken_of = layout.places(Kind.ACT).within(starts, self.starts) & ~heard
        reported |= self.bare & spoken_of
        reported &= ~layout.is_a(owners, Kind.DECEASED)
        # "Her husband" of a man who died is the teller's too, unless he is said to be alive.
        mismatched = layout.is_a(owners, Kind.SHE) & self.dead_male
        mismatched |= layout.is_a(owners, Kind.HE) & self.dead_female
        first = layout.stream.starts[layout.stream.narrative_of(self.at)]
        opening = ~layout.places(MEDICAL | Kind.HARM).within(first, starts)
        mismatched &= self.bare | opening
        mismatched &= ~(layout.is_word(self.verbs, "is") | layout.is_word(self.verbs, "has"))
        mismatched &= ~layout.near(self.at, Kind.ALSO, 0, 8, SENTENCE)
        childless = (self.role == "child") & ~(self.ages >= CHILDBEARING_YEARS[0])
        of_deceased = theirs & ~(reported | mismatched | childless)

        unowned = (
            (owners == self.at) & ~self.bare & ~(spoken_of & layout.is_word(self.at - 1, "the"))
        )
        died_long_ago = long_ago.within(self.at, ends) & layout.is_a(self.verbs, Kind.DEATH)
        return self.fits & ~(of_deceased | unowned | died_long_ago | self.another)

    def shares_health(self, ends: Ints) -> Flags:
        """A mother and her infant: what befalls one is evidence for the other."""
        layout = self.layout
        passed_on = layout.affirmed(Kind.PASSED_ON).within(self.at, ends)
        young = ~(self.ages >= INFANT_YEARS) | (passed_on & (self.ages < PASSED_ON_YEARS))
        is_mother = np.isin(self.role, ["mother", "teller"]) & young & ~self.another
        # With no age, only the words for birth show that a mother's child has died.
        is_mother &= ~np.isnan(self.ages) | layout.in_narrative(self.at, layout.places(Kind.BIRTH))
        youngest, oldest = CHILDBEARING_YEARS
        may_bear = ~(self.dead_male | (self.ages < youngest) | (self.ages > oldest))
        starts, _ = layout.around(self.at, SENTENCE)
        newborn = layout.is_word(self.at, "baby") | layout.places(Kind.BIRTH).within(starts, ends)
        return is_mother | ((self.role == "child") & may_bear & newborn)

    def scope_ends(self) -> Ints:
        """What is said of a person ends with the episode, or where another becomes the subject."""
        layout = self.layout
        _, ends = layout.around(self.at, EPISODE)
        subjects = layout.places(Kind.SUBJECT | Kind.DECEASED)
        following = subjects.next(self.verbs)
        # A pronoun that cannot mean the deceased goes on with the same person.
        same = layout.is_a(following, Kind.HE) & self.male & self.dead_female
        same |= layout.is_a(following, Kind.SHE) & self.female & self.dead_male
        same |= layout.is_a(following - 1, Kind.SUBORDINATE) & layout.near(
            following, Kind.LONG_AGO, 0, 2, SENTENCE
        )
        following = np.where(same, subjects.next(following + 1), following)
        following = np.minimum(following, self._next_person())
        # With no new subject, the main clause after "when ..." or an aside starts at the comma.
        starts, _ = layout.around(self.at, EPISODE | Kind.COMMA)
        enclosed = layout.places(Kind.SUBORDINATE).within(starts, self.at) & (following >= ends)
        enclosed |= layout.is_a(self.starts - 1, Kind.LINK)
        _, commas = layout.around(self.verbs, EPISODE | Kind.COMMA | Kind.CONTRAST)
        return np.minimum(np.where(enclosed, commas, ends), following)

    def _next_person(self) -> Ints:
        """Where the next mention that opens a statement starts. It is judged by itself."""
        opening = self.layout.is_a(self.verbs, Kind.STATE | Kind.DEATH | Kind.SYMPTOM)
        opening &= ~self.layout.is_a(self.starts - 1, Kind.LINK)
        return Places(np.sort(self.starts[opening]), len(self.layout)).next(self.verbs + 2)

    def acts_on_deceased(self, ends: Ints) -> Flags:
        """ "Her husband beat her" and "his son found him in the river" are about this death."""
        layout = self.layout
        objects = layout.places(Kind.OBJECT)
        # "Her" is an object where no noun follows it.
        follower = layout.symbols.codes[layout.stream.ids[objects.at + 1]]
        alone = ~layout.is_a(objects.at, Kind.THEIRS) | (follower < 0)
        alone |= layout.is_a(objects.at - 1, Kind.VIOLENCE | Kind.ACT)
        objects = objects.where(alone & ~layout.is_word(objects.at - 1, "with"))
        violence = layout.places(Kind.VIOLENCE)
        suffered = layout.near(violence.at, Kind.PASSIVE, 3, 0, SENTENCE)
        suffered |= layout.is_word(violence.at + 1, "by")
        suffered |= layout.near(violence.at, MEDICAL | Kind.DEATH, 4, 0, STATEMENT)
        on_deceased = layout.is_a(ends, Kind.DECEASED) & layout.is_a(ends - 1, Kind.MODIFIER)
        return (
            objects.within(self.verbs, ends)
            | violence.where(~suffered).within(self.verbs, ends)
            | (on_deceased & layout.is_a(ends - 2, Kind.HARM))
        )
