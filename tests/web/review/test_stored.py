"""Studies of each schema, from synthetic deaths. Never remake one: add a migration."""

import re
import shutil
from pathlib import Path

import pytest
from sqlalchemy import MetaData, Table, text

from narrative.features.findings import findings_of
from narrative.records.reader import from_rows, read
from narrative.web.review.export import final_causes, history
from narrative.web.review.statistics import summarise
from narrative.web.review.store import Store, migrate
from tests.web.review.studies import sign_in, submit

STORED = Path(__file__).parents[2] / "stored"
FIRST_TABLES = ("study", "deaths", "people", "assignments", "decisions")


def rows_of(place):
    """Every row of the tables that schema 0001 had, without migrating them."""
    with Store(place) as store, store.engine.connect() as connection:
        tables = [Table(name, MetaData(), autoload_with=connection) for name in FIRST_TABLES]
        return {
            table: connection.execute(table.select().order_by(*table.primary_key)).mappings().all()
            for table in tables
        }


@pytest.fixture
def first_schema(place, tmp_path):
    """A copy of the study of schema 0001, on each kind of database."""
    if "://" not in place:
        return shutil.copy(STORED / "review.db", place)
    with Store(place) as store, store.engine.begin() as connection:
        migrate(connection, "0001")
        for table, rows in rows_of(shutil.copy(STORED / "review.db", tmp_path)).items():
            connection.execute(table.insert(), list(map(dict, rows)))
        for name in ("people", "decisions"):
            connection.execute(text(f"SELECT setval('{name}_id_seq', max(id)) FROM {name}"))
    return place


def test_the_migration_changes_no_stored_value(first_schema):
    before = rows_of(first_schema)
    with Store.open(first_schema) as store:
        assert store.study.who_list
    for old_rows, new_rows in zip(before.values(), rows_of(first_schema).values(), strict=True):
        assert old_rows
        for old, new in zip(old_rows, new_rows, strict=True):
            assert dict(old) == {column: new[column] for column in old}


def test_a_study_of_schema_0001_keeps_its_decisions_and_can_be_continued(first_schema):
    with Store.open(first_schema) as store:
        assert final_causes(store)[["id", "cause", "age", "fever"]].to_numpy().tolist() == [
            ["D7-0001", "Pneumonia", "84", "yes"],
            ["D7-0003", "Stroke", "63", "no"],
        ]
        kept = history(store)
        assert "".join(kept["reviewer"]) == "AAABBCA"
        assert kept["blind"].tolist() == ["no", "no", "yes", "no", "no", "no", "no"]
        last = kept.iloc[-1][["revision", "rating", "comment"]]
        assert last.tolist() == [2, 4, "Model-written comment"]
        status = summarise(store).as_text()
        assert "50% of 2, kappa 0.33" in status and "C (revoked): 1" in status

        client = sign_in(store, token="stored-token")
        explained = client.get("/deaths/4").text
        assert "Accept Pneumonia" in explained and "<mark" in explained
        page = client.get("/next")
        assert "D7-0000" in page.text and "<mark" not in page.text
        assert re.search(r">cough</dt><dd[^>]*>Yes<", page.text)
        submit(client, page, cause="Sickle cell with crisis").raise_for_status()
        last = history(store).iloc[-1][["id", "cause", "blind"]]
        assert last.tolist() == ["D7-0000", "Sickle cell with crisis", "yes"]


def test_an_export_of_schema_0001_may_say_yes_for_a_phmrc_number():
    columns = {"adult_2_2": "yes", "adult_2_22": "4", "adult_2_22b": "yes", "adult_2_4": "yes"}
    row = {"narrative": "", "random_sample": "no", "blind": "no", "adult_7_11": "", "gen_5_2": ""}
    records = from_rows([row | columns])
    assert records.layout == "phmrc-shortened"
    assert (records.quantities["adult_2_22b"][0], records.choices["adult_2_4"][0]) == (1, "1")


def test_a_study_of_schema_0002_keeps_its_interviews_causes_and_decisions(tmp_path):
    with Store.open(shutil.copy(STORED / "review-0002.db", tmp_path)) as store:
        exported = final_causes(store)
        assert exported[["id", "cause", "layout"]].to_numpy().tolist() == [
            ["S-1", "Meningitis and encephalitis", "who2022"],
            ["S-2", "Gout", "who2022"],
        ]
        assert findings_of(read(exported))["fever"].tolist() == [1, 0]
        assert history(store)["comment"].tolist() == ["Model-written comment", ""]

        client = sign_in(store, token="stored-token")
        page = client.get("/next")
        for expected in ("S-3", "Model-written certificate", "2 months", "Accept Pneumonia", "M10"):
            assert expected in page.text
        submit(client, page, cause="Pulmonary tuberculosis").raise_for_status()
        assert len(final_causes(store)) == 3
