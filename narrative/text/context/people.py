"""Whose illness it was: "her husband died of AIDS", "my neighbour had TB"."""

from typing import Any

import numpy as np

from narrative.runtime.arrays import Flags, Ints
from narrative.text.context.mentions import Mentions, find_mentions
from narrative.text.context.reasons import Reason, Reasons
from narrative.text.kinds import MEDICAL, Kind
from narrative.text.layout import CLAUSE, EPISODE, SENTENCE, STATEMENT, Layout
from narrative.text.places import Places

INFANT_YEARS = 1  # until then a mother's health is her child's too
CHILD_YEARS = 12  # and until then an infection that she can pass on
CHILDBEARING_UNTIL = 55
_REACH, _SHORT_REACH = 10, 4  # words from a person to what ails them
_HEALTH = MEDICAL | Kind.HARM | Kind.DEATH | Kind.ILL
_PERSON = Kind.SUBJECT | Kind.DECEASED


def set_others_aside(
    layout: Layout, reasons: Reasons, kin: list[dict[str, Any]], long_ago: Places
) -> None:
    reasons.give_between(
        Reason.SOMEONE_ELSE, *layout.around(layout.places(Kind.OTHERS).at, STATEMENT)
    )

    if not len(layout.places(Kind.KIN)):
        return
    everyone = find_mentions(layout, kin)
    people = everyone.where(_is_subject(layout, everyone))
    others = people.where(~_is_deceased(layout, people, long_ago))
    if not len(others.at):
        return
    ends = _scope_ends(layout, others, people)
    aside = ~_shares_health(layout, others, ends) & ~_acts_on_deceased(layout, others, ends)
    # What follows "said that" or "found" is about the deceased again. "Was found to have" is not.
    acts = layout.places(Kind.ACT)
    acts = acts.where(~layout.is_a(acts.at - 1, Kind.PASSIVE) | layout.is_word(acts.at, "driving"))
    ends = np.minimum(ends, acts.next(others.at))
    aside &= layout.places(_HEALTH).within(others.at, ends)
    reasons.give_between(Reason.SOMEONE_ELSE, others.starts[aside], ends[aside])


def _is_subject(layout: Layout, people: Mentions) -> Flags:
    """Whether something is said of each: "her son had", not "by her son" or "he and his son"."""
    at, before = people.at, people.starts - 1
    verbs = people.verbs + layout.is_a(people.verbs, Kind.ALSO)
    # "One of her sons" opens a clause as "her son" does.
    before[layout.is_word(before, "of") & layout.is_a(before - 1, Kind.NUMBER)] -= 2
    opens = layout.is_a(before, CLAUSE) & layout.near(at, _HEALTH, 0, _REACH, EPISODE)
    stated = layout.is_a(verbs, Kind.STATE | Kind.DEATH) & ~layout.is_a(before, Kind.LINK)
    described = layout.is_word(verbs + layout.is_a(verbs, Kind.COMMA), "who")
    afflicted = layout.is_a(verbs, Kind.DIAGNOSIS)  # "her brother's TB"
    afflicted |= (
        layout.near(people.starts, Kind.LOSS, 2, 0, CLAUSE)
        & layout.is_a(verbs, Kind.LINK)
        & layout.near(at, Kind.DIAGNOSIS | Kind.HARM, 0, _REACH, CLAUSE)
    )
    together = layout.is_a(before, Kind.JOIN) & layout.is_a(before - 1, _PERSON)
    together |= layout.is_a(people.verbs, Kind.JOIN) & layout.is_a(people.verbs + 1, _PERSON)
    # Tellers say much in the first person. Only an ailment of their own is set aside.
    ailing = stated & layout.near(at, Kind.DIAGNOSIS | Kind.SYMPTOM, 0, _SHORT_REACH - 1, CLAUSE)
    spoken_of = opens | stated | described | afflicted
    return np.where(people.roles == "teller", ailing, spoken_of) & ~together


def _is_deceased(layout: Layout, people: Mentions, long_ago: Places) -> Flags:
    """The teller's relative of the right sex and age is taken to be the one who died."""
    at, owners = people.at, people.owners
    starts, _ = layout.around(at, SENTENCE)
    male, female = layout.sexes(at)
    theirs = layout.is_a(owners, Kind.THEIRS | Kind.DECEASED) & (owners != at)

    # In "the respondent said that her son ..." he is the respondent's, unlike "when she heard ...".
    quoted = layout.places(Kind.ACT).within(starts, people.starts)
    quoted &= ~layout.places(Kind.SUBORDINATE).within(starts, people.starts)
    tellers = layout.places(Kind.TELLER).within(starts, people.starts) | (quoted & people.bare)
    tellers &= ~layout.is_a(owners, Kind.DECEASED)

    # "Her husband" of a man who died is the teller's too, unless he is said to be alive.
    mismatched = (layout.is_a(owners, Kind.SHE) & male) | (layout.is_a(owners, Kind.HE) & female)
    first = layout.stream.starts[layout.stream.narrative_of(at)]
    mismatched &= people.bare | ~layout.places(MEDICAL | Kind.HARM).within(first, starts)
    mismatched &= ~(layout.is_word(people.verbs, "is") | layout.is_word(people.verbs, "has"))
    mismatched &= ~layout.near(at, Kind.ALSO, 0, _REACH, SENTENCE)

    childless = (people.roles == "child") & ~(layout.ages(at) >= CHILD_YEARS)
    of_deceased = theirs & ~(tellers | mismatched | childless)
    unowned = (owners == at) & ~people.bare & ~(quoted & layout.is_word(at - 1, "the"))
    _, ends = layout.around(at, STATEMENT)
    died_long_ago = long_ago.within(at, ends) & layout.is_a(people.verbs, Kind.DEATH)
    return people.fits & ~(of_deceased | unowned | died_long_ago | people.another)


