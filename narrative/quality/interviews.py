"""What each record shows of its interview, gathered in one pass with no narrative kept."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.util import hash_array

from narrative.quality.contradictions import CHECKS, contradictions
from narrative.records.records import Records
from narrative.records.repeats import Marked
from narrative.runtime.arrays import Strings, strings

REPEATED = "repeated"  # the status of a record with the ID and content of an earlier one
# Unrelated deaths can share a shorter narrative, or fewer answers, by chance.
COPIED_FROM_CHARACTERS = 30
DUPLICATE_FROM_ANSWERS = 30


class InterviewLog:
    """Add the chunks of one source in order, and then take the `table`."""

    def __init__(self) -> None:
        self._tables: list[pd.DataFrame] = []
        self._size = 0
        self.layout = ""  # of all the records; blank if they have several

    def __len__(self) -> int:
        return self._size

    def add(self, marked: Marked) -> None:
        records, facts = marked.records, _interview_facts(marked.records, self._size)
        self.layout = records.layout if not self._size or records.layout == self.layout else ""
        self._size += len(records)
        words = _bare_words(records.narratives)
        detailed = np.asarray(pc.utf8_length(words)) >= COPIED_FROM_CHARACTERS
        answered = np.count_nonzero(~np.isnan(records.answers.to_numpy()), axis=1)
        minutes = (facts["ended"] - facts["started"]).dt.total_seconds() / 60
        dates = hash_array(facts["date_of_death"].to_numpy("datetime64[D]").view(np.int64))
        table = facts.assign(
            id=pd.array(records.ids, dtype="str"),
            status=pd.array(np.where(marked.repeated, REPEATED, records.statuses), dtype="str"),
            minutes=minutes.where(minutes > 0),  # equal times were filled in by a program
            blank=np.asarray(pc.equal(words, "")),
            _detailed_narrative=detailed,
            _detailed_record=detailed | (answered >= DUPLICATE_FROM_ANSWERS),
            _narrative=hash_array(words.to_numpy(zero_copy_only=False), categorize=False),
            _identity=marked.identities,
            _content=marked.contents + dates,
        )
        self._tables.append(table.drop(columns="ended").join(contradictions(records)))

    def table(self) -> pd.DataFrame:
        """A row for every record, with a blank `status` if it counts as a death.

        The columns are row, id, status, interviewer, area, place, date_of_death, started, minutes,
        asked, dont_know, blank, copied, duplicate, contradictory, and one for each of `CHECKS`.
        The first holder of a narrative or record is never the copy.
        """
        table = pd.concat(self._tables, ignore_index=True)
        self._tables = [table]  # frees the chunks
        hidden = [name for name in table if name.startswith("_")]
        counted, table = table.loc[table["status"] == "", hidden], table.drop(columns=hidden)
        copied = counted["_detailed_narrative"] & counted["_narrative"].duplicated()
        same_content = counted["_detailed_record"] & counted["_content"].duplicated()
        duplicate = same_content | counted["_identity"].duplicated()
        table["copied"] = copied.reindex(table.index, fill_value=False)
        table["duplicate"] = duplicate.reindex(table.index, fill_value=False)
        table["contradictory"] = table[list(CHECKS)].any(axis=1)
        return table


def _interview_facts(records: Records, rows_before: int) -> pd.DataFrame:
    """`Records.interview`, with the facts that it lacks unless it was read for a report."""
    size = len(records)
    never = np.full(size, "NaT", dtype="datetime64[s]")
    unknown = {
        "row": rows_before + 1 + np.arange(size),
        "interviewer": strings(size),
        "area": records.sites,
        "place": strings(size),
        "date_of_death": never,
        "started": never,
        "ended": never,
        "asked": np.zeros(size),
        "dont_know": np.zeros(size),
    }
    facts = pd.DataFrame({name: records.interview.get(name, unknown[name]) for name in unknown})
    return facts.astype(dict.fromkeys(("interviewer", "area", "place"), "str"))


def _bare_words(narratives: Strings) -> pa.Array:
    """Without the differences of case, spacing and punctuation."""
    texts = pc.utf8_lower(pa.array(narratives, pa.large_string()))
    return pc.utf8_trim(pc.replace_substring_regex(texts, r"[\pP\pZ\s]{2,}|[\pP\t\n]", " "), " ")
