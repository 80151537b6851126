"""Maps between any two cause lists, through the WHO causes that each cause covers.

Pass the causes of one module at a time: among children "Other Infectious Diseases" holds
tuberculosis, but among adults it does not, since their list has "TB".
"""

from collections.abc import Sequence

import numpy as np

from narrative.causes.cause import Cause
from narrative.causes.lists import cause_list
from narrative.runtime.arrays import Floats


def covering(who_code: str, causes: Sequence[Cause]) -> list[Cause]:
    """The causes that a WHO cause belongs to: of those that cover it, the narrowest."""
    candidates = [cause for cause in causes if who_code in cause.who_codes]
    fewest = min((len(cause.who_codes) for cause in candidates), default=0)
    return [cause for cause in candidates if len(cause.who_codes) == fewest]


def who_codes_held(cause: Cause, causes: Sequence[Cause], module: str = "") -> list[str]:
    """The WHO causes that a cause stands for in its list, and in the module if one is given."""
    held = [code for code in cause.who_codes if cause in covering(code, causes)]
    in_module = [code for code in held if cause_list("who")[code].used_in(module)]
    return in_module or held or list(cause.who_codes)


def counterparts(
    cause: Cause, source: Sequence[Cause], target: Sequence[Cause], module: str = ""
) -> list[Cause]:
    """The causes of `target` that overlap a cause of `source`. Empty if none does.

    Stomach cancer and colorectal cancer share a WHO code, so where the target has the very same
    cause, by name or ICD-10 code, its neighbours under that code are left out.
    """
    same = [other for other in target if is_same(cause, other)]
    found = dict.fromkeys(same)
    held_by_same = {code for other in same for code in who_codes_held(other, target, module)}
    for code in who_codes_held(cause, source, module):
        if code not in held_by_same:
            found |= dict.fromkeys(covering(code, target))
    return list(found)


def translation(source: Sequence[Cause], target: Sequence[Cause], module: str = "") -> Floats:
    """Source causes by target causes, so that `probabilities @ translation` changes lists.

    A cause is spread evenly over its counterparts. One with none has a row of zeros.
    """
    table = np.zeros((len(source), len(target)))
    for row, cause in enumerate(source):
        columns = [target.index(other) for other in counterparts(cause, source, target, module)]
        if columns:
            table[row, columns] = 1 / len(columns)
    return table


def common_classes(lists: Sequence[Sequence[Cause]], module: str = "") -> list[dict[str, str]]:
    """For each list, its causes' names to the finest classes that all the lists can tell apart.

    A class is named after its causes in the first list that has any. With PHMRC's list before
    WHO's, nine of WHO's causes become "Maternal", and its digestive neoplasms become
    "Colorectal Cancer / Esophageal Cancer / Stomach Cancer", as do those three.
    """
    members = {
        (number, cause.name): {(number, cause.name)}
        for number, causes in enumerate(lists)
        for cause in causes
    }
    for number, source in enumerate(lists):
        for other_number, target in enumerate(lists):
            for cause in source:
                for other in counterparts(cause, source, target, module):
                    merged = members[number, cause.name] | members[other_number, other.name]
                    members |= dict.fromkeys(merged, merged)
    return [
        {cause.name: _class_name(members[number, cause.name]) for cause in causes}
        for number, causes in enumerate(lists)
    ]


def _class_name(members: set[tuple[int, str]]) -> str:
    first_list = min(number for number, _ in members)
    return " / ".join(sorted(name for number, name in members if number == first_list))


def is_same(cause: Cause, other: Cause) -> bool:
    """Whether they are one cause, by name or by their codes."""
    if cause.name.casefold() == other.name.casefold():
        return True
    return bool(cause.icd10) and (cause.icd10, cause.who_codes) == (other.icd10, other.who_codes)
