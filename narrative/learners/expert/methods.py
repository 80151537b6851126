"""InterVA-4, InterVA-5 and InSilicoVA on the expert probbases."""

from pathlib import Path

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.base import Task
from narrative.learners.contracts import CODED
from narrative.learners.expert.checks import MISSING, check_answers, screen
from narrative.learners.expert.grades import IMPOSSIBLE, INEVITABLE, VALUES
from narrative.learners.expert.insilicova import CheckedDeaths, InSilicoVA
from narrative.learners.expert.interva import THRESHOLD, InterVA, posterior, reaches
from narrative.learners.expert.labels import CIRCUMSTANCES, PREGNANCY
from narrative.learners.expert.probbase import FORMAT_4, FORMAT_5, Probbase, ProbbaseFormat
from narrative.learners.expert.results import interva5_columns
from narrative.learners.expert.table import ProbbaseMethod
from narrative.learners.expert.ties import replay
from narrative.learners.settings import Settings
from narrative.runtime.arrays import Arrays, Flags, Floats, Ints, Strings

PREVALENCES = {"h": 0.05, "l": 0.005, "v": 0.00001}
NOT_APPLICABLE, UNCLEAR = "n/a", "indeterminate"
# The probbase's codes for causes, or how they begin.
_MATERNAL, _PREMATURITY, _BIRTH_ASPHYXIA, _EXTERNAL = "b_09", "b_1001", "b_1002", "b_12"


class Expert(ProbbaseMethod):
    """A learner whose table comes from a probbase file."""

    format: ProbbaseFormat

    def __init__(self, probbase: Probbase, settings: Settings, folder: Path) -> None:
        task = Task(probbase.causes, settings, probbase.indicators)
        super().__init__(task, {"table": VALUES[probbase.steps], "steps": probbase.steps.copy()})
        self.probbase, self.questions = probbase, probbase.questions
        self.folder = folder  # where the probbase lies; mapping tables are looked for there first

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        """An expert probbase learns nothing."""

    def screen(self, inputs: Inputs) -> Strings:
        return screen(inputs.items, self.format.ages, self.format.sexes, self.format.symptoms)


class ExpertInterVA(Expert, InterVA):
    def set_prevalence(self, hiv: str, malaria: str) -> None:
        self.prevalence = malaria, hiv
        columns = [self.probbase.codes.index(code) for code in self.format.hiv_malaria_sickle]
        sickle = "h" if malaria == "h" else "v"
        self.state["table"][0, columns] = [PREVALENCES[level] for level in (hiv, malaria, sickle)]

    def weigh(self, table: Floats, evidence: Flags) -> Floats:
        probabilities = posterior(table, evidence)
        first = probabilities.max(axis=1)
        tied = (probabilities == first[:, None]).sum(axis=1) > 1
        for death in np.flatnonzero(tied & reaches(first, THRESHOLD)):
            rows = table[1:][evidence[death]]
            probabilities[death] = replay(table[0], rows, once_more=self.format is FORMAT_4)
        return probabilities


def _likeliest(
    name: str, probabilities: Floats, labels: dict[str, str], least: float, otherwise: str
) -> Arrays:
    best = probabilities.max(axis=1)
    clear = reaches(best, least)
    chosen = np.array(list(labels.values()), dtype=object)[probabilities.argmax(axis=1)]
    return {name: np.where(clear, chosen, otherwise), f"{name}_prob": np.where(clear, best, np.nan)}


def _only_where(details: Arrays, applies: Flags, otherwise: str) -> Arrays:
    return {
        name: np.where(applies, column, otherwise if column.dtype == object else np.nan)
        for name, column in details.items()
    }


