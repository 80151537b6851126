"""The one way in: a file, a folder, a DataFrame or rows to `Records`."""

import logging
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narrative.records.age_columns import tells_module
from narrative.records.consent import withhold
from narrative.records.convert import Converter
from narrative.records.fieldwork import plan_fieldwork
from narrative.records.frames import of_rows
from narrative.records.glossary import read_glossary
from narrative.records.joining import Join, Partner
from narrative.records.layouts import plan_table
from narrative.records.names import key
from narrative.records.plan import Options, Plan, several
from narrative.records.records import MODULES, Records
from narrative.records.requirements import check_id, check_table
from narrative.records.sources import Opener, Source
from narrative.records.table import Table
from narrative.records.writing import unescape
from narrative.runtime.arrays import strings
from narrative.runtime.errors import InputError, listing, option, suggestion

log = logging.getLogger(__name__)


def read(source: Source, **options: Any) -> Records:
    """Read deaths, one for each row and in the order of the rows. Known layouts need no options.

    Args:
        source: A file, a folder, a zip archive or a DataFrame.
        id, text, label, sex, age, site: The column that holds each.
        form: WHO's form that the answers are from, "who2016" or "who2022", or a version such as
            "who2016-v151". A whole export needs none.
        module: Keep only the deaths of this module: adult, child or neonate.
        join: Further sources, which add what they hold under the same IDs.
        symptoms: Globs that name the answer columns.
        ignore: Globs that name columns to leave out.
        numbers, categories: Further answer columns of those kinds.
        hce: If false, drop the items on health-care experience.
        word_items: Use PHMRC's `word_*` items.
        keep: Columns to put in `Records.extra`.
        for_physician: Fill `Records.for_physician` with the text that states the cause.
        language: The code of the narratives' language, such as "sw". English is read beside it.
            By default the language of each sentence is found.
        glossary: A CSV file of local terms, or another language's, each with its English.
        for_report: Fill `Records.interview` in any layout, with row numbers and areas' names.
        interviewer: With `for_report`, the column that tells the interviewers apart.
        encoding: Of a text file that is not UTF-8, UTF-16 or Windows-1252.
        sheet: Which sheet of a workbook to read, or "*" for all that hold deaths.

    Example:
        >>> deaths = read("deaths.xlsx", text="story", id="study_no")  # doctest: +SKIP
    """
    return Records.concat(list(Reader(source, Options(**options))))


def read_chunks(source: Source, size: int, **options: Any) -> Generator[Records, None, None]:
    """The deaths of `read`, at most `size` at a time, in bounded memory."""
    for records in Reader(source, Options(**options)):
        for start in range(0, len(records), size):
            yield records if len(records) <= size else records.take(slice(start, start + size))


def count_rows(source: Source, **options: Any) -> int:
    """A quick estimate of the number of rows, for showing progress."""
    return sum(table.estimate_rows() for table in _opener(Options(**options)).tables(source))


def from_rows(rows: list[Mapping[str, Any]], **options: Any) -> Records:
    """One death for each mapping of column to value, with nothing logged."""
    if not rows:
        return Records.of(0)
    chosen = Options(**options)
    plan, converter = plan_table(of_rows(rows), chosen), Converter(several(chosen.keep))
    check_table([plan], Options(module=chosen.module))
    parts = [converter.convert(plan, block) for block in plan.table.blocks()]
    return withhold(replace(Records.concat(parts), **_wording(chosen)))


def read_table(path: str | Path, expected: Iterable[str] = ()) -> pd.DataFrame:
    """A small side table as stripped text. Headings like those `expected` get their spelling."""
    spellings = {key(name): name for name in expected}
    table, *others = Opener(None, None, dict.fromkeys(spellings, "text")).tables(path)
    if others:
        raise InputError(f"{path} holds several tables. Give one of them.")
    if spellings and not table.header_is_sure:
        raise InputError(f"{path} needs a header with the columns {listing(spellings.values())}.")
    rows = [
        [unescape(cell).strip() for cell in row]
        for block in table.blocks()
        for row in zip(*map(block.texts, range(len(table.header))), strict=True)
    ]
    names = [spellings.get(key(name), name) for name in table.header]
    return pd.DataFrame(rows, columns=names, dtype="str")


def headings(source: Source, **options: Any) -> list[str]:
    """Those of the source's first table."""
    return list(next(_opener(Options(**options)).tables(source)).header)


def _opener(options: Options) -> Opener:
    named = {key(column): role for role, column in options.named.items()}
    return Opener(options.encoding, options.sheet, named)


def _wording(options: Options) -> dict[str, Any]:
    """The fields of `Records` that say how to read its narratives."""
    return {
        "language": (options.language or "").strip().lower(),
        "glossary": read_glossary(options.glossary) if options.glossary else (),
    }


