"""What a physician does on the page of a death, in Chromium, on a laptop and on a phone."""

import socket
from threading import Thread

import pytest
import uvicorn
from playwright.sync_api import expect
from sqlalchemy import select

from narrative.causes.lists import cause_list
from narrative.web.review import people
from narrative.web.review.pages import create_app
from narrative.web.review.schema import Decision
from narrative.web.review.store import Store
from tests.web.review.studies import add_coordinator, fill

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)

LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
HEART = "Acute cardiac disease"
CHEST = "Acute respiratory infection, including pneumonia"
# What is typed, and the first match on WHO's list and on PHMRC's.
SEARCHES = {
    "tuberculosis": ("Pulmonary tuberculosis", "TB"),
    "tb": ("Pulmonary tuberculosis", "TB"),
    "HIV": ("HIV/AIDS related death", "AIDS"),
    "heart attack": (HEART, "Acute Myocardial Infarction"),
    "MI": (HEART, "Acute Myocardial Infarction"),
    "diarrhoea": ("Diarrheal diseases", "Diarrhea/Dysentery"),
    "diarrho": ("Diarrheal diseases", "Diarrhea/Dysentery"),
    "obstetric hemorrhage": ("Obstetric haemorrhage",) * 2,
    "sickle cell disease": ("Sickle cell with crisis",) * 2,
    "mening": ("Meningitis and encephalitis",) * 2,
    "pneumonia": (CHEST, "Pneumonia"),
    "suicide": ("Intentional self-harm", "Suicide"),
    "cancer stomach": ("Digestive neoplasms", "Stomach Cancer"),
    "liver cancer": ("Digestive neoplasms",) * 2,
    "unknown": ("Undetermined",) * 2,
    "J18": (CHEST, "Pneumonia"),
    "j18.9": (CHEST, "Pneumonia"),
    "C16": ("Digestive neoplasms", "Stomach Cancer"),
    "K703": ("Liver cirrhosis", "Cirrhosis"),
    "X10": ("Accidental exposure to smoke, fire and flames", "Fires"),
}


def causes_of(list_name):
    return {cause.name: cause.icd10 for cause in cause_list(list_name).of_module("adult")}


@pytest.fixture(params=[LAPTOP, PHONE], ids=["laptop", "phone"])
def screen(request):
    return request.param


@pytest.fixture
def design():
    return {"causes": causes_of("who")}


@pytest.fixture
def store(tmp_path, design):
    with Store(tmp_path / "study.db") as store:
        yield fill(store, coders=1, **design)


@pytest.fixture
def url(store):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = uvicorn.Config(create_app(store), log_level="warning", ws="none", lifespan="off")
        server = uvicorn.Server(config)
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = server.force_exit = True
        thread.join()


@pytest.fixture
def page(store, url, visit, screen):
    """The first death, for which the model says Stroke."""
    page = visit(people.link(url, people.add(store, ["A"])["A"]), **screen)
    follow(page, "Start coding")
    return page


def follow(page, name, role="link"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).click()
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def save(page):
    follow(page, "Save and go to the next", "button")


def choose(page, typed):
    page.locator("#search").fill(typed)
    page.locator("#causes .option:visible").first.click()


def decisions(store):
    with store.reading() as session:
        query = select(Decision.cause, Decision.rating, Decision.comment).order_by(Decision.id)
        return [tuple(row) for row in session.execute(query)]


def expect_entered(page, cause, comment):
    expect(page.locator("#chosen")).to_have_text(f"Chosen: {cause}")
    expect(page.locator("#comment")).to_have_value(comment)


@pytest.mark.parametrize(
    ("design", "column"), [({"causes": causes_of("who")}, 0), ({"causes": causes_of("phmrc")}, 1)]
)
def test_the_search_knows_synonyms_spellings_and_ranges(page, column):
    found = {}
    for typed in SEARCHES:
        page.locator("#search").fill(typed)
        found[typed] = page.locator("#causes .option:visible input").first.get_attribute("value")
    assert found == {typed: causes[column] for typed, causes in SEARCHES.items()}
    page.locator("#search").fill("cide")  # the middle of a word
    expect(page.get_by_text("No cause matches")).to_be_visible()


def test_the_list_is_long_and_the_form_is_within_reach(page, screen):
    if screen is PHONE:
        page.get_by_role("link", name="Choose the cause").tap()
    else:
        expect(page.get_by_role("button", name="Save")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("Accept Stroke")).to_be_in_viewport(ratio=1)
    rows = page.locator("#causes .option")
    expect(rows.nth(9 if screen is LAPTOP else 5)).to_be_in_viewport(ratio=0.9)


