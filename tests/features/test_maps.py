"""The vocabulary and its maps: sound in themselves, and true to the official forms."""

import ast
import re
from graphlib import TopologicalSorter

import numpy as np
import pandas as pd
import pytest

from narrative.features import rules
from narrative.features.findings import reported_by, sources
from narrative.features.maps import MAP_FILES, map_rows, rules_for, vocabulary
from narrative.features.scope import SEX_AND_AGE
from narrative.records.forms.questionnaire import PHMRC_ODK, WHO_VERSIONS, questionnaire
from narrative.records.questions import questions
from narrative.records.records import MODULES

OFFICIAL = [
    ("who2016-v141", "who2016_v141"),
    ("who2016-v151", "who2016_v15"),
    ("who2016-v151", "who2016_v151"),
    ("who2016-v152", "who2016_v152"),
    ("who2016-v153", "who2016_v153"),
    ("who2022", "who2022_v11"),
]


class Uses:
    """A scope that notes the columns which a layout's rules read, and how they read them."""

    size = 0

    def __init__(self, layout):
        self.answers, self.quantities, self.choices = set(), set(), {}
        for module in MODULES:
            self.named = rules_for(layout, module)
            for finding in reported_by(layout, module):
                if self.named[finding].names == (finding,):
                    self.answers.add(finding)
                else:
                    self.truth(finding)

    def truth(self, name):
        if name in self.named and self.named[name].names != (name,):
            return rules.truth(self.named[name].tree, self)
        self.answers.add(name)
        return np.zeros(0, np.int8)

    def amount(self, name):
        if name in self.named:
            return rules.amount(self.named[name].tree, self)
        self.quantities.add(name)
        return np.zeros(0)

    def chosen(self, name, codes):
        self.choices.setdefault(name, set()).update(codes)
        return np.zeros(0, np.int8)

    @property
    def columns(self):
        return {*self.answers, *self.quantities, *self.choices} - SEX_AND_AGE


def test_names_and_wordings_are_readable_and_unique():
    rows = list(map_rows("vocabulary"))
    assert len({row["finding"] for row in rows}) == len(rows)
    assert len({row["wording"] for row in rows}) == len(rows)
    assert all(re.fullmatch(r"[a-z][a-z0-9_]+", row["finding"]) for row in rows)


def test_a_durations_name_states_its_threshold():
    days = {"day": 1, "week": 7, "month": 30, "year": 360}  # twelve months count as a year
    durations = {name: re.search(r"_(\d+)_([a-z]+?)s?_or_more$", name) for name in vocabulary()}
    checked = 0
    for name, stated in durations.items():
        rule = vocabulary()[name].rule
        if stated and rule and rule.names[0].endswith("_days"):
            limit = int(stated[1]) * days[stated[2]]
            assert ast.unparse(rule.tree) == f"{rule.names[0]} >= {limit}"
            checked += 1
    assert checked > 40


def test_every_finding_is_reported_by_some_form_and_needs_only_findings():
    assert set().union(*(reported_by(layout, "") for layout in MAP_FILES)) == set(vocabulary())
    needs = {name for entry in vocabulary().values() if entry.needs for name in entry.needs.names}
    assert needs - set(vocabulary()) == {"female"}


@pytest.mark.parametrize("name", sorted({name for names in MAP_FILES.values() for name in names}))
def test_a_map_has_no_repeated_or_misspelt_name(name):
    rows = list(map_rows(name))
    keys = [(row["name"], module) for row in rows for module in row["modules"]]
    assert len(set(keys)) == len(keys)
    assert {module for _, module in keys} <= set("acn")
    read = {
        read
        for layout, names in MAP_FILES.items()
        for module in MODULES
        if name in names
        for rule in rules_for(layout, module).values()
        for read in rule.names
    }
    assert {row["name"] for row in rows} - read - set(vocabulary()) == set()


@pytest.mark.parametrize("module", MODULES)
@pytest.mark.parametrize("layout", MAP_FILES)
def test_no_finding_rests_on_itself(layout, module):
    graph = {name: set(rule.names) - {name} for name, rule in rules_for(layout, module).items()}
    for name in reported_by(layout, module):
        if needs := vocabulary()[name].needs:
            graph[name].update(needs.names)
    assert set(TopologicalSorter(graph).static_order()) >= reported_by(layout, module)


