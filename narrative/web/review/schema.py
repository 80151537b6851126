"""The tables of a study. One database holds one study; any change here needs a migration."""

from datetime import UTC, datetime
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    ForeignKey,
    ForeignKeyConstraint,
    MetaData,
    Text,
    UniqueConstraint,
    true,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


def now() -> datetime:
    """UTC with no zone attached, which SQLite and PostgreSQL both give back unchanged."""
    return datetime.now(UTC).replace(tzinfo=None)


class StoredRow(DeclarativeBase):
    # Named constraints can be altered by later migrations on SQLite too.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {str: Text, dict[str, Any]: JSON}


class Study(StoredRow):
    __tablename__ = "study"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False, default=1)
    title: Mapped[str]
    url: Mapped[str]  # what personal links begin with
    coders: Mapped[int]  # independent codes for each death: 1 or 2
    blind: Mapped[bool]
    who_list: Mapped[bool] = mapped_column(default=True, server_default=true())  # is offered too
    seed: Mapped[int]
    population: Mapped[int]  # how many deaths the random sample was drawn from
    model: Mapped[str]  # its fingerprint
    causes: Mapped[dict[str, Any]]  # the model's: module to {cause: ICD-10 code}; "" has all
    questions: Mapped[dict[str, Any]]  # answer column to its wording
    created_at: Mapped[datetime] = mapped_column(default=now)
    changed_at: Mapped[datetime] = mapped_column(default=now)


class AddedCause(StoredRow):
    """A cause that the coordinator added. None is ever removed, since decisions name them."""

    __tablename__ = "added_causes"

    name: Mapped[str] = mapped_column(primary_key=True)
    icd10: Mapped[str]
    added_at: Mapped[datetime] = mapped_column(default=now)


class StudyDeath(StoredRow):
    __tablename__ = "deaths"

    # The death's place in the file. It appears in URLs, so it must not follow the queue.
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    position: Mapped[int] = mapped_column(unique=True)  # its place in the queue
    sampled: Mapped[bool]  # drawn at random; the queue keeps the order of the draw
    reason: Mapped[str]  # "random", "conflict" or "uncertain"
    model_cause: Mapped[str]
    wanted: Mapped[int]  # codes still needed, which follows from `decisions`
    disputed: Mapped[bool] = mapped_column(default=False)  # waiting for a third code
    record: Mapped[dict[str, Any]]  # id, narrative, sex, age, module, site and any layout
    cause_list: Mapped[str]  # a key of `Study.causes`
    answers: Mapped[dict[str, Any]] = mapped_column(deferred=True)  # as the export writes them
    # The answers as asked and the stated causes, which are never exported. None from schema 0001.
    interview: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    explanation: Mapped[dict[str, Any]] = mapped_column(deferred=True)

    decisions: Mapped[list["Decision"]] = relationship(order_by="Decision.id")


class Person(StoredRow):
    __tablename__ = "people"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    coordinator: Mapped[bool]  # sees the statistics and codes nothing
    token_hash: Mapped[str | None] = mapped_column(unique=True)  # None once revoked


class Assignment(StoredRow):
    """A death handed to a reviewer, who may open no other."""

    __tablename__ = "assignments"

    death_id: Mapped[int] = mapped_column(ForeignKey("deaths.id"), primary_key=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), primary_key=True, index=True)
    held_until: Mapped[datetime | None]  # None once coded
    model_shown: Mapped[bool]

    death: Mapped[StudyDeath] = relationship()


class Decision(StoredRow):
    """One submission. Rows are only ever added: a correction is the next revision."""

    __tablename__ = "decisions"
    __table_args__ = (
        UniqueConstraint("death_id", "person_id", "revision"),
        ForeignKeyConstraint(
            ["death_id", "person_id"], ["assignments.death_id", "assignments.person_id"]
        ),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    death_id: Mapped[int] = mapped_column(ForeignKey("deaths.id"))
    person_id: Mapped[int]
    revision: Mapped[int]  # from 1
    cause: Mapped[str]
    blind: Mapped[bool]  # the cause was chosen before the model was shown
    comment: Mapped[str]
    rating: Mapped[int | None]  # of the explanation: 1 (Bad) to 5 (Excellent)
    made_at: Mapped[datetime] = mapped_column(default=now)
