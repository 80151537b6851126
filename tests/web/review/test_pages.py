import re

import pytest
from sqlalchemy import event

from narrative.web.review import people
from narrative.web.review.export import final_causes, history
from narrative.web.review.statistics import summarise
from narrative.web.review.store import Store
from tests.web.review.studies import add_coordinator, fill, form, sign_in, submit


@pytest.fixture
def place(tmp_path):
    return tmp_path / "study.db"


def without_token(page):
    return re.sub(r"[0-9a-f]{64}|[-\d: ]+ UTC", "", page.text)


def test_the_link_becomes_a_cookie_and_stops_working_when_revoked(study):
    store = study()
    client, token = sign_in(store), people.add(store, ["A"])["A"]
    assert client.get("/").status_code == client.get("/enter/wrong").status_code == 401
    page = client.get(f"/enter/{token}")
    assert page.url.path == "/" and token not in page.text
    assert re.search("HttpOnly.*SameSite=lax", page.history[0].headers["set-cookie"])
    assert token.encode() not in store.file.read_bytes()
    death = client.get("/next")
    people.revoke(store, "A")
    refused = submit(client, death, cause="Stroke")
    assert refused.status_code == 401 and "Nothing was saved" in refused.text
    assert client.get(f"/enter/{token}").status_code == 401


def test_signing_out_ends_the_visit(study):
    client = sign_in(study(), "A")
    assert client.post("/leave", data=form(client.get("/"))).status_code == 200
    assert client.get("/").status_code == 401


def test_an_open_page_shows_the_evidence_and_keeps_text_as_text(study):
    client = sign_in(study(), "<b>A</b>")
    page = client.get("/next")
    for expected in ("Accept Stroke", "61%", "27%", "12%", "I64", "Was there a fever?", "<mark"):
        assert expected in page.text
    assert not re.search('name="cause"[^>]* checked', page.text)
    submit(client, page, cause="Stroke", comment="</textarea><i>x", rating="5")
    text = client.get("/deaths/1").text + client.get("/").text
    assert "BP&lt;90" in text and "rated Excellent" in text
    assert not re.search("<script>|<b>|<i>", text)


@pytest.mark.parametrize(
    "designs",
    [
        [{"blind": True}, {"blind": True, "sampled": [1]}],
        [{"sampled": [1]}, {"sampled": [1]}],
    ],
)
def test_a_blind_page_is_the_same_whatever_the_model_thinks(tmp_path, designs):
    seen = []
    for design, cause in zip(designs, ["Stroke", "Drowning"], strict=True):
        with Store(tmp_path / cause) as store:
            client = sign_in(fill(store, model_cause=cause, **design), "A")
            page = client.get("/next")
            refused = submit(client, page, then="model")
            assert refused.status_code == 422
            submit(client, page, cause="Pneumonia", then="next")
            seen.append([without_token(sent) for sent in (page, refused, client.get("/deaths/1"))])
            shown = submit(client, client.get("/deaths/1"), cause="Pneumonia", then="model")
            assert f"Accept {cause}" in shown.text and "<mark" in shown.text
            assert len(history(store)) == 1
    assert seen[0] == seen[1]
    assert not re.search("<mark|61%|Accept|Queued|Drawn", "".join(seen[0]))


def test_a_page_is_the_same_whatever_colleagues_chose(study):
    store = study()
    ann, bob, cat = (sign_in(store, name) for name in "ABC")
    first = ann.get("/next")
    before = without_token(first).replace("<bdi>A</bdi>", "")
    submit(ann, first, cause="Drowning", comment="Secret")
    second = bob.get("/next")
    submit(bob, second, cause="Pneumonia")
    third = cat.get("/next")
    assert without_token(second).replace("<bdi>B</bdi>", "") == before
    assert without_token(third).replace("<bdi>C</bdi>", "") == before
    submit(cat, third, cause="Stroke")
    for path in ("/", "/deaths/1", "/?saved=1"):
        assert "Secret" not in cat.get(path).text


def test_one_reviewers_link_cannot_read_or_change_anothers_work(study):
    store = study(coders=1)
    ann, bob = sign_in(store, "A"), sign_in(store, "B")
    page = ann.get("/next")
    submit(ann, page, cause="Drowning")
    bobs = form(bob.get("/next"), cause="Stroke")
    assert bob.get("/deaths/1").status_code == 404
    assert bob.post("/deaths/1", data=bobs).status_code == 404
    assert submit(bob, page, cause="Stroke").status_code == 403
    assert not re.search("Drowning|VA-001|kappa", bob.get("/?saved=1").text)
    assert history(store)[["reviewer", "cause"]].to_numpy().tolist() == [["A", "Drowning"]]


def test_the_coordinator_sees_figures_and_codes_nothing(study):
    store = study()
    coordinator = sign_in(store, token=add_coordinator(store))
    assert "0 of 6" in coordinator.get("/").text
    for name, rating in [("A", "4"), ("B", "5")]:
        client = sign_in(store, name)
        submit(client, client.get("/next"), cause="Stroke", rating=rating)
    page = coordinator.get("/").text
    assert "1 of 6" in page and "4.50" in page and "kappa" in page
    assert coordinator.get("/next").status_code == coordinator.get("/deaths/1").status_code == 403