@pytest.mark.parametrize("layout", MAP_FILES)
def test_every_form_reports_the_deciding_facts(layout):
    assert "born_dead" in reported_by(layout, "neonate")
    assert {"injury", "inflicted_by_other"} <= reported_by(layout, "child")
    adult = {"injury", "inflicted_by_other", "self_inflicted", "pregnant_or_recently"}
    assert adult <= reported_by(layout, "adult")


@pytest.mark.parametrize(("layout", "form"), OFFICIAL)
def test_every_who_column_and_code_is_in_the_official_form(shared, layout, form):
    path = shared / "reference" / "forms" / f"{form}.xlsx"
    sheets = pd.read_excel(path, ["survey", "choices"], dtype=str, engine="calamine")
    survey, choices = (sheet.fillna("") for sheet in sheets.values())
    lists = dict(zip(survey.name.str.strip(), survey.type.str.split().str[-1], strict=True))
    codes = choices.name.str.strip().str.lower().groupby(choices.iloc[:, 0]).agg(set)
    uses = Uses(layout)
    for name in uses.answers:
        assert codes[lists[name]] & {"yes", "no"}, name
    for name, wanted in uses.choices.items():
        assert wanted <= codes[lists[name]], name
    numbered = {name[:7] for name, kind in lists.items() if kind in ("integer", "calculate")}
    numbered.add("Id10178")  # 2022 asks for this duration's unit here, and its amount in Id10179
    assert {name[:7] for name in uses.quantities - SEX_AND_AGE} <= numbered


@pytest.mark.parametrize("layout", WHO_VERSIONS)
def test_every_who_column_is_read_as_the_reader_holds_it(layout):
    uses, form = Uses(layout), questionnaire(layout)
    assert {form[name].name for name in uses.columns} == uses.columns
    assert {form[name].kind for name in uses.answers} == {"yes-no"}
    assert {form[name].kind for name in uses.quantities - SEX_AND_AGE} == {"number", "total"}
    assert {form[name].kind for name in uses.choices} == {"choice", "several"}


def test_every_phmrc_column_and_code_is_in_the_release(shared):
    names = ["adult_release_dar.csv", "child_release.csv", "neonate_release.csv"]
    folder = shared / "data" / "phmrc"
    release = pd.concat(pd.read_csv(folder / name, dtype=str) for name in names)
    uses, known = Uses("phmrc-release"), questions("phmrc")
    assert uses.columns <= set(release)
    assert {known[name].kind for name in uses.answers} == {"yes-no"}
    assert {known[name].kind for name in uses.quantities - SEX_AND_AGE} == {"number"}
    for name, wanted in uses.choices.items():
        # A second answer, such as a2_63_2, has the codes of the first.
        first = re.sub(r"(a2_09|a2_63|c4_31)_2", r"\1_1", name)
        assert wanted <= set(release[first].dropna().str.lower().str.rstrip(".")), name
    indicators = pd.read_csv(folder / "adult_indicators.csv", nrows=0)
    adult = {name for name in Uses("phmrc-indicators").columns if name.startswith("a")}
    assert adult <= set(indicators)


@pytest.mark.parametrize("module", MODULES)
def test_every_finding_of_the_odk_form_rests_on_its_questions(module):
    form = questionnaire(PHMRC_ODK)
    for finding, columns in sources(PHMRC_ODK, module).items():
        assert columns, finding
        assert all(form.get(name) for name in columns), finding


@pytest.mark.parametrize(
    ("layout", "table", "misspelt"),
    [
        ("openva2012", "interva4/randomva1.csv", {"sk_les", "skin_les"}),
        ("openva2016", "interva5/randomva5.csv", {"i183o"}),
        ("openva2022", "crossva/who2022_indicators.csv", set()),
    ],
)
def test_every_openva_column_is_in_openvas_table(shared, layout, table, misspelt):
    header = pd.read_csv(shared / "reference" / table, nrows=0).columns.str.lower()
    assert Uses(layout).columns - misspelt <= set(header)
