import numpy as np
import pytest

from narrative.causes.lists import cause_list
from narrative.features.inputs import Inputs, encode_profile
from narrative.features.maps import vocabulary
from narrative.learners.knowledge.builtin import findings_read
from narrative.learners.knowledge.conditions import Conditions
from narrative.learners.knowledge.estimator import Knowledge, Weights
from narrative.learners.knowledge.profiles import Profile, read_profiles
from narrative.learners.knowledge.reasons import reasons
from narrative.text.sequences import Sequences

NAN = np.nan
FINDINGS = ("fever", "cough", "malaria_test_positive")
WORDS = ("<padding>", "rash", "cough for 3 weeks or more")


def deaths(findings, tokens=None, ages=None, sexes=None):
    size = len(findings)
    ages = np.array(ages or [NAN] * size)
    return Inputs.of(
        size,
        findings=np.array(findings, dtype=np.float32),
        tokens=Sequences.of(tokens or [[]] * size),
        ages=ages,
        profile=encode_profile(np.array(sexes or [""] * size), ages),
    )


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("fever", [1, 0, 0]),
        ("no fever", [0, 1, 0]),
        ("without fever", [0, 1, 1]),
        ("cough and (fever or under 12)", [1, 1, 0]),
        ("over 12 or female", [1, 0, 1]),
        ("'rash' or 'cough for 3 weeks or more'", [0, 1, 1]),
        ("cough and without 'cough for 3 weeks or more'", [1, 1, 0]),
        ("unasked or no unasked or 'unheard'", [0, 0, 0]),
    ],
)
def test_conditions(condition, expected):
    findings = [[1, 1, NAN], [0, 1, NAN], [NAN, 1, NAN]]
    inputs = deaths(findings, [[], [1], [2]], [12, 3, NAN], ["male", "male", "female"])
    met = Conditions(["cough", condition], FINDINGS, WORDS).met(inputs)
    assert met[:, 1].tolist() == expected


def test_every_who_cause_has_a_profile_of_real_findings():
    assert set(read_profiles()) == {cause.who_code for cause in cause_list("who")}
    explained = {name for t in read_profiles().values() for name in t.get("explains", "").split()}
    assert explained.union(findings_read()) <= set(vocabulary())


@pytest.fixture
def small():
    """Two trained causes: one pools the first two WHO causes, and the other is the third."""
    profiles = [
        Profile({"fever": np.log(6)}, share=1),
        Profile({"cough": 30}, share=3),
        Profile({}, untaught={"malaria_test_positive": np.log(5)}),
    ]
    reader = {"rarity": np.zeros(3), "weights": np.zeros((3, 3)), "bias": np.zeros(3)}
    weights = Weights(split=1, floor=0.01, most=0.8, textbook=20, softness=0.5)
    return Knowledge(profiles, [[0, 1], [2]], {"fever": 25}, reader, FINDINGS, WORDS, weights)


def run(knowledge, findings, possible=(True, True, True)):
    inputs, trained = deaths([findings]), np.array([[0.8, 0.2]])
    evidence = knowledge.evidence(inputs, np.array([possible]))
    steps = knowledge.steps(trained, evidence)
    found = dict(reasons(knowledge, inputs, trained, evidence, steps))
    return steps.probabilities[0], found.get(0)


def test_a_pool_is_split_by_shares_and_signs(small):
    assert run(small, [NAN, NAN, NAN])[0] == pytest.approx([0.2, 0.6, 0.2])
    probabilities, reason = run(small, [1, 0, 0])
    assert probabilities == pytest.approx([0.8 * 6 / 9, 0.8 * 3 / 9, 0.2])
    assert (reason.step, reason.cause, reason.evidence) == ("split", 0, ("Fever",))


def test_an_impossible_cause_leaves_its_share_to_its_pool(small):
    assert run(small, [0, 1, 0], (True, False, True))[0] == pytest.approx([0.8, 0, 0.2])


def test_untaught_evidence_moves_probability_across_pools(small):
    probabilities, reason = run(small, [0, 0, 1])
    assert probabilities == pytest.approx(np.array([0.2, 0.6, 0.2 * 5 + 0.01 * 4]) / 1.84)
    sentence = reason.sentence(["A", "B", "Malaria"], ["Pool", "Malaria"])
    assert "80% to Pool. Clinical knowledge chose Malaria, on evidence that training" in sentence


def test_only_a_clean_textbook_case_gives_the_knowledge_a_vote(small):
    assert run(small, [0, 1, 0])[0][2] == pytest.approx(0.2 * (1 - 0.8), abs=1e-6)
    assert run(small, [1, 1, 0])[0][2] == pytest.approx(0.2)