class Reader:
    """One pass over a source.

    Afterwards `plans` says how each kind of table was read, and `left_out` names the files, sheets
    and lines that held no deaths. A `quiet` reader leaves it to the caller to describe them.
    """

    def __init__(self, source: Source, options: Options, quiet: bool = False) -> None:
        if options.module is not None:
            options = replace(options, module=options.module.strip().lower())
            if options.module not in MODULES:
                advice = suggestion(str(options.module), MODULES)
                raise InputError(f"There is no module '{options.module}'. {advice}")
        self._source, self._options, self._quiet = source, options, quiet
        self._converter = Converter(several(options.keep))
        self._tables_read = self._rows_read = self._rows_kept = self._infants_kept = 0
        self._wording = _wording(options)
        self.plans: list[Plan] = []
        self.joined_plans: list[Plan] = []
        self.left_out: list[str] = []

    def __iter__(self) -> Iterator[Records]:
        options = self._options
        partners = [
            self._partner(table)
            for source in several(options.join)
            for table in self._tables(source, replace(options, sheet=None))
        ]
        join = Join(partners) if partners else None
        for table in self._tables(self._source, options):
            plan = self._plan(table)
            check_table([plan, *self.joined_plans], options)
            if not self.plans or self.plans[-1].table.header != table.header:
                self._note(plan, self.plans)
            self._tables_read += 1
            yield from self._deaths(plan, join)
        self._check_not_empty()
        if join:
            join.report()
        if not self._quiet:
            self._report()
        self._converter.report()

    def _plan(self, table: Table) -> Plan:
        plan = plan_table(table, self._options)
        if self._options.for_report:
            plan_fieldwork(plan, self._options)
        return plan

    def _tables(self, source: Source, options: Options) -> Iterator[Table]:
        opener = _opener(options)
        for table in opener.tables(source):
            yield table
            self.left_out += _skipped_lines(table)
        self.left_out += opener.left_out

    def _deaths(self, plan: Plan, join: Join | None) -> Iterator[Records]:
        module = self._options.module
        with closing(plan.table.blocks()) as blocks:
            for block in blocks:
                records = self._converter.convert(plan, block)
                self._rows_read += len(records)
                if join:
                    records = join.add_to(records)
                if module:
                    records = self._of_module(records, module, [plan, *self.joined_plans])
                self._rows_kept += len(records)
                if len(records):
                    yield withhold(replace(records, **self._wording))

    def _of_module(self, records: Records, module: str, plans: list[Plan]) -> Records:
        """Deaths of unknown module count as adults, or as `module` if the data never tells.

        An infant of unknown age may be a neonate or a child, so either keeps it.
        """
        known = records.known_modules()
        keep = known == module
        if module == "adult":
            keep |= (known == "") & ~records.infants
        elif any(map(tells_module, plans)):
            infants = (known == "") & records.infants
            self._infants_kept += int(infants.sum())
            keep |= infants
        else:
            keep |= known == ""
        kept = records.take(keep)
        return replace(kept, modules=strings(len(kept), module))

    def _note(self, plan: Plan, plans: list[Plan]) -> None:
        plans.append(plan)
        if not self._quiet:
            _announce(plan)

    def _partner(self, table: Table) -> Partner:
        plan = self._plan(table)
        check_id(plan)
        self._note(plan, self.joined_plans)
        converter = Converter(several(self._options.keep))
        converter.causes = self._converter.causes
        with closing(table.blocks()) as blocks:
            parts = [converter.convert(plan, block) for block in blocks]
        records = Records.concat(parts) if parts else Records.of(0)
        if self._options.module:
            records = records.take(np.isin(records.modules, ["", self._options.module]))
        return Partner(table.name, records)

    def _check_not_empty(self) -> None:
        name = "The table" if isinstance(self._source, pd.DataFrame) else Path(self._source).name
        if not self._rows_read:
            raise InputError(f"{name} is empty: it has a header but no rows. Export it again.")
        if not self._rows_kept:
            raise InputError(
                f"None of the {self._rows_read:,} deaths in {name} is in the "
                f"{self._options.module} module. Choose another, or leave out {option('module')}."
            )

    def _report(self) -> None:
        module = self._options.module
        if self._tables_read > 1:
            log.info(f"Read {self._rows_read:,} rows from {self._tables_read:,} tables.")
        if self.left_out:
            log.warning("Not read as deaths: %s.", listing(self.left_out))
        if not module and not any(map(tells_module, (*self.plans, *self.joined_plans))):
            log.warning(
                "No age was found, so a model with several modules takes every death for an "
                f"adult's. If a column holds the age, name it with {option('age')}."
            )
        if self._rows_kept < self._rows_read:
            log.info(f"Kept the {self._rows_kept:,} {module} deaths of {self._rows_read:,}.")
        if self._infants_kept:
            log.warning(f"{self._infants_kept:,} infants of unknown age count as {module} deaths.")


def _skipped_lines(table: Table) -> list[str]:
    lines = defaultdict(list)
    for line, kind in sorted(table.skipped.items()):
        lines[kind].append(line)
    return [f"{table.name} {table.unit} {listing(at, 5)} ({kind})" for kind, at in lines.items()]


def _announce(plan: Plan) -> None:
    table = plan.table
    said = [f"{table.name}: {plan.layout} layout."]
    if answers := len(plan.feature_places()):
        coding = ", blank meaning no" if plan.blank_is_no else ""
        said.append(f"{answers} answer columns{coding}.")
    # The rest of a known form is left out by design; in another table it may be a surprise.
    if plan.layout in ("plain", "indicators") and table.header_is_sure and plan.ignored():
        ignored = [table.header[place][:40] for place in plan.ignored()]
        said.append(f"Ignored columns: {listing(ignored, 5)}.")
    log.info(" ".join(said))
    if plan.added:
        added = listing(plan.names[place][:40] for place in plan.added)
        log.warning("These columns are not in the official form, and are not used: %s.", added)
    for name in plan.prose:
        column = table.column_name(plan.names.index(name))
        log.warning(f"Column {column} reads like a narrative: name it with {option('text')}.")
