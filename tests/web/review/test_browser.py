"""A whole study in Chromium, from the data to a retrained model."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from narrative.model.loading import load
from narrative.web.review import people
from narrative.web.review.export import history
from narrative.web.review.store import Store
from narrative.web.review.workflow import take_next
from tests.synthetic import TINY, make_table
from tests.web.review.studies import code

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)


def press(page, *keys):
    """Press keys, the last of which loads another page."""
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)


def start(page):
    expect(page.get_by_role("link", name="Start coding")).to_be_focused()
    press(page, "Enter")


def test_two_reviewers_disagree_a_third_decides_and_the_export_retrains_a_model(
    cli, model_folder, serve, visit, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    table = make_table(16, seed=3)
    table.drop(columns="cause").to_csv("deaths.csv", index=False)
    truth = table.set_index("id")["cause"]
    options = ["--blind", "--sample=10", "--workers=1", *(f"--reviewer={name}" for name in "ABC")]
    status, printed = cli("review", "create", "deaths.csv", "--model", model_folder, *options)
    assert status == 0, printed
    tokens = dict(re.findall(r"(\w+)\t\S+/enter/(\S+)", printed))
    _, url = serve(tmp_path / "review.db")

    # The first reviewer uses the keyboard alone, and finds the cause by its ICD-10 code.
    ann = visit(people.link(url, tokens["A"]))
    start(ann)
    disputed = ann.locator("h1 bdi").inner_text()
    assert ann.locator("mark").count() == 0
    press(ann, *"w74", "Enter", "Tab", *"Wet", "Tab", "Enter")
    expect(ann.get_by_role("status")).to_contain_text("Drowning")
    expect(ann.locator("mark").first).to_be_visible()
    press(ann, "4", "Control+Enter")
    expect(ann.locator("h1")).not_to_contain_text(disputed)

    # The second taps, twice over.
    bob = visit(
        people.link(url, tokens["B"]), has_touch=True, viewport={"width": 768, "height": 1024}
    )
    bob.get_by_role("link", name="Start coding").tap()
    expect(bob.locator("h1")).to_contain_text(disputed)
    bob.get_by_text("Stroke", exact=True).tap()
    bob.get_by_role("button", name="Save and go to the next").dblclick()
    expect(bob.get_by_role("status")).to_contain_text("Stroke")

    cat = visit(people.link(url, tokens["C"]))
    start(cat)
    expect(cat.locator("h1")).to_contain_text(disputed)
    press(cat, "/", *"pneu", "Enter", "Enter")

    with Store.open("review.db") as store:
        decisions = history(store)[["reviewer", "cause", "comment"]].to_numpy().tolist()
        for name in "AB":
            person = people.identify(store, tokens[name])
            while number := take_next(store, person):
                code(store, person, truth.iloc[number - 1])
    assert decisions == [
        ["A", "Drowning", "Wet"],
        ["A", "Drowning", "Wet"],  # now with its rating
        ["B", "Stroke", ""],
        ["C", "Pneumonia", ""],
    ]
    figures = visit(people.link(url, tokens["Coordinator"])).locator("main")
    for expected in ("16 of 16", "94%", "4.00"):
        expect(figures).to_contain_text(expected)

    assert cli("review", "export", "--out=causes.csv")[0] == 0
    exported = pd.read_csv("causes.csv", index_col="id")
    assert exported["cause"].to_dict() == truth.to_dict() | {disputed: "Pneumonia"}
    assert (exported["blind"] == "yes").all() and (exported["random_sample"] == "yes").sum() == 10
    (tmp_path / "tiny.yaml").write_text(TINY.model_dump_json())
    status, printed = cli("train", "causes.csv", "--out=new", "--config=tiny.yaml", "--workers=1")
    assert status == 0, printed
    (learned,) = load("new").describe()["modules"].values()
    assert learned["deaths"] == exported["cause"].value_counts().to_dict()
    status, printed = cli("csmf", "deaths.csv", "--model=new", "--labelled=causes.csv", "--out=f")
    assert status == 0, printed