def _shares_health(layout: Layout, people: Mentions, ends: Ints) -> Flags:
    """A mother and her infant, or infant twins: what befalls one is evidence for the other."""
    at, ages = people.at, layout.ages(people.at)
    births = layout.places(Kind.BIRTH)
    # With no age, only the words for birth show that an infant has died.
    infant = (ages < INFANT_YEARS) | (np.isnan(ages) & layout.in_narrative(at, births))
    passed_on = layout.affirmed(Kind.PASSED_ON).within(at, ends) & (ages < CHILD_YEARS)
    is_mother = (people.roles == "mother") | (people.roles == "teller")
    at_birth = births.within(*layout.around(at, SENTENCE))
    is_mother |= people.female & at_birth  # a grandmother tells of "my daughter"
    is_twin = people.roles == "twin"

    male, _ = layout.sexes(at)
    may_bear = ~(male | (ages < CHILD_YEARS) | (ages > CHILDBEARING_UNTIL))
    newborn = layout.is_word(at, "baby") | layout.is_word(at, "twins") | at_birth
    her_newborn = ((people.roles == "child") | is_twin) & may_bear & newborn
    shares = (is_mother & (infant | passed_on)) | (is_twin & infant) | her_newborn
    return shares & ~(people.another & is_mother)


def _scope_ends(layout: Layout, others: Mentions, subjects: Mentions) -> Ints:
    """What is said of a person ends with the episode, or where another becomes the subject."""
    _, ends = layout.around(others.at, EPISODE)
    persons = layout.places(_PERSON)
    persons = persons.where(~layout.is_a(persons.at - 1, Kind.DIAGNOSIS))  # "a TB patient"
    following = persons.next(others.verbs)
    # A pronoun that cannot mean the deceased goes on with the same person.
    male, female = layout.sexes(others.at)
    same = layout.is_a(following, Kind.HE) & others.male & female
    same |= layout.is_a(following, Kind.SHE) & others.female & male
    following = np.where(same, persons.next(following + 1), following)
    named = Places(np.sort(subjects.starts), len(layout)).next(others.verbs + 2)
    # "Her cough" is the deceased's again.
    owners = layout.places(Kind.THEIRS)
    owners = owners.where(layout.is_a(owners.at + 1, Kind.SYMPTOM | Kind.ILL))
    following = np.minimum(following, np.minimum(named, owners.next(others.verbs)))

    # With no new subject, the main clause after "when ..." or an aside starts at the comma.
    starts, _ = layout.around(others.at, EPISODE | Kind.COMMA)
    enclosed = layout.places(Kind.SUBORDINATE).within(starts, others.at) & (following >= ends)
    enclosed |= layout.is_a(others.starts - 1, Kind.LINK) & ~layout.is_word(others.starts - 1, "of")
    _, commas = layout.around(others.verbs, EPISODE | Kind.COMMA | Kind.CONTRAST)
    return np.minimum(np.where(enclosed, commas, ends), following)


def _acts_on_deceased(layout: Layout, people: Mentions, ends: Ints) -> Flags:
    """Whether each does something to the deceased: "her husband beat her"."""
    objects = layout.places(Kind.OBJECT)
    # "Her" is an object where no noun follows it.
    no_noun = layout.symbols.codes[layout.stream.ids[objects.at + 1]] < 0
    is_object = ~layout.is_a(objects.at, Kind.THEIRS) | no_noun
    is_object |= layout.is_a(objects.at - 1, Kind.VIOLENCE | Kind.ACT)
    objects = objects.where(is_object & ~layout.is_word(objects.at - 1, "with"))

    # Other languages join the object to the verb, so active violence is enough.
    violence = layout.places(Kind.VIOLENCE)
    suffered = layout.near(violence.at, Kind.PASSIVE, 3, 0, SENTENCE)
    suffered |= layout.is_word(violence.at + 1, "by")
    suffered |= layout.near(violence.at, MEDICAL | Kind.DEATH, 4, 0, STATEMENT)
    harmed = layout.is_a(ends, Kind.DECEASED) & layout.near(ends - 1, Kind.HARM, 2, 0, CLAUSE)
    active = violence.where(~suffered).within(people.verbs, ends)
    return objects.within(people.verbs, ends) | active | harmed
