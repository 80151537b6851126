import pytest

from narrative.causes.lists import cause_list
from narrative.validation.classes import OUTSIDE, CauseClasses, list_of_labels


def classes_of(labels, *models, module="adult"):
    causes = {name: cause_list(name).of_module(module).causes for name in models}
    return CauseClasses.between(labels, list_of_labels(set(labels)), causes, module)


@pytest.mark.parametrize(
    ("labels", "name"),
    [
        (["TB", "AIDS", "Stroke", "Witchcraft"], "phmrc"),
        (["Pulmonary tuberculosis", "Male reproductive neoplasms", "Stroke"], "who"),
        (["Cancer", "Malaria", "Stroke"], None),
        (["B54", "I64"], None),
    ],
)
def test_the_labels_list_is_recognised(labels, name):
    source = list_of_labels(labels)
    assert (source and source.name) == name


def test_a_residual_label_does_not_swallow_causes_that_the_sample_happens_to_lack():
    classes = classes_of(["Other Infectious Diseases", "AIDS"], "who").of_cause["who"]
    assert classes["Pulmonary tuberculosis"] == "TB"
    assert classes["Tetanus"] == "Other Infectious Diseases"


def test_the_coarsest_list_decides_what_is_pooled():
    labels = ["Stomach Cancer", "Colorectal Cancer", "Maternal"]
    alone, beside = classes_of(labels, "phmrc"), classes_of(labels, "phmrc", "who")
    assert not alone.table()["pooled"].any()
    assert beside.of_label["Stomach Cancer"] == beside.of_label["Colorectal Cancer"]
    assert beside.of_cause["who"]["Obstetric haemorrhage"] == "Maternal"


def test_codes_are_pooled_under_the_model_s_names():
    classes = classes_of(["B50.9", "B54", "VAs-01.05", "I64"], "who")
    assert classes.names == ["Malaria", "Stroke", OUTSIDE]
    assert classes.of_labels(["I64", "B54"]).tolist() == [1, 0]
    assert classes.unmatched() == {}


def test_a_label_that_matches_nothing_is_named_with_the_models_that_lack_it():
    classes = classes_of(["Witchcraft", "Malaria", "Neonatal sepsis"], "who", module="neonate")
    assert classes.unmatched()["Witchcraft"] == ["who"]
    assert "Neonatal sepsis" not in classes.unmatched()
