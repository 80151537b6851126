"""Create the tables of a study."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _required(**kinds: type[sa.types.TypeEngine]) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def upgrade() -> None:
    op.create_table(
        "study",
        sa.Column("id", sa.Integer, autoincrement=False),
        *_required(title=sa.Text, url=sa.Text, coders=sa.Integer, blind=sa.Boolean),
        *_required(seed=sa.Integer, population=sa.Integer, model=sa.Text),
        *_required(causes=sa.JSON, questions=sa.JSON),
        *_required(created_at=sa.DateTime, changed_at=sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_study"),
    )
    op.create_table(
        "deaths",
        sa.Column("id", sa.Integer, autoincrement=False),
        *_required(position=sa.Integer, sampled=sa.Boolean, reason=sa.Text, model_cause=sa.Text),
        *_required(wanted=sa.Integer, disputed=sa.Boolean),
        *_required(record=sa.JSON, cause_list=sa.Text, answers=sa.JSON, explanation=sa.JSON),
        sa.PrimaryKeyConstraint("id", name="pk_deaths"),
        sa.UniqueConstraint("position", name="uq_deaths_position"),
    )
    op.create_table(
        "people",
        *_required(id=sa.Integer, name=sa.Text, coordinator=sa.Boolean),
        sa.Column("token_hash", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_people"),
        sa.UniqueConstraint("name", name="uq_people_name"),
        sa.UniqueConstraint("token_hash", name="uq_people_token_hash"),
    )
    op.create_table(
        "assignments",
        *_required(death_id=sa.Integer, person_id=sa.Integer),
        sa.Column("held_until", sa.DateTime),
        *_required(model_shown=sa.Boolean),
        sa.PrimaryKeyConstraint("death_id", "person_id", name="pk_assignments"),
        sa.ForeignKeyConstraint(["death_id"], ["deaths.id"], name="fk_assignments_death_id"),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name="fk_assignments_person_id"),
    )
    op.create_index("ix_assignments_person_id", "assignments", ["person_id"])
    op.create_table(
        "decisions",
        *_required(id=sa.Integer, death_id=sa.Integer, person_id=sa.Integer, revision=sa.Integer),
        *_required(cause=sa.Text, blind=sa.Boolean, comment=sa.Text),
        sa.Column("rating", sa.Integer),
        *_required(made_at=sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_decisions"),
        sa.UniqueConstraint(
            "death_id", "person_id", "revision", name="uq_decisions_death_id_person_id_revision"
        ),
        sa.ForeignKeyConstraint(["death_id"], ["deaths.id"], name="fk_decisions_death_id"),
        sa.ForeignKeyConstraint(
            ["death_id", "person_id"],
            ["assignments.death_id", "assignments.person_id"],
            name="fk_decisions_death_id_person_id",
        ),
    )
