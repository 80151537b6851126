"""Decide from their contents which columns of an unknown table are answers.

The decision is made once for a file, so a death reads the same in whichever chunk it falls.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial

from narrative.records import values
from narrative.records.names import is_bookkeeping, is_personal, key
from narrative.records.plan import Column, Options, Plan, matches
from narrative.records.table import Table

_ENOUGH = 200  # filled cells that settle what a column is
_MOST_LEVELS = 30


def _survey(table: Table, places: list[int]) -> dict[int, Counter[str]]:
    """Count the codes of each column, reading on until each has shown enough of them."""
    counts: dict[int, Counter[str]] = {place: Counter() for place in places}
    unsettled = places
    for block in table.blocks() if places else ():
        for place in unsettled:
            for text, count in Counter(block.texts(place).tolist()).items():
                if (code := values.code(text[:100])) not in values.MISSING:
                    counts[place][code] += count
        if not (unsettled := [place for place in unsettled if counts[place].total() < _ENOUGH]):
            break
    return counts


def _first_codes(table: Table, places: list[int]) -> set[str]:
    block = next(table.blocks(), None)
    texts = set() if block is None else {text for p in places for text in block.texts(p)}
    return set(map(values.fold, texts)) - values.MISSING


def says_no(table: Table, places: list[int]) -> bool:
    return len(_first_codes(table, places) & values.NO) > 0


def holds_only_answers(table: Table, places: list[int]) -> bool:
    codes = _first_codes(table, places) if places else set()
    return bool(codes) and codes <= values.YES | values.NO and codes != {"0"}


def _share(counts: Counter[str], parse: Callable[[str], object]) -> float:
    """The share of the cells that `parse` accepts."""
    accepted = 0
    for code, count in counts.items():
        try:
            parse(code)
        except ValueError:
            continue
        accepted += count
    return accepted / counts.total() if counts else 1.0


def _prose(code: str) -> None:
    if code.count(" ") < 5:
        raise ValueError("a sentence")


def _is_yes_no(counts: Counter[str], indicator_table: bool) -> bool:
    """True also for a yes/no column with a few other codes, which are then reported as errors."""
    share = _share(counts, values.answer)
    yes, no = counts.keys() & values.YES, counts.keys() & values.NO
    if share == 1:
        return bool(yes or no) or not counts
    if (yes | no) <= {"0", "1"}:  # a count can be mostly 0 and 1
        return indicator_table and share >= 0.95 and bool(yes or no)
    if (yes | no) <= {"f", "t"} or (yes and yes <= {"o", "s"}):  # initials
        return False
    if not yes:  # no, mild, severe
        return indicator_table and share >= 0.9
    return share >= 0.5 and (indicator_table or bool(no))


def plan_answers(plan: Plan, options: Options) -> None:
    """Yes/no columns are answers. Numbers and categories are too if an option names them."""
    taken = plan.role_places() | plan.feature_places() | plan.private
    places = [
        place
        for place, name in enumerate(plan.names)
        if name
        and place not in taken
        and not is_bookkeeping(name)
        and (not options.symptoms or matches(options.symptoms, name))
        and (options.word_items or not name.lower().startswith("word_") or options.symptoms)
    ]
    counts = _survey(plan.table, places)
    # A heading such as "tb_contact" is harmless over yes and no, but not over anything else.
    places = [
        place
        for place in places
        if not is_personal(plan.names[place])
        or (counts[place] and _share(counts[place], values.answer) == 1)
    ]
    no_text = not plan.roles["text"]
    yes_no = {
        place for place in places if _is_yes_no(counts[place], no_text or bool(options.symptoms))
    }
    codes = {code for place in yes_no for code in counts[place]}
    plan.blank_is_no = "y" in codes and not codes & values.NO
    answer = values.answer_or_no if plan.blank_is_no else values.answer
    number = partial(values.number, decimal_comma=plan.table.separator == ";")
    numbers, categories = set(map(key, options.numbers)), set(map(key, options.categories))
    for place in places:
        name, numeric = plan.names[place], _share(counts[place], values.number) > 0.5
        if key(name) in numbers or key(name) in categories:
            if key(name) in numbers:
                plan.quantities[name] = Column(place, number)
            if key(name) in categories:
                plan.choices[name] = Column(place, values.choice)
            # Another of the model's modules may have seen only yes and no in this column.
            if place in yes_no and _share(counts[place], values.answer) == 1:
                plan.answers[name] = Column(place, answer)
            continue
        if place in yes_no and (counts[place] or codes or options.symptoms):
            plan.answers[name] = Column(place, answer)
        if options.symptoms and numeric and counts[place]:
            # A column of 0 and 1 is both, since a model may know it as a count.
            if place in yes_no and _share(counts[place], values.answer) < 1:
                del plan.answers[name]
            plan.quantities[name] = Column(place, number)
        elif options.symptoms and place not in yes_no and len(counts[place]) <= _MOST_LEVELS:
            plan.choices[name] = Column(place, values.choice)
    if not options.symptoms:
        plan.unread = frozenset(key(plan.names[p]) for p in set(places) - plan.feature_places())
    if no_text:
        plan.prose = [
            plan.names[place]
            for place in places
            if _share(counts[place], _prose) > 0.5 and counts[place]
        ]
    if no_text and plan.answers and plan.layout == "plain":
        plan.layout = "indicators"