class InterVA4(ExpertInterVA):
    title, format = "InterVA-4", FORMAT_4

    def read(self, inputs: Inputs) -> tuple[Flags, Strings, Arrays]:
        evidence = check_answers(inputs.items, self.probbase.rules) == 1
        female, adult, child = evidence[:, self.probbase.positions("female", "adult", "child")].T
        states = posterior(self.state["table"][:, len(self.task.causes) :], evidence)
        details = _likeliest("pregnancy", states, PREGNANCY, 0.1, UNCLEAR)
        details["maternal_prob"] = np.where(states.any(axis=1), states[:, 1:].sum(axis=1), np.nan)
        details = _only_where(details, female & (adult | child), NOT_APPLICABLE)
        statuses = self.screen(inputs)
        return evidence, statuses, _only_where(details, statuses == CODED, "")


class InterVA5(ExpertInterVA):
    title, format = "InterVA-5", FORMAT_5
    result_file = staticmethod(interva5_columns)
    names_at_threshold = True

    def read(self, inputs: Inputs) -> tuple[Flags, Strings, Arrays]:
        answers = check_answers(inputs.items, self.probbase.rules)
        evidence = answers == self.probbase.substantive
        known = answers[:, self.probbase.positions("i019b", "i022l", "i022m", "i022n")] != MISSING
        others = self.state["table"][:, len(self.task.causes) :]
        states, circumstances = (
            posterior(table, evidence) for table in np.hsplit(others, [len(PREGNANCY)])
        )
        pregnancy = _likeliest("pregnancy", states, PREGNANCY, 0.1, UNCLEAR)
        female, of_childbearing_age = known[:, 0], known[:, 1:].any(axis=1)
        details = _only_where(pregnancy, female & of_childbearing_age, NOT_APPLICABLE)
        details |= _likeliest("circumstance", circumstances, CIRCUMSTANCES, 0.5, "Multiple")
        statuses = self.screen(inputs)
        return evidence, statuses, _only_where(details, statuses == CODED, "")


class ExpertInSilicoVA(Expert, InSilicoVA):
    title, format = "InSilicoVA", FORMAT_5

    def read(self, inputs: Inputs) -> CheckedDeaths:
        probbase = self.probbase
        checked = check_answers(inputs.items, probbase.rules, either_answer=True)
        answers = np.where((probbase.substantive == 0) & (checked != MISSING), 1 - checked, checked)

        # A death with any sign of injury gets an external cause, by InterVA's product.
        first, last = probbase.positions("i077o", "i100o")
        injuries = np.isin(np.arange(len(probbase.rules)), range(first, last + 1))
        external = np.char.startswith(probbase.codes, _EXTERNAL)
        signs = answers[:, injuries] == 1
        injured = signs.any(axis=1, keepdims=True)
        table = self.state["table"][np.append(True, injuries), : len(external)]
        settled = np.where(injured, posterior(np.where(external, table, 0), signs), 0)

        allowed = ~self._impossible(checked) & ~external & ~injured
        return CheckedDeaths(
            self.screen(inputs), answers[:, ~injuries], ~injuries, ~external, allowed, settled
        )

    def _impossible(self, checked: Ints) -> Flags:
        """The causes that each death's sex, age, pregnancy and birth rule out."""
        probbase, codes = self.probbase, np.array(self.probbase.codes)
        bands = (f"i022{band}" for band in "abcdefghijklmn")
        rows = np.array(probbase.positions("i019a", "i019b", *bands, "i114o"))
        steps, answers = self.state["steps"][rows + 1, : len(codes)], checked[:, rows]
        not_pregnant, full_term = checked[:, probbase.positions("i310o", "i367a")].T[:, :, None]
        impossible = (answers == 1) @ (steps == IMPOSSIBLE)
        impossible |= (answers == 0) @ (steps == INEVITABLE)
        impossible |= (not_pregnant == 1) & np.char.startswith(codes, _MATERNAL)
        impossible |= (full_term == 1) & (codes == _PREMATURITY)
        impossible |= (full_term == 0) & (codes == _BIRTH_ASPHYXIA)
        return impossible
