"""A population's deaths, read in one pass, from which any grouping of them can be tallied.

Example:
    >>> population = read_population(model, [narrative.read("deaths.csv")])
    >>> population.tally().of_group()
    >>> groups, labels = number_groups(group_columns(population.records, ["sex", "age"]))
    >>> population.tally(groups).table(labels)
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from narrative.fractions.corrected import CorrectedPart
from narrative.fractions.estimators import DEFAULT, ESTIMATORS, Estimator
from narrative.fractions.evidence import Evidence, EvidenceCollector
from narrative.fractions.labelled import calibrate_parts
from narrative.fractions.parts import Part
from narrative.fractions.published import PublishedPart
from narrative.fractions.scoring import ScoredChunk, score_chunk
from narrative.fractions.tally import Tally
from narrative.fractions.uncertainty import DRAWS
from narrative.learners.contracts import UNDETERMINED
from narrative.learners.placement import place_of_scoring
from narrative.model.model import Model
from narrative.records.records import Records
from narrative.runtime.arrays import Floats, Ints, Strings, strings
from narrative.runtime.parallel import SERIAL, Compute, run_tasks

_FEW_CHUNKS = 5  # up to here, workers take longer to start than they would save


@dataclass(eq=False)
class Population:
    """The deaths that may be used, in file order. Get one from `read_population`."""

    model: Model
    records: Records  # who each death was, and the columns that were kept
    statuses: Strings  # of each death, as in predictions
    first_causes: Strings  # the same; Undetermined for all where a method gives fractions only
    left_out: Counter[str]  # the records that may not be used, by their status
    parts: Mapping[str, Part]  # by module
    estimator: Estimator | None  # None for a published method, which has its own

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def causes(self) -> tuple[str, ...]:
        """Those of the sub-models that had deaths, and any that only a labelled sample has."""
        return tuple(dict.fromkeys(cause for part in self.parts.values() for cause in part.causes))

    @property
    def stillbirths(self) -> tuple[str, ...]:
        """The names among `causes` that are no cause of death."""
        facts = self.model.cause_facts
        return tuple(name for name in self.causes if name in facts and facts[name].born == "dead")

    def probabilities(self) -> Floats:
        """Deaths by `causes`, corrected for the population. Their sum is its expected deaths.

        An unread death has those of the read deaths of its age and sex, or zeros if there are none.
        A published method's are its own, and need not add up to its fractions.
        """
        result = np.zeros((len(self), len(self.causes)), dtype=np.float32)
        for part in self.parts.values():
            shares = part.weights[:, None].astype(np.float32)
            result[np.ix_(part.rows, self._columns_of(part))] += shares * part.probabilities()
        return result

    def tally(self, groups: Ints | None = None, seed: int = 0) -> Tally:
        """Expected deaths by cause, with draws.

        Args:
            groups: Each death's group, numbered from 0. Without it all deaths are one group, which
                is how to get the overall figures: adding up groups' draws would not give the same.
            seed: Tallies with one seed share the model's error, draw by draw.
        """
        if groups is None:
            groups = np.zeros(len(self), dtype=np.int64)
        shape = groups.max() + 1, len(self.causes) + 1  # the last column is Undetermined
        deaths, possible, read = np.zeros(shape), np.zeros(shape, dtype=bool), np.zeros(shape[0])
        draws, diagnostics = np.zeros((shape[0], DRAWS, shape[1]), dtype=np.float32), {}
        for number, (module, part) in enumerate(self.parts.items()):
            present, numbers = np.unique(groups[part.rows], return_inverse=True)
            counts = part.count(numbers, np.random.default_rng([seed, number]))
            columns = self._columns_of(part)
            for group, count in zip(present, counts.groups, strict=True):
                deaths[group, columns] += count.deaths
                deaths[group, -1] += count.undetermined
                draws[group][:, columns] += count.draws
                draws[group][:, -1] += count.undetermined_draws
                possible[group, columns] |= count.possible
                read[group] += count.read
            if counts.diagnostics:
                diagnostics[module] = counts.diagnostics

        blank, sizes = read == 0, np.bincount(groups)
        deaths[blank], draws[blank], possible[blank] = 0, 0, False
        deaths[blank, -1], draws[blank, :, -1] = sizes[blank], sizes[blank, None]
        possible[:, -1] = deaths[:, -1] > 0
        causes = (*self.causes, UNDETERMINED) if deaths[:, -1].any() else self.causes
        shown = slice(len(causes))
        return Tally(
            causes, deaths[:, shown], draws[..., shown], read, possible[:, shown], diagnostics
        )

    def _columns_of(self, part: Part) -> Ints:
        return np.array([self.causes.index(cause) for cause in part.causes])


def read_population(
    model: Model,
    chunks: Iterable[Records],
    estimator: Estimator = ESTIMATORS[DEFAULT],
    sample: Records | None = None,
    compute: Compute = SERIAL,
) -> Population:
    """Score the deaths chunk by chunk, keep a little of each, and fit the estimator.

    Args:
        model: If it is `on_population`, the deaths must come as one chunk.
        chunks: The deaths, without repeats. Any with a status, such as `rejected`, count nowhere.
        estimator: For the sub-models that have no fractions of their own.
        sample: A random sample of the same population, with causes spelt as the model's.
        compute: Where the chunks are scored. A published method's stay in this process.
    """
    if any(submodel.estimator for submodel in model.submodels.values()):
        compute = SERIAL  # each part would come back with a copy of the sub-model
    reader, place = _PopulationBuilder(model), place_of_scoring(model.learners)
    scored = run_tasks(partial(score_chunk, model), chunks, compute, few=_FEW_CHUNKS, place=place)
    with closing(scored):
        for chunk in scored:
            reader.add(chunk)
    records = Records.concat(reader.records) if reader.records else Records.of(0)
    corrected = {
        module: CorrectedPart(np.concatenate(reader.rows[module]), collector.joined(), estimator)
        for module, collector in reader.evidence.items()
    }
    if sample and corrected:
        calibrate_parts(model, corrected, sample, records.ids, np.concatenate(reader.stories))
    published = {module: PublishedPart.joined(parts) for module, parts in reader.published.items()}
    parts: dict[str, Part] = {**corrected, **published}
    return Population(
        model,
        records,
        np.concatenate([strings(0), *reader.statuses]),
        np.concatenate([strings(0), *reader.first_causes]),
        reader.left_out,
        {module: parts[module] for module in model.submodels if module in parts},
        estimator if corrected else None,
    )


class _PopulationBuilder:
    """Keeps what `read_population` needs of each chunk."""

    def __init__(self, model: Model) -> None:
        self.model, self.size = model, 0
        self.left_out: Counter[str] = Counter()
        self.records: list[Records] = []
        self.stories: list[Ints] = []  # hashes of the narratives
        self.statuses: list[Strings] = []
        self.first_causes: list[Strings] = []
        self.rows: dict[str, list[Ints]] = defaultdict(list)
        self.evidence: dict[str, EvidenceCollector] = defaultdict(EvidenceCollector)
        self.published: dict[str, list[PublishedPart]] = defaultdict(list)

    def add(self, chunk: ScoredChunk) -> None:
        self.left_out += chunk.left_out
        if not len(chunk.records):
            return
        for module, part in chunk.published.items():
            self.published[module].append(replace(part, rows=self.size + part.rows))
        for module, (rows, evidence) in chunk.evidence.items():
            self.rows[module].append(self.size + rows)
            self.evidence[module].add(Evidence(self.model.submodels[module], **evidence))
        self.statuses.append(chunk.statuses)
        self.first_causes.append(chunk.first_causes)
        self.stories.append(chunk.stories)
        self.records.append(chunk.records)
        self.size += len(chunk.records)
