"""The one way in: a file, a folder, a DataFrame or rows to `Records`."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narrative.records.age_columns import check_age_is_read, tells_module
from narrative.records.consent import withhold
from narrative.records.convert import Converter
from narrative.records.joining import Join, Partner
from narrative.records.layouts import CLEANED, plan_table
from narrative.records.names import key
from narrative.records.plan import Options, Plan, several
from narrative.records.records import MODULES, Records
from narrative.records.sources import Source, of_rows, open_tables
from narrative.records.table import Table
from narrative.records.writing import unescape
from narrative.runtime.arrays import strings
from narrative.runtime.errors import InputError, listing, suggestion

log = logging.getLogger(__name__)


def read(source: Source, **options: Any) -> Records:
    """Read deaths from a file, a folder of files or a DataFrame. Known layouts need no options.

    `id`, `text`, `label`, `sex`, `age` and `site` name columns. `module` keeps one module. `join`
    adds what other files hold under the same IDs. `symptoms` (globs) names the answer columns, and
    `ignore` those to leave out. `numbers` and `categories` name further answer columns of those
    kinds. `hce=False` drops health-care-experience items, and `word_items` adds PHMRC's. `keep`
    puts columns in `Records.extra`. `encoding` and `sheet` settle what a file leaves open.
    """
    return Records.concat(list(Reading(source, Options(**options))))


def read_chunks(source: Source, size: int, **options: Any) -> Iterator[Records]:
    """The deaths of `read`, at most `size` at a time, in bounded memory."""
    for records in Reading(source, Options(**options)):
        for start in range(0, len(records), size):
            yield records if len(records) <= size else records.take(slice(start, start + size))


def count_rows(source: Source, **options: Any) -> int:
    """A quick estimate of the number of rows, for showing progress."""
    return sum(table.estimate_rows() for table in _tables(source, Options(**options)))


def from_rows(rows: list[Mapping[str, Any]], **options: Any) -> Records:
    """One death for each mapping of column to value, with nothing logged."""
    if not rows:
        return Records.of(0)
    chosen = Options(**options)
    plan, converter = plan_table(of_rows(rows), chosen), Converter(several(chosen.keep))
    _check_content([plan])
    check_age_is_read([plan])
    parts = [converter.convert(plan, block) for block in plan.table.blocks()]
    return withhold(Records.concat(parts))


def read_table(path: str | Path, expected: Iterable[str] = ()) -> pd.DataFrame:
    """A small side table as stripped text. Headings like those `expected` get their spelling."""
    spellings = {key(name): name for name in expected}
    table = next(open_tables(path, None, None, frozenset(spellings)))
    rows = [row for block in table.blocks() for row in block.cells.tolist()]
    return pd.DataFrame(
        [[unescape(cell).strip() for cell in row] for row in rows],
        columns=[spellings.get(key(name), name) for name in table.header],
        dtype="str",
    )


def headings(source: Source) -> list[str]:
    return list(next(_tables(source, Options())).header)


def _tables(source: Source, options: Options) -> Iterator[Table]:
    named = frozenset(map(key, options.named.values()))
    return open_tables(source, options.encoding, options.sheet, named)


class Reading:
    """One pass over a source. `plans` says how each file was read.

    A `quiet` reading leaves it to the caller to describe them.
    """

    def __init__(self, source: Source, options: Options, quiet: bool = False) -> None:
        if options.module is not None:
            options = replace(options, module=options.module.strip().lower())
            if options.module not in MODULES:
                advice = suggestion(str(options.module), MODULES)
                raise InputError(f"There is no module '{options.module}'. {advice}")
        self._source, self._options, self._quiet = source, options, quiet
        self._converter = Converter(several(options.keep))
        self.plans: list[Plan] = []
        self.joined_plans: list[Plan] = []

    def __iter__(self) -> Iterator[Records]:
        options = self._options
        partners = [
            self._partner(table)
            for source in several(options.join)
            for table in _tables(source, replace(options, sheet=None))
        ]
        join, read_rows, kept_rows = Join(partners), 0, 0
        for table in _tables(self._source, options):
            plan = plan_table(table, options)
            _check_named([plan, *self.joined_plans], options)
            _check_content([plan, *self.joined_plans])
            if not options.module:
                check_age_is_read([plan, *self.joined_plans])
            if partners:
                _check_id(plan)
            if not self.plans or self.plans[-1].table.header != table.header:
                self._note(plan, self.plans)
            for block in table.blocks():
                records = self._converter.convert(plan, block)
                read_rows += len(records)
                if partners:
                    records = join.add_to(records)
                if options.module:
                    records = _of_module(records, options.module, [plan, *self.joined_plans])
                kept_rows += len(records)
                if len(records):
                    yield withhold(records)
        name = _name_of(self._source)
        if not read_rows:
            raise InputError(f"{name} is empty: it has a header but no rows. Export it again.")
        if not kept_rows:
            raise InputError(
                f"None of the {read_rows:,} deaths in {name} is in the {options.module} module. "
                "Choose another --module, or leave the option out."
            )
        if partners:
            join.report()
        if kept_rows < read_rows:
            log.info(
                "Kept the %s %s deaths of %s.", f"{kept_rows:,}", options.module, f"{read_rows:,}"
            )

    def _note(self, plan: Plan, plans: list[Plan]) -> None:
        plans.append(plan)
        if not self._quiet:
            _announce(plan)

    def _partner(self, table: Table) -> Partner:
        plan = plan_table(table, self._options)
        _check_id(plan)
        self._note(plan, self.joined_plans)
        converter = Converter(several(self._options.keep))
        converter.causes = self._converter.causes
        parts = [converter.convert(plan, block) for block in table.blocks()]
        records = Records.concat(parts) if parts else Records.of(0)
        if self._options.module:
            records = records.take(np.isin(records.modules, ["", self._options.module]))
        return Partner(table.name, records)


def _name_of(source: Source) -> str:
    return "The table" if isinstance(source, pd.DataFrame) else Path(source).name


def _of_module(records: Records, module: str, plans: list[Plan]) -> Records:
    """Deaths of unknown module count as adults, or as `module` if the data never tells."""
    told = any(map(tells_module, plans))
    known = records.known_modules()
    kept = records.take((known == module) | ((known == "") & (module == "adult" or not told)))
    return replace(kept, modules=strings(len(kept), module))


def _headings(plans: Iterable[Plan]) -> list[str]:
    return list(dict.fromkeys(name[:60] for plan in plans for name in plan.table.header if name))


def _check_id(plan: Plan) -> None:
    if not plan.roles["id"]:
        raise InputError(
            f"{plan.table.name} has no ID column, which --join needs. Name it with --id. Its "
            f"columns are: {listing(_headings([plan]))}."
        )


def _check_named(plans: list[Plan], options: Options) -> None:
    """Every column that an option names must be in the main table or a joined one."""
    name, headings = plans[0].table.name, _headings(plans)
    wanted = [(f"--{role}", column) for role, column in options.named.items()]
    wanted += [("--by", column) for column in several(options.keep)]
    for option, column in wanted:
        derived = option == "--by" and key(column) in CLEANED
        if not any(
            plan.has(column) or (derived and (plan.roles[key(column)] or key(column) == "module"))
            for plan in plans
        ):
            raise InputError(
                f"{name} has no column '{column}' ({option}). {suggestion(column, headings)}"
            )
    if options.symptoms and not any(plan.feature_places() for plan in plans):
        raise InputError(
            f"--symptoms {listing(several(options.symptoms))} matches no answer column of {name}. "
            f"Give a pattern such as 'q_*', in quotes. Its columns are: {listing(headings)}."
        )


def _check_content(plans: list[Plan]) -> None:
    if not any(plan.roles["text"] or plan.feature_places() for plan in plans):
        raise InputError(
            f"{plans[0].table.name} has no 'narrative' column and no yes/no answers. Its columns "
            f"are: {listing(_headings(plans[:1]), 20) or 'none'}. Name the narrative column with "
            "--text, or the answer columns with --symptoms."
        )


def _announce(plan: Plan) -> None:
    said = [f"{plan.table.name}: {plan.layout} layout."]
    if answers := len(plan.feature_places()):
        said.append(f"{answers} answer columns{', blank meaning no' * plan.blank_is_no}.")
    if ignored := plan.ignored():
        shown = [plan.table.header[place][:40] for place in ignored]
        said.append(f"Ignored columns: {listing(shown, 5)} (`narrative check` lists them).")
    log.info(" ".join(said))
    for name in plan.prose:
        log.warning("The column '%s' reads like a narrative. If so, add --text '%s'.", name, name)
