import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, select, text

from narrative.runtime.errors import InputError
from narrative.web.review import people, workflow
from narrative.web.review.schema import Decision, Person, StoredRow, Study, StudyDeath
from narrative.web.review.store import VERSION_TABLE, Store
from tests.web.review.studies import code, fill, join


def test_the_migrations_yield_exactly_the_declared_schema(study):
    with study().engine.connect() as connection:
        options = {"version_table": VERSION_TABLE, "compare_server_default": True}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, StoredRow.metadata) == []
        for name, table in StoredRow.metadata.tables.items():  # Alembic leaves out primary keys
            key = inspect(connection).get_pk_constraint(name)
            assert key["constrained_columns"] == table.primary_key.columns.keys()
            assert key["name"] == table.primary_key.name


def test_a_study_is_never_replaced(study, place):
    study(size=2)
    with pytest.raises(InputError, match="never replaced"):
        study(size=5)
    with Store.open(place) as store:
        assert store.study.population == 2


def test_a_failed_creation_leaves_nothing_and_quotes_nothing(study, place):
    with Store(place) as store, pytest.raises(InputError) as error:
        store.create([Study(title="a private title")])
    assert "private" not in str(error.value)
    with pytest.raises(InputError, match="no study"):
        Store.open(place)
    assert study().study.title == "Test study"


def test_a_study_from_a_later_version_is_refused(study, place):
    with study().writing() as session:
        session.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer version"):
        Store.open(place)


def test_the_database_itself_refuses_a_second_copy_of_a_decision(study):
    store = study()
    (ann,) = join(store, "A")
    code(store, ann, "Stroke")
    copy = Decision(death_id=1, person_id=ann.id, revision=1, cause="x", blind=True, comment="")
    with pytest.raises(InputError, match=r"(?i)unique"), store.writing() as session:
        session.add(copy)


def test_any_narrative_is_kept_as_it_is(study):
    store, record = study(), {"narrative": "बुखार \0 '; -- 100% 😷"}
    with store.writing() as session:
        session.get(StudyDeath, 1).record = record
    with store.reading() as session:
        assert session.get(StudyDeath, 1).record == record


def test_links_are_personal_hashed_and_revocable(study):
    store = study(coders=1)
    tokens = people.add(store, ["A", "B"])
    ann, bob = (people.identify(store, token) for token in tokens.values())
    assert (ann.name, bob.name) == ("A", "B")
    with store.reading() as session:
        assert tokens["A"] not in str(session.execute(select(Person.__table__)).all())
    assert workflow.take_next(store, ann) == 1
    people.revoke(store, "A")
    assert people.identify(store, tokens["A"]) is None
    assert people.identify(store, "") is None
    assert workflow.take_next(store, bob) == 1
    renewed = people.renew(store, "B")
    assert people.identify(store, tokens["B"]) is None
    assert people.identify(store, renewed).id == bob.id


@pytest.mark.parametrize("names", [["a"], ["B", "B"], [""], ["two\nlines"]])
def test_a_bad_or_repeated_name_adds_nobody(study, names):
    store = study()
    join(store, "A")
    with pytest.raises(InputError, match="name"):
        people.add(store, ["C", *names])
    with pytest.raises(InputError, match="not in the study"):
        people.revoke(store, "C")


def test_the_file_is_private_to_its_owner(tmp_path):
    (tmp_path / "empty.db").touch(0o644)
    for name in ("empty.db", "new/100% ?.db"):
        with Store(tmp_path / name) as store:
            fill(store)
        assert (tmp_path / name).stat().st_mode & 0o777 == 0o600


def test_other_files_are_left_alone(tmp_path):
    Path(tmp_path / "deaths.csv").write_text("id,narrative\n" * 20)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE runs (id)")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for file in before:
        with Store(file) as store, pytest.raises(InputError, match="`study` option"):
            fill(store)
    for file in [*before, tmp_path / "missing.db"]:
        with pytest.raises(InputError, match="`study` option"):
            Store.open(file)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.slow
def test_an_error_does_not_show_the_password(postgres):
    with pytest.raises(InputError, match="does not exist") as error:
        Store.open(postgres.replace("tester@", "tester:hunter2@") + "/absent")
    assert "hunter2" not in str(error.value)