def test_typing_a_cause_anywhere_chooses_that_cause_and_saves_nothing(page, store):
    page.keyboard.type("malaria\n")
    expect(page.locator("#chosen")).to_have_text("Chosen: Malaria")
    page.keyboard.type("cancer\n")
    expect(page.get_by_text("Several causes match")).to_be_visible()
    expect(page.locator("#chosen")).to_have_text("Nothing chosen yet")
    for _ in range(2):
        page.keyboard.press("ArrowDown")
    expect(page.locator("#chosen")).to_have_text("Chosen: Digestive neoplasms")
    page.keyboard.type("zzz\n")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    assert decisions(store) == []
    page.keyboard.press("Alt+a")
    page.keyboard.press("5")
    save(page)
    page.keyboard.press("Alt+u")
    with page.expect_navigation():
        page.keyboard.press("Control+Enter")
    assert decisions(store) == [("Stroke", 5, ""), ("Undetermined", None, "")]


def test_a_correction_that_is_only_typed_does_not_save_the_old_cause(page, store):
    choose(page, "stroke")
    page.get_by_text("Poor").click()
    save(page)
    follow(page, "Correct it")
    page.locator("#search").fill("malaria")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose a cause from the list")
    page.get_by_text("Malaria", exact=True).click()
    page.get_by_text("No rating").click()
    save(page)
    assert decisions(store) == [("Stroke", 2, ""), ("Malaria", None, "")]


def test_an_impossible_cause_needs_a_second_yes(page, store):
    choose(page, "eclampsia")
    save(page)
    expect(page.get_by_role("alert")).to_contain_text("the deceased was male")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    save(page)
    assert decisions(store) == []
    page.get_by_text("I do mean").click()
    save(page)
    assert decisions(store) == [("Pregnancy-induced hypertension", None, "")]


def test_unsaved_work_survives_back_a_lost_connection_and_a_renewed_link(page, store, url):
    choose(page, "malaria")
    page.locator("#comment").fill("A long thought")
    follow(page, "My decisions")
    page.go_back()
    expect_entered(page, "Malaria", "A long thought")

    page.route("**/deaths/1", lambda route: route.abort(), times=1)
    with page.expect_event("framenavigated"):
        page.get_by_role("button", name="Save").click()
    page.goto(f"{url}/deaths/1")
    expect_entered(page, "Malaria", "A long thought")

    renewed = people.renew(store, "A")
    save(page)
    expect(page.get_by_role("heading")).to_have_text("Nothing was saved")
    page = page.context.new_page()
    page.goto(people.link(url, renewed))
    follow(page, "Start coding")
    expect_entered(page, "Malaria", "A long thought")
    expect(page.get_by_text("It is not saved yet")).to_be_visible()
    assert decisions(store) == []
    save(page)
    assert decisions(store) == [("Malaria", None, "A long thought")]
    assert page.evaluate("localStorage.length") == 0


def test_back_after_saving_shows_what_was_saved_and_takes_a_correction(page, store):
    choose(page, "malaria")
    save(page)
    page.go_back()
    expect(page.get_by_text("Your earlier decisions")).to_be_visible()
    expect_entered(page, "Malaria", "")
    choose(page, "measles")
    follow(page, "My decisions")
    expect(page.get_by_text("unsaved change")).to_be_visible()
    follow(page, "VA-001")
    save(page)
    assert [cause for cause, *_ in decisions(store)] == ["Malaria", "Measles"]


def test_a_draft_is_its_reviewers_alone_and_goes_when_she_signs_out(page, store, url):
    page.locator("#comment").fill("Private")
    people.revoke(store, "A")  # which frees the death
    page.goto(people.link(url, people.add(store, ["B"])["B"]))
    follow(page, "Start coding")
    expect(page.get_by_role("heading", level=1)).to_contain_text("VA-001")
    expect(page.locator("#comment")).to_have_value("")
    page.goto(people.link(url, people.renew(store, "A")))
    follow(page, "Sign out", "button")
    assert page.evaluate("localStorage.length") == 0


@pytest.mark.parametrize("design", [{"sampled": [1]}])
def test_in_the_random_sample_the_blind_code_is_shown_to_count(page):
    expect(page.get_by_text("CVA <i>probably")).to_be_visible()
    expect(page.get_by_text("Accept")).to_have_count(0)
    choose(page, "malaria")
    follow(page, "Save and see the model", "button")
    page.get_by_text("Accept Stroke").click()
    save(page)
    follow(page, "My decisions")
    expect(page.locator("td strong")).to_have_text("Malaria")
    expect(page.get_by_text("Your later change to Stroke")).to_be_visible()


def test_a_cause_that_the_coordinator_adds_can_be_chosen(page, store, url, visit, screen):
    coordinator = visit(people.link(url, add_coordinator(store)), **screen)
    coordinator.get_by_label("Cause", exact=True).fill("Gout")
    coordinator.get_by_label("ICD-10").fill("M10")
    follow(coordinator, "Add the cause", "button")
    expect(coordinator.get_by_role("listitem")).to_have_text("Gout M10")
    page.reload()
    choose(page, "m10")
    save(page)
    assert decisions(store) == [("Gout", None, "")]


def test_coding_needs_no_scripts(store, url, visit, screen):
    link = people.link(url, people.add(store, ["A"])["A"])
    page = visit(link, java_script_enabled=False, **screen)
    page.get_by_role("link", name="Start coding").click()
    page.get_by_text("Malaria", exact=True).click()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("Malaria")
