from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from narrative.web.review import workflow
from narrative.web.review.export import final_causes, history
from narrative.web.review.workflow import Choice, decide, reveal, take_next
from tests.web.review.studies import code, join


def final(store, *columns):
    return final_causes(store)[list(columns)].to_numpy().tolist()


def test_single_coding_gives_each_death_to_one_reviewer(study):
    store = study(size=3, coders=1)
    ann, bob = join(store, "A", "B")
    assert [take_next(store, person) for person in (ann, bob, ann)] == [1, 2, 1]
    assert code(store, ann, "Stroke", "Undetermined") == [1, 3]
    assert take_next(store, ann) is None
    assert final(store, "id", "cause") == [["VA-001", "Stroke"], ["VA-003", "Undetermined"]]


def test_a_disagreement_goes_first_to_a_third_who_decides(study):
    store = study(size=4)
    ann, bob, cat = join(store, "A", "B", "C")
    assert code(store, ann, "Stroke", "Stroke", "Stroke") == [1, 2, 3]
    assert code(store, bob, "Stroke", "Drowning") == [1, 2]
    assert final(store, "id", "cause") == [["VA-001", "Stroke"]]
    assert take_next(store, ann) == 4
    assert code(store, cat, "Pneumonia") == [2]
    assert final(store, "cause") == [["Stroke"], ["Pneumonia"]]


def test_a_correction_keeps_the_earlier_decision_and_can_reopen_a_death(study):
    store = study(size=2)
    ann, bob, cat = join(store, "A", "B", "C")
    for person in (ann, bob):
        code(store, person, "Stroke", "Stroke")
    assert take_next(store, cat) is None
    decide(store, ann, 2, Choice("Drowning", "misread"), seen=1)
    assert final(store, "id") == [["VA-001"]]
    assert take_next(store, cat) == 2
    kept = history(store).query("id == 'VA-002' and reviewer == 'A'")
    assert kept[["revision", "cause"]].to_numpy().tolist() == [[1, "Stroke"], [2, "Drowning"]]
    assert kept["time"].str.fullmatch(r"20\d\d-.*Z").all()


def test_a_lapsed_hold_frees_the_death_and_loses_no_decision(study, monkeypatch):
    store = study(coders=1)
    ann, bob = join(store, "A", "B")
    monkeypatch.setattr(workflow, "HOLD", timedelta(seconds=-1))
    assert take_next(store, ann) == 1
    assert code(store, bob, "Drowning") == [1]
    decide(store, ann, 1, Choice("Stroke"), seen=0)
    assert final(store, "cause") == [["Drowning"]]
    assert history(store)["cause"].tolist() == ["Drowning", "Stroke"]


def test_a_repeat_adds_nothing_and_an_old_page_overwrites_nothing(study):
    store = study()
    (ann,) = join(store, "A")
    code(store, ann, "Stroke")
    decide(store, ann, 1, Choice("Stroke"), seen=0)
    with pytest.raises(workflow.Stale):
        decide(store, ann, 1, Choice("Drowning"), seen=0)
    assert history(store)["cause"].tolist() == ["Stroke"]


def test_only_a_cause_chosen_before_seeing_the_model_is_blind(study):
    store = study(coders=1, blind=True)
    (ann,) = join(store, "A")
    take_next(store, ann)
    with pytest.raises(workflow.InvalidField):
        reveal(store, ann, 1)
    code(store, ann, "Drowning")
    decide(store, ann, 1, Choice("Pneumonia"), seen=1)
    reveal(store, ann, 1)
    decide(store, ann, 1, Choice("Pneumonia", rating=4), seen=2)
    assert final(store, "cause", "blind") == [["Pneumonia", "yes"]]
    decide(store, ann, 1, Choice("Stroke", rating=4), seen=3)
    assert final(store, "cause", "blind") == [["Stroke", "no"]]
    assert history(store)["blind"].tolist() == ["yes", "yes", "yes", "no"]


def test_the_random_sample_is_always_blind_and_the_model_cannot_change_it(study):
    store = study(coders=1, blind=False, sampled=[1])
    (ann,) = join(store, "A")
    code(store, ann, "Drowning", "Drowning")
    reveal(store, ann, 1)
    decide(store, ann, 1, Choice("Stroke"), seen=1)
    decide(store, ann, 1, Choice("Stroke", "I agree with the model"), seen=2)
    assert final(store, "cause", "random_sample", "blind") == [
        ["Drowning", "yes", "yes"],
        ["Drowning", "no", "no"],
    ]


def test_a_partly_settled_sample_does_not_favour_the_deaths_that_were_easy(study):
    store = study(size=4, sampled=[1, 2, 3, 4])
    ann, bob, cat = join(store, "A", "B", "C")
    code(store, ann, "Stroke", "Stroke", "Stroke")
    code(store, bob, "Stroke", "Drowning", "Stroke")
    assert final(store, "id", "random_sample") == [["VA-001", "yes"], ["VA-003", "no"]]
    code(store, cat, "Drowning")
    assert final(store, "random_sample", "blind") == [["yes", "yes"]] * 3


def test_twenty_reviewers_who_all_click_twice_lose_and_duplicate_nothing(study):
    store = study(size=20)
    reviewers = join(store, *(f"R{number}" for number in range(20)))

    def work(person):
        confirmed = []
        while number := take_next(store, person):
            with ThreadPoolExecutor(2) as clicks:
                arguments = (store, person, number, Choice("Stroke"), 0)
                for click in [clicks.submit(decide, *arguments) for _ in range(2)]:
                    click.result()
            confirmed.append([f"VA-{number:03}", person.name])
        return confirmed

    with ThreadPoolExecutor(20) as pool:
        confirmed = [pair for pairs in pool.map(work, reviewers) for pair in pairs]
    kept = history(store)
    assert sorted(kept[["id", "reviewer"]].to_numpy().tolist()) == sorted(confirmed)
    assert kept["id"].value_counts().tolist() == [2] * 20
