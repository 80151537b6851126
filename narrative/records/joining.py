"""Add to each death what other files hold under its ID."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from narrative.records.consent import NO_CONSENT
from narrative.records.records import NO_INTERVIEW, TABLES, Records
from narrative.runtime.arrays import Ints, Strings
from narrative.runtime.errors import InputError, listing, option

log = logging.getLogger(__name__)
_FILLED = ("narratives", "causes", "modules", "sites", "sexes", "statuses", "notes")
_MUST_AGREE = ("answers", "quantities", "choices")


class Partner:
    """A joined file, held in memory while the main table streams past it."""

    def __init__(self, name: str, records: Records) -> None:
        self.name, self.records = name, records
        self.used = np.zeros(len(records), dtype=bool)
        self.disagreements = self._deaths_matched = 0
        self._indexes: dict[bool, pd.Index] = {}

    def _index(self, by_module: bool) -> pd.Index:
        if by_module not in self._indexes:
            index = pd.Index(_keys(self.records, by_module), dtype=object)
            if index.has_duplicates:
                raise _duplicates(self.name, np.flatnonzero(index.duplicated()))
            self._indexes[by_module] = index
        return self._indexes[by_module]

    def match(self, records: Records) -> Ints:
        """The partner's row for each death, or -1. Modules must agree where both are stated."""
        rows = np.full(len(records), -1)
        stated = (records.modules != "") & (self.records.modules != "").any()
        if stated.any():
            index = self._index(True)
            rows[stated] = index.get_indexer(_keys(records, True)[stated])
            unmatched = stated & (rows < 0)
            rows[unmatched] = index.get_indexer(":" + _keys(records, False)[unmatched])
        if not stated.all():
            rows[~stated] = self._index(False).get_indexer(_keys(records, False)[~stated])
        found = rows[rows >= 0]
        if (again := self.used[found] | pd.Index(found).duplicated()).any():
            places = self._deaths_matched + np.flatnonzero(rows >= 0)[again]
            raise _duplicates(f"The table joined to {self.name}", places)
        self._deaths_matched += len(records)
        self.used[found] = True
        return rows


def plain_ids(records: Records) -> Strings:
    """IDs to compare by. A table that has been through pandas can hold the ID 12 as 12.0."""
    return np.array([name.removesuffix(".0") for name in records.ids], dtype=object)


def _keys(records: Records, by_module: bool) -> Strings:
    return records.modules + ":" + plain_ids(records) if by_module else plain_ids(records)


def _duplicates(name: str, rows: Ints) -> InputError:
    return InputError(
        f"{name} has duplicate IDs (deaths number {listing(rows + 1, 5)}), so {option('join')} "
        "cannot tell which rows belong together. Remove the repeats, choose a unique column with "
        f"{option('id')}, or, if IDs are unique only within a module, give both files a module "
        "column."
    )


def _merge_interviews(main: pd.DataFrame, partner: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """The partner gives each fact of the interviews that the main table has for none of them."""
    if partner.columns.empty:
        return main
    theirs = partner.reindex(rows).reset_index(drop=True).fillna(NO_INTERVIEW)
    known = [fact for fact, cells in main.items() if (cells.notna() & ~cells.isin(["", 0])).any()]
    return theirs.assign(**{fact: main[fact] for fact in known})


def _merge(name: str, ours: pd.DataFrame, partner: Partner, rows: Ints) -> pd.DataFrame:
    theirs, missing = getattr(partner.records, name), TABLES[name]
    if theirs.columns.empty:
        return ours
    dtype = object if missing == "" else missing.dtype
    columns = ours.columns.union(theirs.columns, sort=False)
    cells = np.full((len(rows), len(columns)), missing, dtype)
    cells[:, columns.get_indexer(ours.columns)] = ours.to_numpy(dtype)
    found = np.flatnonzero(rows >= 0)
    where = np.ix_(found, columns.get_indexer(theirs.columns))
    old, new = cells[where], theirs.to_numpy(dtype)[rows[found]]
    had, has = (~pd.isna(part) & (part != missing) for part in (old, new))
    if name in _MUST_AGREE and (clash := had & has & (old != new)).any():
        raise InputError(
            f"{partner.name} gives other answers than an earlier file for the same deaths, in "
            f"{listing(theirs.columns[clash.any(axis=0)], 5)}. Join only one of the two, or "
            f"leave those columns out with {option('ignore')}."
        )
    cells[where] = np.where(had, old, new)
    return pd.DataFrame(cells, columns=columns, dtype=dtype, copy=False)


class Join:
    """Keeps the main table's rows and order. Its own values stand; partners fill the gaps."""

    def __init__(self, partners: list[Partner]) -> None:
        self._partners = partners
        self._rows = self._alone = 0

    def add_to(self, records: Records) -> Records:
        matches = [partner.match(records) for partner in self._partners]
        self._rows += len(records)
        self._alone += int((np.max(matches, axis=0) < 0).sum())
        for partner, rows in zip(self._partners, matches, strict=True):
            theirs, found = partner.records, rows >= 0
            if not len(theirs):
                continue
            labelled = found & (records.causes != "") & (theirs.causes[rows] != "")
            partner.disagreements += int((labelled & (records.causes != theirs.causes[rows])).sum())
            changes: dict[str, Any] = {
                name: np.where(
                    found & (getattr(records, name) == ""),
                    getattr(theirs, name)[rows],
                    getattr(records, name),
                )
                for name in _FILLED
            }
            for name in ("notes", "statuses"):  # a refusal of consent in any file holds
                refused = found & (theirs.statuses[rows] == NO_CONSENT)
                changes[name] = np.where(refused, getattr(theirs, name)[rows], changes[name])
            changes |= {n: _merge(n, getattr(records, n), partner, rows) for n in TABLES}
            changes["interview"] = _merge_interviews(records.interview, theirs.interview, rows)
            if len(theirs.answers.columns):
                answered_there = found & ~records.answered()
                changes["layouts"] = np.where(
                    answered_there, theirs.known_layouts()[rows], records.known_layouts()
                )
            asked = len(records.answers.columns) or not len(theirs.answers.columns)
            ages = np.where(found & np.isnan(records.ages), theirs.ages[rows], records.ages)
            records = replace(
                records,
                ages=ages,
                infants=np.isnan(ages) & (records.infants | (found & theirs.infants[rows])),
                layout=records.layout if asked else theirs.layout,
                questions={**theirs.questions, **records.questions},
                **changes,
            )
        return records

    def report(self) -> None:
        names = listing(partner.name for partner in self._partners)
        if self._alone == self._rows:
            raise InputError(
                f"No death has its ID in {names}, so joining would add nothing. Check that the "
                "files spell IDs alike (007 is not 7), and name the ID column with "
                f"{option('id')}."
            )
        log.info(
            "Joined %s: %s of %s deaths found no partner, and stay without its answers.",
            *(names, f"{self._alone:,}", f"{self._rows:,}"),
        )
        for partner in self._partners:
            if partner.disagreements:
                log.warning(
                    "%s gives another cause for %d deaths; the main table's is used. Check that "
                    "the IDs mean the same deaths.",
                    *(partner.name, partner.disagreements),
                )