@pytest.mark.parametrize(
    ("fields", "status", "named"),
    [
        ({"csrf": ""}, 403, "another link"),
        ({"cause": "Gout"}, 422, "Cause:"),
        ({"rating": "6"}, 422, "Rating:"),
        ({"rating": "good"}, 422, "rating:"),
        ({"seen": "x"}, 422, "seen:"),
        ({"seen": "3"}, 409, "saved this death since"),
        ({"then": "x"}, 422, "then:"),
        ({"comment": "x" * 2001}, 422, "Comment:"),
        ({"comment": "a\0b"}, 422, "Comment:"),
    ],
)
def test_a_bad_form_is_refused_by_field(study, fields, status, named):
    client = sign_in(study(), "A")
    response = submit(client, client.get("/next"), **{"cause": "Stroke"} | fields)
    assert (response.status_code, named in response.text) == (status, True)
    assert "Nothing was saved" in response.text and "again" in response.text
    assert "Start coding" in client.get("/").text


def test_a_huge_form_is_refused(study):
    client = sign_in(study(), "A")
    assert submit(client, client.get("/next"), comment="x" * 70_000).status_code == 413


def test_a_cause_that_the_sex_rules_out_is_saved_only_once_confirmed(study):
    store = study()
    client = sign_in(store, "A")
    page = client.get("/next")
    for confirmed in ("", "Obstructed labour"):
        asked = submit(client, page, cause="Ruptured uterus", comment="Why", confirmed=confirmed)
        assert asked.status_code == 422 and "the deceased was male" in asked.text
        assert "I do mean Ruptured uterus" in asked.text and ">Why<" in asked.text
    assert "Start coding" in client.get("/").text
    submit(client, asked, cause="Ruptured uterus", confirmed="Ruptured uterus")
    submit(client, client.get("/deaths/1"), cause="Ruptured uterus", rating="2")  # not asked twice
    assert history(store)["cause"].tolist() == ["Ruptured uterus"] * 2


def test_a_rating_can_be_cleared(study):
    store = study()
    client = sign_in(store, "A")
    submit(client, client.get("/next"), cause="Stroke", rating="1")
    submit(client, client.get("/deaths/1"), cause="Stroke", rating="")
    assert history(store)["rating"].fillna(0).tolist() == [1, 0]
    assert summarise(store).opinion.mean is None


@pytest.mark.parametrize(("sampled", "counted"), [([1], "Drowning"), ([], "Stroke")])
def test_my_decisions_shows_the_code_that_counts(study, sampled, counted):
    store = study(coders=1, blind=True, sampled=sampled)
    client = sign_in(store, "A")
    shown = submit(client, client.get("/next"), cause="Drowning", then="model")
    after = submit(client, shown, cause="Stroke")
    assert final_causes(store)["cause"].tolist() == [counted]
    assert re.findall(r"<td><strong>(\w+)", client.get("/").text) == [counted]
    assert ("Your blind choice, Drowning" in after.text) == bool(sampled)
    marked = re.findall(r"<li><strong>(\w+)[^\n]*\n[^\n]*\n.*counts<", client.get("/deaths/1").text)
    assert marked == [counted]


def test_only_the_coordinator_adds_a_cause_and_open_pages_can_use_it(study):
    store = study()
    coordinator, ann = sign_in(store, token=add_coordinator(store)), sign_in(store, "A")
    page = ann.get("/next")
    assert ann.post("/causes", data=form(page, name="Gout")).status_code == 403
    assert coordinator.post("/causes", data={"name": "Gout"}).status_code == 403
    fields = form(coordinator.get("/"), name="<b>Gout", icd10="m10")
    assert "&lt;b&gt;Gout</bdi> <small>M10" in coordinator.post("/causes", data=fields).text
    again = coordinator.post("/causes", data=fields)
    assert again.status_code == 422 and "Nothing was added" in again.text
    assert "<b>" not in ann.get("/deaths/1").text
    submit(ann, page, cause="<b>Gout")
    assert history(store)["cause"].tolist() == ["<b>Gout"]


def test_a_refusal_keeps_what_was_typed(study):
    client = sign_in(study(), "A")
    assert "a long thought" in submit(client, client.get("/next"), comment="a long thought").text


@pytest.mark.parametrize("path", ["/deaths/x", f"/deaths/{10**30}", "/?page=0", "/?saved=-1"])
def test_a_bad_address_is_refused(study, path):
    assert sign_in(study(), "A").get(path).status_code == 422


def test_a_reviewer_can_page_back_through_their_decisions(study, monkeypatch):
    monkeypatch.setattr("narrative.web.review.views.PAGE_SIZE", 2)
    client = sign_in(study(size=3), "A")
    page = client.get("/next")
    for _ in range(3):
        page = submit(client, page, cause="Stroke")
    assert "Nothing is waiting" in page.text
    pages = [client.get(f"/?page={number}").text for number in (1, 2)]
    assert [re.findall(r"VA-\d+", text) for text in pages] == [["VA-003", "VA-002"], ["VA-001"]]
    assert ["Older" in text for text in pages] == [True, False]


def test_a_database_that_cannot_be_written_confirms_nothing(study, caplog):
    store = study()
    client = sign_in(store, "A")
    page = client.get("/next")

    @event.listens_for(store.engine, "checkout")
    def read_only(connection, *_):
        connection.execute("PRAGMA query_only = ON")

    refused = submit(client, page, cause="Stroke", comment="private")
    assert refused.status_code == 503 and "Saved" not in refused.text
    assert "Nothing was saved" in refused.text and ">private</textarea>" in refused.text
    assert re.search('value="Stroke"[^>]* checked', refused.text)
    assert "readonly" in caplog.text and "private" not in caplog.text
