from collections import Counter

import pytest

from narrative.causes.lists import cause_list
from narrative.records.records import MODULES
from narrative.web.review.additions import BadCause, add_cause, added_causes
from narrative.web.review.deceased import Deceased
from narrative.web.review.offer import Source, causes_offered
from narrative.web.review.schema import Study

WHO = cause_list("who")


@pytest.fixture
def place(tmp_path):
    return tmp_path / "study.db"


def offer(list_name, module):
    known = cause_list(list_name)
    causes = {key: {c.name: c.icd10 for c in known.of_module(key)} for key in ("", *MODULES)}
    return causes_offered(Study(causes=causes, who_list=True), {}, module, [module])


def from_who(offered):
    return [name for name, entry in offered.items() if entry.source is Source.WHO]


def deceased(age="", module="", sex=""):
    return Deceased.of({"age": age, "module": module, "sex": sex})


@pytest.mark.parametrize("module", MODULES)
def test_a_model_on_whos_list_offers_just_that(module):
    assert sorted(offer("who", module)) == sorted(WHO.of_module(module).names)


@pytest.mark.parametrize("module", MODULES)
@pytest.mark.parametrize("list_name", ["phmrc", "interva4", "interva5"])
def test_every_who_cause_is_found_by_its_name_after_the_models_own(list_name, module):
    offered = offer(list_name, module)
    findable = {name for entry in offered.values() for name in entry.synonyms}
    assert set(WHO.of_module(module).names) <= findable
    models = cause_list(list_name).of_module(module).names
    assert list(offered)[: len(models)] == sorted(models, key=str.casefold)


@pytest.mark.parametrize("list_name", ["phmrc", "interva4", "interva5"])
def test_only_a_cancer_of_one_organ_stands_beside_its_who_cause(list_name):
    codes = Counter(entry.cause.who_code for entry in offer(list_name, "adult").values())
    repeated = {code for code, count in codes.items() if code and count > 1}
    assert all(code.startswith("VAs-02") for code in repeated)


def test_phmrcs_names_stand_for_whos_at_every_age():
    adult, child, neonate = (offer("phmrc", module) for module in MODULES)
    expected = {"Meningitis and encephalitis", "Sickle cell with crisis", "Digestive neoplasms"}
    assert expected | {"Obstetric haemorrhage"} <= set(from_who(adult))
    assert not {"Pulmonary tuberculosis", "Assault", "Breast neoplasms"} & {*adult, *child}
    assert "TB" in from_who(child) and "Homicide" in from_who(neonate)
    assert "Pneumonia" in neonate and "Neonatal pneumonia" not in neonate
    assert "Birth asphyxia" not in adult and "Obstetric haemorrhage" not in child


def test_a_users_own_names_replace_whos_only_where_they_mean_the_same():
    names = dict.fromkeys(["heart attack", "HIV", "Cholera", "Witchcraft", "01.05 Malaria"], "")
    offered = causes_offered(Study(causes={"": names}, who_list=True), {}, "", ["adult"])
    absent = set(WHO.of_module("adult").names) - set(offered)
    assert absent == {"Acute cardiac disease", "HIV/AIDS related death", "Malaria"}
    assert "I20-I26" in offered["heart attack"].ranges
    assert "Cholera" not in offered["Diarrheal diseases"].synonyms


@pytest.mark.parametrize(
    ("record", "modules"),
    [
        ({"age": "12"}, ("adult",)),
        ({"age": "0.08"}, ("child",)),
        ({"age": "0"}, ("neonate",)),
        ({"age": "under 1"}, ("child", "neonate")),
        ({"age": "11", "module": "adult"}, ("adult",)),
        ({}, MODULES),
    ],
)
def test_the_list_follows_the_age(record, modules):
    assert deceased(**record).modules == modules


@pytest.mark.parametrize(
    ("record", "cause", "objection"),
    [
        ({"sex": "male"}, "Ruptured uterus", "male"),
        ({"sex": "female", "age": "80"}, "Ruptured uterus", "too old"),
        ({"sex": "female", "age": "30"}, "Ruptured uterus", ""),
        ({"sex": "female"}, "Male reproductive neoplasms", "female"),
        ({"age": "under 1"}, "Intentional self-harm", "too young"),
        ({"module": "neonate"}, "Intentional self-harm", "too young"),
        ({"module": "child"}, "Intentional self-harm", ""),
        ({"age": "0.05"}, "Fresh stillbirth", "too old"),
        ({"age": "under 1"}, "Fresh stillbirth", ""),
        ({}, "Ruptured uterus", ""),
    ],
)
def test_only_what_is_known_of_age_and_sex_rules_a_cause_out(record, cause, objection):
    found = deceased(**record).objection_to(WHO[cause])
    assert found.removeprefix("the deceased was ") == objection


def test_an_added_cause_keeps_the_name_that_other_ages_know_it_by(study):
    store = study()
    assert add_cause(store, "birth defects") == "Congenital malformation"
    assert add_cause(store, " Typhoid  fever ") == "Typhoid fever"
    with store.reading() as session:
        offered = causes_offered(store.study, added_causes(session), "", ["adult"])
    added = [name for name, entry in offered.items() if entry.source is Source.ADDED]
    assert added == ["Congenital malformation", "Typhoid fever"]
    assert offered["Typhoid fever"].icd10 == "A01.0"
    with pytest.raises(BadCause, match="'Typhoid fever'"):
        add_cause(store, "Enteric fever")


@pytest.mark.parametrize(
    ("name", "icd10"),
    [("", ""), ("x" * 101, ""), ("undetermined", ""), ("CVA", ""), ("RTA", ""), ("Gout", "gout")],
)
def test_a_bad_or_repeated_cause_is_not_added(study, name, icd10):
    store = study()
    with pytest.raises(BadCause, match="Nothing was added"):
        add_cause(store, name, icd10)
    with store.reading() as session:
        assert added_causes(session) == {}
